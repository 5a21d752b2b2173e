// Classes of characters and small scans, the same in every locale and safe at the end of the text.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace relayscope::text {

constexpr bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool isUpper(char letter) { return letter >= 'A' && letter <= 'Z'; }
constexpr bool isLetter(char letter) { return isUpper(letter) || (letter >= 'a' && letter <= 'z'); }
constexpr bool isWordCharacter(char letter) { return isLetter(letter) || isDigit(letter) || letter == '_'; }
constexpr bool isDottedCharacter(char letter) { return isWordCharacter(letter) || letter == '.'; }
constexpr bool isBlank(char letter) { return letter == ' ' || letter == '\t'; }
constexpr bool isSpace(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
constexpr bool isAscii(char letter) { return (letter & 0x80) == 0; }
/// In UTF-8, any byte of a character but its first.
constexpr bool isTrailingByte(char letter) { return (letter & 0xC0) == 0x80; }
constexpr bool isOneOf(char letter, std::string_view set) { return set.find(letter) != std::string_view::npos; }

/// -1 for any other character.
constexpr int hexValue(char letter) {
  if (isDigit(letter)) return letter - '0';
  const int lower = letter | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/// NUL beyond either end.
constexpr char charAt(std::string_view text, size_t offset) { return offset < text.size() ? text[offset] : '\0'; }

constexpr bool hasAt(std::string_view text, size_t offset, std::string_view part) {
  return offset <= text.size() && text.substr(offset).starts_with(part);
}

constexpr bool hasAnyAt(std::string_view text, size_t offset, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return hasAt(text, offset, part); });
}

constexpr bool hasWordAt(std::string_view text, size_t offset, std::string_view word) {
  return hasAt(text, offset, word) && !isWordCharacter(charAt(text, offset + word.size()));
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Whether `word` is in a list separated by spaces.
constexpr bool isListed(std::string_view word, std::string_view list) {
  if (word.empty() || contains(word, " ")) return false;
  for (size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

constexpr size_t skipWhile(std::string_view text, size_t offset, bool (*holds)(char)) {
  while (offset < text.size() && holds(text[offset])) ++offset;
  return offset;
}

constexpr bool isNumeral(std::string_view text) { return !text.empty() && skipWhile(text, 0, isDigit) == text.size(); }

/// The offset of the next line feed, or of the end.
constexpr size_t endOfLine(std::string_view text, size_t offset) {
  return std::min(text.find('\n', offset), text.size());
}

constexpr std::string_view trimmedEnd(std::string_view text) {
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view trimmed(std::string_view text) {
  return trimmedEnd(text.substr(skipWhile(text, 0, isSpace)));
}

/// The offset after the string that opens at `offset`, or npos if its line ends first.
constexpr size_t endOfString(std::string_view text, size_t offset) {
  for (size_t at = offset + 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == text[offset]) return at + 1;
    if (text[at] == '\\') ++at;
  }
  return std::string_view::npos;
}

}  // namespace relayscope::text
