#include "core/import/relay/mend/lines.h"

namespace relayscope::text {
namespace {

constexpr size_t kGlance = 512;

/// Where the next thing after `word` starts, or kNowhere if the word is not at `offset`.
size_t after(std::string_view text, size_t offset, std::string_view word) {
  return hasWordAt(text, offset, word) ? skipWhile(text, offset + word.size(), isSpace) : kNowhere;
}

bool startsParameters(std::string_view text, size_t offset) {
  if (charAt(text, offset) == '[') return isLetter(charAt(text, offset + 1));
  if (charAt(text, offset) != '(') return false;
  const size_t first = skipWhile(text, offset + 1, isSpace);
  return isOneOf(charAt(text, first), "%)") || charAt(text, skipWhile(text, first, isWordCharacter)) == '=';
}

bool isDataType(std::string_view text, size_t name) {
  size_t end = skipWhile(text, name, isWordCharacter);
  if (end == name) return false;
  if (charAt(text, end) == '[') {
    end = skipWhile(text, end + 1, [](char letter) { return isWordCharacter(letter) || isOneOf(letter, ", "); }) + 1;
  }
  return charAt(text, skipWhile(text, end, isSpace)) == '{';
}

bool isGlobal(std::string_view text, size_t name) {
  if (name >= text.size()) return false;
  const size_t end = skipWhile(text, name + 1, [](char letter) { return !isSpace(letter) && !isOneOf(letter, "([@"); });
  const size_t bracket = skipWhile(text, end, isSpace);
  // A definition with a mistake in it is one still, and its body is not to be taken for a program by itself.
  return charAt(text, name) == '@' ? isOneOf(charAt(text, bracket), "([") : hasAt(text, bracket, "(%");
}

bool isNumberedLine(std::string_view text, size_t offset) {
  const size_t end = skipWhile(text, offset + 1, isDigit);
  const size_t sign = skipWhile(text, end, isSpace);
  return end > offset + 1 && charAt(text, sign) == '=' && !isOneOf(charAt(text, sign + 1), "=>");
}

}  // namespace

std::vector<Line> linesOf(std::string_view text) {
  std::vector<Line> lines;
  for (size_t begin = 0; begin < text.size(); begin = lines.back().end() + 1) {
    lines.push_back({begin, text.substr(begin, endOfLine(text, begin) - begin)});
  }
  return lines;
}

std::string_view glanceAt(std::string_view text, size_t offset) {
  const std::string_view near = text.substr(offset, kGlance);
  return near.substr(0, near.find('\n'));
}

Landmark landmarkAt(std::string_view text, size_t offset) {
  const char first = charAt(text, offset);
  if (first == '%') return isNumberedLine(text, offset) ? Landmark::Binding : Landmark::None;
  if (first == '#') return hasAt(text, offset, "#[version") ? Landmark::Header : Landmark::None;
  if (!isOneOf(first, "dfltv") || isLetter(charAt(text, offset - 1))) return Landmark::None;
  if (hasAt(text, offset, "v0.0.") && isDigit(charAt(text, offset + 5)) && isSpace(charAt(text, offset + 6))) {
    return Landmark::Header;
  }
  if (isGlobal(text, after(text, offset, "def"))) return Landmark::Global;
  if (isDataType(text, after(text, offset, "type"))) return Landmark::DataType;
  if (startsParameters(text, after(text, offset, "fn"))) return Landmark::Function;
  const bool binds =
      charAt(text, after(text, offset, "let")) == '%' || charAt(text, after(text, offset, "free_var")) == '%';
  return binds ? Landmark::Binding : Landmark::None;
}

size_t findLandmark(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (landmarkAt(text, at) != Landmark::None) return at;
  }
  return kNowhere;
}

bool looksLikeStatement(std::string_view line) {
  line = trimmed(line);
  if (landmarkAt(line, 0) != Landmark::None || hasAnyAt(line, 0, {"meta[", "if (", "if(", "match (", "match? ("})) {
    return true;
  }
  const auto isLast = [&](size_t end) {
    const size_t next = skipWhile(line, end, isBlank);
    return next == line.size() || isOneOf(line[next], ";,)}/#=:^(");
  };
  const auto inName = [](char letter) { return !isBlank(letter) && !isOneOf(letter, ";,()}="); };
  if (hasAnyAt(line, 0, {"%", "@"}))
    return line.size() > 1 && !isOneOf(line[1], " %@") && isLast(skipWhile(line, 1, inName));
  if (line.starts_with('('))
    return isOneOf(charAt(line, skipWhile(line, 1, isBlank)), {"%@()\0", 5}) || contains(line, "%");
  const size_t end = skipWhile(line, line.starts_with('-') ? 1 : 0, isDottedCharacter);
  if (end == 0) return false;
  if (charAt(line, end) == '(')
    return contains(line, "%") || contains(line, "=") || contains(line, "meta[") || end + 1 == line.size();
  return isLast(end) && !isOneOf(charAt(line, end), ":,") &&
         (isListed(line.substr(0, end), "True False") || contains(line, "ty=") ||
          (isDigit(line[0]) && line[end - 1] == 'f'));
}

bool looksLikeFence(std::string_view line) {
  return hasAnyAt(trimmed(line), 0, {"```", "~~~", "'''", "\"\"\"", "[/code]", "{code", "{noformat"});
}

size_t logLevelAt(std::string_view text, size_t offset) {
  for (const std::string_view level : {"DEBUG", "INFO", "WARNING", "WARN", "ERROR", "TRACE"}) {
    if (hasWordAt(text, offset, level)) return level.size();
  }
  return 0;
}

bool looksLikeLogEntry(std::string_view line) {
  const size_t start = line.starts_with('[') ? 1 : 0;
  const size_t first = skipWhile(line, start, isDigit);
  const size_t second = skipWhile(line, first + 1, isDigit);
  const bool timed = first > start && isOneOf(charAt(line, first), ":-/") && second == first + 3 &&
                     charAt(line, second) == charAt(line, first);
  return (timed || logLevelAt(line, start) > 0) && !contains(line, "(%");
}

}  // namespace relayscope::text
