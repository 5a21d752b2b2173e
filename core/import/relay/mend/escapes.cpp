// Backslashes: text that was printed as a Python or JSON string, or escaped for Markdown.
#include <optional>
#include <utility>

#include "core/base/utf8.h"
#include "core/import/relay/mend/encoding.h"
#include "core/import/relay/mend/lines.h"
#include "core/import/relay/mend/repairs.h"

namespace relayscope::text {
namespace {

constexpr bool isQuote(char letter) { return letter == '"' || letter == '\''; }
constexpr bool isBackslash(char letter) { return letter == '\\'; }

/// The first escape that Relay would not hold: a line break where a line ends, or a quote that opens a value.
size_t findTellingEscape(std::string_view text) {
  for (size_t at = text.find('\\'); at != kNowhere; at = text.find('\\', at)) {
    const size_t start = std::exchange(at, skipWhile(text, at, isBackslash));
    const char before = charAt(text, start - 1);
    if (isOneOf(charAt(text, at), "nr") &&
        (isOneOf(before, ";{}])/") || hasAnyAt(text, at + 1, {"  %", "%", "def "}))) {
      return start;
    }
    if (charAt(text, at) == '"' && (before == '=' || hasAt(text, start - 2, "= "))) return start;
  }
  return kNowhere;
}

/// The quote that opens the string around `offset`, if it is on the same line.
size_t findOpeningQuote(std::string_view text, size_t offset) {
  for (size_t at = text.rfind('\n', offset) + 1; at < offset; ++at) {
    const char before = charAt(text, at - 1);
    if (!isQuote(text[at]) || (isLetter(before) && !isOneOf(before, "bu"))) continue;
    const size_t end = endOfString(text, at);
    if (end > offset) return end == kNowhere ? kNowhere : at;
    at = end - 1;
  }
  return kNowhere;
}

std::optional<char32_t> hexAt(std::string_view text, size_t offset, size_t digits) {
  char32_t code = 0;
  for (size_t i = 0; i < digits; ++i) {
    const int value = hexValue(charAt(text, offset + i));
    if (value < 0) return std::nullopt;
    code = code << 4 | static_cast<char32_t>(value);
  }
  return code;
}

/// Escaped bytes that do not form UTF-8 are one character each, and from 0x80 to 0x9F the punctuation of Windows.
std::string charactersOf(std::string_view text) {
  constexpr std::u16string_view kHigh = u"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
  std::string out;
  for (size_t at = 0; at < text.size();) {
    const utf8::Character character = utf8::characterAt(text, at);
    const auto byte = static_cast<uint8_t>(text[at]);
    appendUtf8(out, character.length > 0 ? character.code : byte < 0xA0 ? kHigh[byte - 0x80] : byte);
    at += std::max<size_t>(character.length, 1);
  }
  return out;
}

/// Nothing unless they are the two halves of a UTF-16 character.
std::optional<char32_t> joinSurrogates(char32_t high, char32_t low) {
  if (high >> 10 != 0x36 || low >> 10 != 0x37) return std::nullopt;
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

struct Unescaped {
  std::string text;
  /// 0 if it is no escape.
  size_t length = 0;
};

/// `\xc3\xa9` is one character in the repr of bytes, and `\xa0` is one in that of a string.
Unescaped unescapeBytes(std::string_view text, size_t offset) {
  std::string bytes;
  while (hasAt(text, offset + 4 * bytes.size(), "\\x")) {
    const std::optional<char32_t> byte = hexAt(text, offset + 4 * bytes.size() + 2, 2);
    if (!byte) break;
    bytes += static_cast<char>(*byte);
  }
  return {charactersOf(bytes), 4 * bytes.size()};
}

Unescaped unescapeUnicode(std::string_view text, size_t offset, size_t digits) {
  std::optional<char32_t> code = hexAt(text, offset + 2, digits);
  if (!code) return {};
  Unescaped result{.length = 2 + digits};
  const std::optional<char32_t> low = hasAt(text, offset + 6, "\\u") ? hexAt(text, offset + 8, 4) : std::nullopt;
  if (const std::optional<char32_t> joined = low ? joinSurrogates(*code, *low) : std::nullopt) {
    code = joined;
    result.length += 6;
  }
  appendUtf8(result.text, *code);
  return result;
}

Unescaped unescape(std::string_view text, size_t offset) {
  const char letter = charAt(text, offset + 1);
  if (letter == 'x') return unescapeBytes(text, offset);
  if (letter == 'u' || letter == 'U') return unescapeUnicode(text, offset, letter == 'u' ? 4 : 8);
  if (hasAt(text, offset, "\\033")) return {"\x1B", 4};
  const size_t known = std::string_view("nrt\\\"'/").find(letter);
  return known == kNowhere ? Unescaped{} : Unescaped{{"\n\r\t\\\"'/"[known]}, 2};
}

/// Notebooks and pprint give a text as several strings. This is the end of what lies between two, or kNowhere.
size_t endOfJoint(std::string_view text, size_t quote) {
  const size_t gap = quote + (charAt(text, quote + 1) == ',' ? 2 : 1);
  size_t next = skipWhile(text, gap, isSpace);
  const bool endsLine = hasAt(text, quote - 2, "\\n");
  const bool broken = contains(text.substr(gap, next - gap), "\n");
  if (charAt(text, next) == 'b') ++next;
  if (isQuote(charAt(text, next)) && (endsLine || (broken && gap == quote + 1))) return next + 1;
  return kNowhere;
}

/// The first escape of any kind that is not in one of Relay's own strings.
size_t findStrayEscape(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' && isOneOf(charAt(text, at - 1), "=%")) {
      const size_t end = endOfString(text, at);
      at = end == kNowhere ? endOfLine(text, at) : end - 1;
    } else if (text[at] == '\\' && unescape(text, at).length > 0) {
      return at;
    }
  }
  return kNowhere;
}

bool closesString(std::string_view text, size_t quote) {
  const size_t next = skipWhile(text, quote + (charAt(text, quote + 1) == ',' ? 2 : 1), isBlank);
  return hasAt(text, quote - 2, "\\n") && (next >= text.size() || isOneOf(text[next], "\n)]}"));
}

bool unescapeAround(Source& source, size_t telling) {
  const std::string_view text = source.text();
  if (telling == kNowhere) return false;
  const size_t opening = findOpeningQuote(text, telling);
  Rewriter rewriter(source);
  for (size_t at = 0; at < text.size();) {
    size_t end = at + 1;
    if (isQuote(text[at])) {
      const size_t joint = endOfJoint(text, at);
      const bool closes = joint == kNowhere && closesString(text, at);
      if (joint != kNowhere) rewriter.erase(at, end = joint);
      if (closes) rewriter.erase(at, end += charAt(text, end) == ',' ? 1 : 0);
      if (at == opening) rewriter.replace(at, end, "\n");
    } else if (text[at] == '\\') {
      const Unescaped unescaped = unescape(text, at);
      if (unescaped.length > 0) rewriter.replace(at, end = at + unescaped.length, unescaped.text);
    }
    at = end;
  }
  return rewriter.commit();
}

}  // namespace

bool mendStringEscapes(Source& source) {
  // Quotes that are entities were escaped for HTML afterwards, so that is to be undone first.
  const bool withinHtml = contains(source.text(), "\\&quot;") || contains(source.text(), "\\n&quot;,");
  return !withinHtml && unescapeAround(source, findTellingEscape(source.text()));
}

bool mendStrayEscapes(Source& source) { return unescapeAround(source, findStrayEscape(source.text())); }

bool mendMarkdownEscapes(Source& source) {
  const std::string_view text = source.text();
  Rewriter rewriter(source);
  for (size_t at = text.find('\\'); at != kNowhere; at = text.find('\\', at + 2)) {
    if (isOneOf(charAt(text, at + 1), "_*[](){}#<>.-+=!%@`|:\n")) rewriter.erase(at, at + 1);
  }
  return rewriter.commit();
}

}  // namespace relayscope::text
