// A position in Relay text. There are no tokens, since where a name ends depends on what has been declared.
#pragma once

#include <string>
#include <string_view>

#include "core/base/characters.h"
#include "core/import/relay/source.h"

namespace relayscope::text {

/// The first offset from `offset` on that is in neither white space nor a closed comment.
size_t skipTrivia(std::string_view text, size_t offset);

/// Rests at the end of what it last took, and looks ahead over white space and comments.
class Cursor {
 public:
  /// Counts one level of nesting for as long as it lives.
  class Level {
   public:
    explicit Level(Cursor& cursor);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --cursor_.depth_; }

   private:
    Cursor& cursor_;
  };

  /// `text` is the start of the source's. Without a source, errors have no place.
  explicit Cursor(std::string_view text, const Source* source = nullptr) : text_(text), source_(source) { moveTo(0); }

  std::string_view text() const { return text_; }
  size_t taken() const { return taken_; }
  /// Where the next thing starts.
  size_t next() const { return next_; }
  void moveTo(size_t offset);
  std::string_view takeUpTo(size_t end);

  bool atEnd() const { return next_ == text_.size(); }
  bool staysOnLine() const { return !contains(text_.substr(taken_, next_ - taken_), "\n"); }
  char peek(size_t ahead = 0) const { return charAt(text_, next_ + ahead); }
  bool sees(std::string_view token) const { return hasAt(text_, next_, token); }
  /// Letters, digits, underscores and inner dots, or nothing unless a letter or underscore is next.
  std::string_view peekWord() const;
  /// The first character after `offset` that is not trivia.
  char charAfter(size_t offset) const { return charAt(text_, skipTrivia(text_, offset)); }

  bool accept(std::string_view token);
  bool acceptWord(std::string_view word);
  void expect(std::string_view token);
  std::string_view expectWord(std::string_view what);
  /// Before each item of a list whose opening bracket has been taken: false once `closer` has been taken too.
  bool continuesList(std::string_view closer, bool first);
  /// A string in either kind of quotes, with C's escapes.
  std::string takeString();
  /// Everything up to a comma, a closing bracket or a line's end that is outside brackets and quotes.
  std::string_view takeBalanced();

  /// Of the next thing, or at the end of the text of the last.
  Place place() const;
  [[noreturn]] void expected(std::string_view what) const;

 private:
  std::string_view text_;
  const Source* source_;
  size_t taken_ = 0;
  size_t next_ = 0;
  size_t depth_ = 0;
};

/// Calls `readItem` for each item of a list, and takes the closing bracket. A last comma is allowed.
template <class ReadItem>
void readList(Cursor& cursor, std::string_view closer, ReadItem&& readItem) {
  for (bool first = true; cursor.continuesList(closer, first); first = false) readItem();
}

/// The start of `text`, made safe to show in a message.
std::string excerpt(std::string_view text, size_t most = 40);

}  // namespace relayscope::text
