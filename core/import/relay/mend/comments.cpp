// What follows an expression on its line: comments whose asterisks Markdown took, and TVM's own error messages.
#include "core/base/dtype.h"
#include "core/import/relay/mend/lines.h"
#include "core/import/relay/mend/repairs.h"
#include "core/import/relay/parse/cursor.h"
#include "core/import/relay/parse/metadata.h"

namespace relayscope::text {
namespace {

constexpr size_t kLongestBareSpan = 256;

constexpr bool isEmphasis(char letter) { return isOneOf(letter, "*\\_"); }

/// Whether a type, a span or a lone word such as TVM puts in comments starts here.
bool startsRemark(std::string_view text) {
  if (hasAnyAt(text, 0, {"ty=", "span=", "Tensor[", "(Tensor["})) return true;
  const size_t wordEnd = skipWhile(text, 0, isWordCharacter);
  if (parseDType(text.substr(0, wordEnd)) && isOneOf(charAt(text, wordEnd), "/*")) return true;
  const size_t end = skipWhile(text, 0, [](char letter) { return !isSpace(letter) && !isOneOf(letter, "()"); });
  return isLetter(charAt(text, 0)) && hasAnyAt(text, end, {" /", " */"});
}

/// The slash that ends the remark, with its asterisk or without.
size_t findClosingSlash(std::string_view text, size_t offset, bool openedSoundly) {
  for (size_t at = text.find('/', offset); at != kNowhere; at = text.find('/', at + 1)) {
    const char before = text[at - 1];
    if (before == '*' || (before == '\n' && text[at - 2] == '*')) return at;
    const bool afterType = isOneOf(before, "])") || (!openedSoundly && isWordCharacter(before));
    if (!isSpace(before) && !isEmphasis(before) && !afterType) continue;
    if (at + 1 == text.size() || isOneOf(text[at + 1], ";,)\n") || hasAnyAt(text, at + 1, {" /", " }", " %", " \n"}))
      return at;
    if (!openedSoundly && isOneOf(text[at + 1], " ('\"")) return at;
  }
  return kNowhere;
}

/// Gives the offset from which to go on.
size_t mendRemark(Rewriter& rewriter, std::string_view text, size_t slash) {
  const size_t marksEnd = skipWhile(text, slash + 1, isEmphasis);
  const size_t start = skipWhile(text, marksEnd, isSpace);
  const bool openedSoundly = charAt(text, slash + 1) == '*';
  const char before = charAt(text, slash - 1);
  const bool apart = isSpace(before) || isOneOf(before, ")]");
  if (!(openedSoundly || apart) || !startsRemark(text.substr(start, kLongestBareSpan))) {
    return openedSoundly ? std::min(text.find("*/", slash + 2), text.size()) + 2 : slash + 1;
  }
  const size_t close = findClosingSlash(text, start, openedSoundly);
  if (close == kNowhere) return text.size();
  if (!openedSoundly) rewriter.replace(slash, marksEnd, "/*");
  if (text[close - 1] != '*' || text[close - 2] == '\\') {
    const size_t contentEnd = text.find_last_not_of(" \n*\\_", close - 1) + 1;
    rewriter.replace(contentEnd, close + 1, " */");
  }
  return close + 1;
}

/// Where prose follows the complete expression on a line, or kNowhere.
size_t findSplicedProse(std::string_view line) {
  size_t open = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '(' || letter == '[') ++open;
    const bool closes = (letter == ')' || letter == ']') && open > 0;
    if (closes) --open;
    if (open > 0 || !(closes || (isDigit(letter) && charAt(line, at - 1) == '.'))) continue;
    const size_t next = skipTrivia(line, at + 1);
    if (next > at + 1 && isLetter(charAt(line, next)) && charAt(line, skipWhile(line, next, isLetter)) == ' ')
      return next;
    if (hasAt(line, next, "/*")) break;
    at = next - 1;
  }
  return kNowhere;
}

}  // namespace

bool mendCommentMarks(Source& source) {
  const std::string_view text = source.text();
  Rewriter rewriter(source);
  for (size_t at = 0; at < text.size();) {
    if (const size_t table = isOneOf(text[at], "#M") ? startOfTable(text, at) : kNowhere; table != kNowhere) {
      at = measureJson(text, table).end;
    } else if (text[at] == '"' && isOneOf(charAt(text, at - 1), "=%")) {
      const size_t end = endOfString(text, at);
      at = end == kNowhere ? endOfLine(text, at) : end;
    } else if (hasAt(text, at, "//")) {
      at += 2;
    } else {
      at = text[at] == '/' ? mendRemark(rewriter, text, at) : at + 1;
    }
  }
  return rewriter.commit();
}

bool mendSplicedErrors(Source& source) {
  const std::string_view text = source.text();
  const bool announced = contains(text, "annotated with them") || contains(text, "unable to unify");
  const std::vector<Line> lines = linesOf(text);
  Rewriter rewriter(source);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!announced && !trimmedEnd(lines[i].text).ends_with("; ;")) continue;
    const size_t prose = looksLikeStatement(lines[i].text) ? findSplicedProse(lines[i].text) : kNowhere;
    if (prose == kNowhere) continue;
    const size_t begin = lines[i].begin + prose;
    // A message that holds a stack trace runs over many lines.
    while (!trimmedEnd(lines[i].text).ends_with(';') && i + 1 < lines.size()) {
      const std::string_view next = trimmed(lines[i + 1].text);
      if (next.starts_with('}') || (contains(next, "%") && looksLikeStatement(next))) break;
      ++i;
    }
    rewriter.replace(begin, lines[i].end(), ";");
  }
  return rewriter.commit();
}

}  // namespace relayscope::text
