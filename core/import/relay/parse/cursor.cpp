#include "core/import/relay/parse/cursor.h"

#include "core/base/limits.h"

namespace relayscope::text {
namespace {

char takeEscape(std::string_view text, size_t& at) {
  const char letter = text[at];
  if (letter == 'x' && hexValue(charAt(text, at + 1)) >= 0 && hexValue(charAt(text, at + 2)) >= 0) {
    at += 2;
    return static_cast<char>(hexValue(text[at - 1]) * 16 + hexValue(text[at]));
  }
  const size_t known = std::string_view("nrt").find(letter);
  return known == kNowhere ? letter : "\n\r\t"[known];
}

}  // namespace

size_t skipTrivia(std::string_view text, size_t offset) {
  while (true) {
    offset = skipWhile(text, offset, isSpace);
    const char first = charAt(text, offset);
    const char second = charAt(text, offset + 1);
    if ((first == '/' && second == '/') || (first == '#' && second != '[')) {
      offset = endOfLine(text, offset);
    } else if (first == '/' && second == '*') {
      const size_t close = text.find("*/", offset + 2);
      if (close == kNowhere) return offset;
      offset = close + 2;
    } else {
      return offset;
    }
  }
}

std::string excerpt(std::string_view text, size_t most) {
  const std::string_view line = trimmedEnd(text.substr(0, endOfLine(text.substr(0, most + 4), 0)));
  size_t end = std::min(line.size(), most);
  while (end > 0 && isTrailingByte(charAt(line, end))) --end;
  std::string shown(line.substr(0, end));
  for (char& letter : shown) {
    if (isAscii(letter) && (letter < ' ' || letter > '~')) letter = isSpace(letter) ? ' ' : '?';
  }
  return end < line.size() ? shown + "..." : shown;
}

Cursor::Level::Level(Cursor& cursor) : cursor_(cursor) {
  if (cursor.depth_ == limits::kNesting) {
    failAt(cursor.place(), ErrorCode::Limit, "brackets are nested more than ", limits::kNesting, " deep");
  }
  ++cursor.depth_;
}

void Cursor::moveTo(size_t offset) {
  taken_ = offset;
  next_ = skipTrivia(text_, offset);
}

std::string_view Cursor::takeUpTo(size_t end) {
  const std::string_view part = text_.substr(next_, end - next_);
  moveTo(end);
  return part;
}

std::string_view Cursor::peekWord() const {
  if (!isLetter(peek()) && peek() != '_') return {};
  size_t end = skipWhile(text_, next_, isWordCharacter);
  while (charAt(text_, end) == '.' && (isLetter(charAt(text_, end + 1)) || charAt(text_, end + 1) == '_')) {
    end = skipWhile(text_, end + 1, isWordCharacter);
  }
  return text_.substr(next_, end - next_);
}

bool Cursor::accept(std::string_view token) {
  if (!sees(token)) return false;
  moveTo(next_ + token.size());
  return true;
}

bool Cursor::acceptWord(std::string_view word) { return sees(word) && peekWord() == word && accept(word); }

void Cursor::expect(std::string_view token) {
  if (!accept(token)) expected(concat("`", token, "`"));
}

std::string_view Cursor::expectWord(std::string_view what) {
  const std::string_view word = peekWord();
  if (word.empty()) expected(what);
  return takeUpTo(next_ + word.size());
}

bool Cursor::continuesList(std::string_view closer, bool first) {
  if (!first && !accept(",") && !sees(closer)) expected(concat("`,` or `", closer, "`"));
  return !accept(closer);
}

std::string Cursor::takeString() {
  const size_t end = endOfString(text_, next_);
  if (end == kNowhere) failAt(place(), ErrorCode::Syntax, "this string is not closed on its line");
  const std::string_view quoted = takeUpTo(end);
  const std::string_view inner = quoted.substr(1, quoted.size() - 2);
  std::string value;
  for (size_t at = 0; at < inner.size(); ++at) {
    const bool escaped = inner[at] == '\\';
    if (escaped) ++at;
    value += escaped ? takeEscape(inner, at) : inner[at];
  }
  return value;
}

std::string_view Cursor::takeBalanced() {
  size_t open = 0;
  size_t end = next_;
  size_t at = next_;
  while (at < text_.size() && (open > 0 || !isOneOf(text_[at], ",;)]}"))) {
    const char letter = text_[at];
    if (isOneOf(letter, "([{")) ++open;
    if (isOneOf(letter, ")]}")) --open;
    end = isOneOf(letter, "\"'") ? endOfString(text_, at) : at + 1;
    if (end == kNowhere || hasAt(text_, at, "/*")) failAt(place(), ErrorCode::Syntax, "this value is not closed");
    at = skipTrivia(text_, end);
    if (open == 0 && contains(text_.substr(end, at - end), "\n")) break;
  }
  if (open > 0) failAt(place(), ErrorCode::Syntax, "a bracket in this value is never closed");
  if (end == next_) expected("a value");
  return takeUpTo(end);
}

Place Cursor::place() const { return source_ == nullptr ? Place{} : source_->placeOf(atEnd() ? taken_ : next_); }

void Cursor::expected(std::string_view what) const {
  if (atEnd()) failAt(place(), ErrorCode::Syntax, "expected ", what, ", but the text ends here; was it cut short?");
  if (sees("/*")) failAt(place(), ErrorCode::Syntax, "this comment is never closed; was the text cut short?");
  failAt(place(), ErrorCode::Syntax, "expected ", what, ", but found `", excerpt(text_.substr(next_)), "`",
         sees("...") ? "; has something been left out here?" : "");
}

}  // namespace relayscope::text
