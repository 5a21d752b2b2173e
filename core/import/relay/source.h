// Text that remembers, through any number of rewrites, where each character stood in what the user gave.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace relayscope::text {

inline constexpr size_t kNowhere = std::string_view::npos;

/// A cheap handle on UTF-8 text.
class Source {
 public:
  /// The caller keeps `text` alive.
  static Source borrowing(std::string_view text);

  std::string_view text() const { return text_; }
  /// Columns count characters, not bytes.
  Place placeOf(size_t offset) const;
  Source slice(size_t begin, size_t end) const;

 private:
  friend class Rewriter;
  class Original;

  /// From `offset` on, this text repeats the one before it from `earlier` on.
  struct Anchor {
    size_t offset;
    size_t earlier;
  };
  struct Revision {
    std::vector<Anchor> anchors;
    std::shared_ptr<const Revision> previous;
  };

  Source() = default;

  std::string_view text_;
  std::shared_ptr<const std::string> storage_;
  std::shared_ptr<const Revision> revision_;
  std::shared_ptr<Original> original_;
};

/// Replaces parts of a source, from left to right. Nothing is copied unless something is replaced.
class Rewriter {
 public:
  explicit Rewriter(Source& source) : source_(source) {}

  /// Ignored if it overlaps the last replacement.
  void replace(size_t begin, size_t end, std::string_view replacement);
  void erase(size_t begin, size_t end) { replace(begin, end, {}); }
  /// Puts the result in the source, which ends the life of views into it. Tells whether anything was replaced.
  bool commit();

 private:
  Source& source_;
  std::string result_;
  std::vector<Source::Anchor> anchors_;
  size_t copied_ = 0;
};

}  // namespace relayscope::text
