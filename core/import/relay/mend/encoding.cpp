#include "core/import/relay/mend/encoding.h"

#include <array>
#include <optional>

#include "core/base/characters.h"
#include "core/base/utf8.h"

namespace relayscope::text {
namespace {

constexpr char kEscape = '\x1B';

/// After the colour, cursor movement or title that starts at `offset`.
size_t endOfEscapeSequence(std::string_view text, size_t offset) {
  const char kind = charAt(text, offset + 1);
  if (kind == '(') return std::min(offset + 3, text.size());
  if (kind != '[' && kind != ']') return offset + 1;
  const size_t end = kind == '['
                         ? skipWhile(text, offset + 2, [](char letter) { return letter >= ' ' && letter <= '?'; })
                         : skipWhile(text, offset + 2, [](char letter) { return !isOneOf(letter, "\a\n\x1B"); });
  if (hasAt(text, end, "\x1B\\")) return end + 2;
  return isLetter(charAt(text, end)) || charAt(text, end) == '\a' ? end + 1 : end;
}

std::optional<std::string_view> visibleForm(char32_t code) {
  const auto among = [&](std::u32string_view codes) { return codes.find(code) != kNowhere; };
  if (among(U"\f\v\x85\u2028\u2029")) return "\n";
  if (among(U"\u00A0\u1680\u202F\u205F\u3000") || (code >= 0x2000 && code <= 0x200A)) return " ";
  const bool directional = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  if (code == 0 || directional || among(U"\x1A\u00AD\u200B\u200C\u200D\u200E\u200F\u2060\uFEFF")) return "";
  return std::nullopt;
}

std::string plainForm(char32_t code, char next) {
  const auto among = [&](std::u32string_view codes) { return codes.find(code) != kNowhere; };
  constexpr char32_t kFullWidthOffset = 0xFEE0;
  if (among(U"“”„‟″«»")) return "\"";
  if (among(U"‘’‚‛′")) return "'";
  if (among(U"‐‑−") || (among(U"–—") && (isDigit(next) || isOneOf(next, ">in")))) return "-";
  if (among(U"→⟶➔")) return "->";
  if (among(U"⇒⟹")) return "=>";
  if (among(U"…")) return "...";
  if (among(U"∗")) return "*";
  if (among(U"ﬁﬂ")) return code == U'ﬁ' ? "fi" : "fl";
  if (among(U"，；：（）［］｛｝％＝＠＃＂")) return {static_cast<char>(code - kFullWidthOffset)};
  return {};
}

}  // namespace

void appendUtf8(std::string& out, char32_t code) {
  if (code > utf8::kLastCode || utf8::isSurrogate(code)) code = utf8::kReplacement;
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(std::array<char32_t, 4>{0, 0xC0, 0xE0, 0xF0}[trailing] | code >> 6 * trailing);
  for (int i = trailing; i-- > 0;) out += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
}

bool mendLineEndings(Source& source) {
  const std::string_view text = source.text();
  Rewriter rewriter(source);
  for (size_t at = text.find('\r'); at != kNowhere; at = text.find('\r', at + 1)) {
    rewriter.replace(at, at + 1, hasAnyAt(text, at, {"\r\n", "\r\r\n"}) ? "" : "\n");
  }
  return rewriter.commit();
}

bool mendInvisibles(Source& source) {
  const std::string_view text = source.text();
  Rewriter rewriter(source);
  for (size_t at = utf8::skipPrintable(text, 0); at < text.size();) {
    const utf8::Character character = utf8::characterAt(text, at);
    const size_t end = text[at] == kEscape ? endOfEscapeSequence(text, at) : at + std::max<size_t>(character.length, 1);
    if (text[at] == kEscape) {
      rewriter.erase(at, end);
    } else if (text[at] != '\n') {
      if (const std::optional<std::string_view> form = visibleForm(character.code)) rewriter.replace(at, end, *form);
    }
    at = utf8::skipPrintable(text, end);
  }
  return rewriter.commit();
}

bool hasInvisibleDamage(std::string_view text) {
  if (utf8::skipPrintable(text, 0) == text.size()) return false;
  Source source = Source::borrowing(text);
  return !utf8::isValid(text) || mendLineEndings(source) || mendInvisibles(source);
}

bool mendTypography(Source& source) {
  const std::string_view text = source.text();
  Rewriter rewriter(source);
  for (size_t at = utf8::skipPrintable(text, 0); at < text.size();) {
    const utf8::Character character = utf8::characterAt(text, at);
    const size_t end = at + std::max<size_t>(character.length, 1);
    const std::string form = character.length > 1 ? plainForm(character.code, charAt(text, end)) : "";
    if (!form.empty()) rewriter.replace(at, end, form);
    at = utf8::skipPrintable(text, end);
  }
  return rewriter.commit();
}

}  // namespace relayscope::text
