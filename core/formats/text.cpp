#include "core/formats/text.h"

#include <algorithm>
#include <functional>

#include "core/base/characters.h"
#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/formats/binary.h"

namespace relayscope {
namespace {

using namespace text;

/// The size of the text if all of it is UTF-8.
size_t firstInvalidByte(std::string_view text) {
  size_t at = utf8::skipPrintable(text, 0);
  while (at < text.size() && utf8::characterAt(text, at).length > 0) {
    at = utf8::skipPrintable(text, at + utf8::characterAt(text, at).length);
  }
  return at;
}

std::string_view withoutMark(std::string_view text) { return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0); }

bool isNumbersOnly(std::string_view line) {
  const std::string lower = lowerCase(line);
  for (size_t at = 0; at < lower.size(); ++at) {
    if (hasAnyAt(lower, at, {"nan", "inf"})) {
      at += 2;
    } else if (!isDigit(lower[at]) && !isSpace(lower[at]) && !isOneOf(lower[at], "-+.,;e[]\"")) {
      return false;
    }
  }
  return !lower.empty();
}

/// `x = tensor([1.])`, `Out[3]: array([1.])`, `[ True False]` or `<tf.Tensor: ...>`.
bool isPrintedTensor(std::string_view text) {
  constexpr size_t kOpening = 256;
  const std::string opening = lowerCase(text.substr(0, kOpening));
  std::string_view start = opening;
  if (hasAnyAt(start, 0, {"out[", "out ["})) start = trimmed(start.substr(start.find(':') + 1));
  const size_t nameEnd = skipWhile(start, 0, [](char letter) { return !isOneOf(letter, "=([<:\n"); });
  if (charAt(start, nameEnd) == '=') start = trimmed(start.substr(nameEnd + 1));
  if (hasAnyAt(start, 0, {"<tf.", "<tvm.", "parameter containing:"})) return true;
  if (start.starts_with('[')) {
    const size_t first = skipWhile(start, 0, [](char letter) { return letter == '[' || isSpace(letter); });
    const bool holdsValue = isOneOf(charAt(start, first), "-+.0123456789") ||
                            hasAnyAt(start, first, {"nan", "inf", "true", "false", "np.", "tensor(", "array("});
    return holdsValue && text.ends_with(']') && text.find_first_of("{\"") == std::string_view::npos;
  }
  const size_t end = skipWhile(start, 0, isDottedCharacter);
  const std::string_view callee = start.substr(0, end).substr(start.rfind('.', end) + 1);
  return charAt(start, end) == '(' &&
         (callee.ends_with("tensor") || callee.ends_with("array") ||
          hasAnyAt(callee, 0, {"matrix", "constant", "int", "uint", "float", "bfloat", "bool"}));
}

}  // namespace

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = isUpper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
  return lower;
}

bool looksLikeText(Bytes file) {
  constexpr size_t kOpening = 256;
  constexpr size_t kLongestCharacter = 4;
  const std::string_view opening = asText(file).substr(0, kOpening);
  // A log may have controls, and text in another encoding has bytes that are not UTF-8. Binary data has both.
  const auto isControl = [](char letter) { return isAscii(letter) && letter < ' ' && !isSpace(letter); };
  const bool isUtf8 = firstInvalidByte(asText(file).substr(0, kOpening + kLongestCharacter)) >= opening.size();
  return opening.find('\0') == std::string_view::npos && (isUtf8 || std::ranges::none_of(opening, isControl));
}

std::string_view textOf(Bytes file) {
  const std::string_view text = withoutMark(asText(file));
  const size_t fault = firstInvalidByte(text);
  if (fault == text.size()) return text;
  const std::string_view before = text.substr(0, fault);
  const auto column = std::ranges::count_if(before.substr(before.rfind('\n') + 1), std::not_fn(isTrailingByte)) + 1;
  failAt({static_cast<uint32_t>(std::ranges::count(before, '\n') + 1), static_cast<uint32_t>(column)}, ErrorCode::File,
         "this is not UTF-8 text, since it has the byte ", quotedText(text.substr(fault, 1)), "; save it as UTF-8");
}

bool holdsNumbers(std::string_view text) {
  text = trimmed(withoutMark(text));
  if (isPrintedTensor(text)) return true;
  std::string_view last;
  for (size_t at = 0; at < text.size();) {
    const size_t end = endOfLine(text, at);
    const std::string_view line = trimmed(text.substr(at, end - at));
    if (!line.empty() && !line.starts_with('#')) last = line;
    at = end + 1;
  }
  return isNumbersOnly(last);
}

}  // namespace relayscope
