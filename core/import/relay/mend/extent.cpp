#include "core/import/relay/mend/extent.h"

#include <string>

#include "core/import/relay/mend/lines.h"
#include "core/import/relay/parse/metadata.h"
#include "core/import/relay/parse/names.h"

namespace relayscope::text {
namespace {

constexpr size_t kLinesAhead = 100;

/// After the comments that belong to what ends at `offset`.
size_t endOfRemarks(std::string_view text, size_t offset) {
  while (true) {
    const size_t at = skipWhile(text, offset, isSpace);
    if (hasAnyAt(text, at, {"// ty=", "# ty="})) return endOfLine(text, at);
    const bool belongs = at == skipWhile(text, offset, isBlank) || hasAnyAt(text, at, {"/* ty=", "/* span=", "/*\n"});
    const size_t close = belongs && hasAt(text, at, "/*") ? text.find("*/", at + 2) : kNowhere;
    if (close == kNowhere) return offset;
    offset = close + 2;
  }
}

constexpr bool opensModule(Landmark landmark) {
  return landmark == Landmark::Header || landmark == Landmark::Global || landmark == Landmark::DataType;
}

class Measurer {
 public:
  Measurer(std::string_view text, size_t begin)
      : text_(text), isDataType_(landmarkAt(text, begin) == Landmark::DataType) {
    extent_.end = begin;
  }

  Extent measure() {
    for (size_t at = extent_.end; at < text_.size() && !isBoundary(at); at = skipTrivia(text_, at)) {
      if (extent_.hasBraces && charAt(text_, at - 1) == '\n' && looksLikeLogEntry(glanceAt(text_, at)) &&
          goesOnAfter(at)) {
        at = extent_.intrusions.emplace_back(at, endOfLine(text_, at)).second;
        continue;
      }
      if (startsStatement(at) && !beginStatement(at)) break;
      extent_.end = at = take(at);
    }
    extent_.end = endOfRemarks(text_, extent_.end);
    std::erase_if(extent_.intrusions, [&](const Range& range) { return range.first >= extent_.end; });
    if (open_.find_first_not_of('{') == kNowhere) extent_.missingBraces = open_.size();
    return std::move(extent_);
  }

 private:
  bool isBoundary(size_t at) const {
    if (extent_.statements == 0) return false;
    const bool fence = hasAt(text_, at, "```") || (startsLine(at) && looksLikeFence(glanceAt(text_, at)));
    return fence || opensModule(landmarkAt(text_, at)) || startOfTable(text_, at) != kNowhere;
  }

  bool startsStatement(size_t at) const {
    if (extent_.statements == 0) return true;
    if (!open_.empty() && (open_.back() != '{' || isDataType_)) return false;
    const char last = text_[extent_.end - 1];
    if (text_[at] == ';' || (text_[at] == '}' && !open_.empty())) return false;
    if (last == ';' || last == '{') return true;
    const bool adjacent = at == extent_.end;
    if (hasAnyAt(text_, at, {"{", "->", "=", ":="}) || hasWordAt(text_, at, "else")) return false;
    if (adjacent && !isOneOf(text_[at], "'\"`<")) return false;
    if (isOneOf(last, ")}")) return !hasAnyAt(text_, at, {"+ ", "- ", "* ", "/ ", "< ", "> "}) || startsLine(at);
    return !isOneOf(last, "=:>,+-*/(") && text_[at] != '(' && (startsLine(at) || isOneOf(text_[at], "'\"`")) &&
           !hasAnyAt(text_, extent_.end - 3, {"def", "let"});
  }

  bool startsLine(size_t at) const { return contains(text_.substr(extent_.end, at - extent_.end), "\n"); }

  /// False if the item ends before it.
  bool beginStatement(size_t at) {
    if (open_.empty() && extent_.hasResult) return false;
    const bool enclosed = !open_.empty() && !startsLine(at) && !isOneOf(text_[at], "'\"`");
    const bool own = extent_.statements == 0 || enclosed || landmarkAt(text_, at) != Landmark::None ||
                     looksLikeStatement(glanceAt(text_, at));
    if (!own && ((afterResult_ && open_.size() <= 1) || !goesOnAfter(at))) return false;
    const Cursor cursor(text_.substr(at));
    const bool binds = landmarkAt(text_, at) == Landmark::Binding || seesNamedLine(cursor);
    if (open_.size() <= 1) afterResult_ = own && !binds;
    if (open_.empty()) {
      ++extent_.statements;
      extent_.hasResult = afterResult_;
    }
    return true;
  }

  /// Whether more of the program follows a line that is not Relay. If so that line is a mistake, and not the end.
  bool goesOnAfter(size_t at) {
    if (at < goesOnUntil_) return true;
    if (looksLikeFence(glanceAt(text_, at))) return false;
    const bool attached = std::count(&text_[extent_.end - 1], &text_[at], '\n') <= 1;
    for (size_t line = at, count = 0; line < text_.size() && count < kLinesAhead;
         line += glanceAt(text_, line).size() + 1, ++count) {
      const std::string_view start = trimmed(glanceAt(text_, line));
      const size_t offset = findLandmark(start);
      const Landmark landmark = landmarkAt(start, offset);
      const bool startsAfresh = landmark == Landmark::Function ? offset == 0 : count > 0 && start.starts_with("%0 =");
      if (looksLikeFence(start) || opensModule(landmark) || (startsAfresh && open_.empty())) return false;
      const bool binds = landmark == Landmark::Binding && (offset == 0 || count == 0);
      const bool nearCode = count < 2 && (contains(start, "ty=") || (attached && contains(start, "(%")));
      if (binds || nearCode || (start.starts_with('}') && !open_.empty())) {
        goesOnUntil_ = line + 1;
        return true;
      }
    }
    return false;
  }

  /// Steps over one word, string or sign.
  size_t take(size_t at) {
    const char letter = text_[at];
    if (letter == '"') {
      const size_t end = endOfString(text_, at);
      return end == kNowhere ? endOfLine(text_, at) : end;
    }
    if (hasAt(text_, at, "/*")) return text_.size();
    if (letter == '%' && charAt(text_, at + 1) != '"') return endOfName(at);
    if (isOneOf(letter, "([{")) open_ += letter;
    if (isOneOf(letter, ")]}") && !open_.empty()) open_.pop_back();
    extent_.hasBraces |= letter == '{' && open_.size() == 1;
    if (letter == '{' && open_.size() == 1) afterResult_ = false;
    return std::max(skipWhile(text_, at, isDottedCharacter), at + 1);
  }

  size_t endOfName(size_t at) const {
    const std::string_view near = text_.substr(at, kLongestBareName);
    const std::string_view name = near.substr(0, endOfPlainName(near, 0));
    return at + std::min(name.find_first_of("'\"`"), name.size());
  }

  std::string_view text_;
  bool isDataType_;
  Extent extent_;
  /// The brackets that are not closed yet.
  std::string open_;
  /// Whether the statement under way is the result of the outermost scope.
  bool afterResult_ = false;
  size_t goesOnUntil_ = 0;
};

}  // namespace

Extent measureItem(std::string_view text, size_t begin) { return Measurer(text, begin).measure(); }

}  // namespace relayscope::text
