#include "core/import/relay/source.h"

#include <algorithm>
#include <utility>

#include "core/base/characters.h"

namespace relayscope::text {

/// Indexed only as far as places are asked for, which spares the metadata.
class Source::Original {
 public:
  explicit Original(std::string_view text) : text_(text) {}

  Place placeOf(size_t offset) {
    offset = std::min(offset, text_.size());
    indexUpTo(offset);
    const auto line = std::upper_bound(lineStarts_.begin(), lineStarts_.end(), offset);
    const size_t start = *(line - 1);
    const auto trailing = std::lower_bound(trailingBytes_.begin(), trailingBytes_.end(), offset) -
                          std::lower_bound(trailingBytes_.begin(), trailingBytes_.end(), start);
    return {static_cast<uint32_t>(line - lineStarts_.begin()),
            static_cast<uint32_t>(offset - start - static_cast<size_t>(trailing) + 1)};
  }

 private:
  void indexUpTo(size_t offset) {
    for (; indexed_ < offset; ++indexed_) {
      const char letter = text_[indexed_];
      if (letter == '\n' || (letter == '\r' && charAt(text_, indexed_ + 1) != '\n')) {
        lineStarts_.push_back(indexed_ + 1);
      } else if (isTrailingByte(letter)) {
        trailingBytes_.push_back(indexed_);
      }
    }
  }

  std::string_view text_;
  size_t indexed_ = 0;
  std::vector<size_t> lineStarts_ = {0};
  std::vector<size_t> trailingBytes_;
};

Source Source::borrowing(std::string_view text) {
  Source source;
  source.text_ = text;
  source.original_ = std::make_shared<Original>(text);
  return source;
}

Place Source::placeOf(size_t offset) const {
  for (const Revision* revision = revision_.get(); revision != nullptr; revision = revision->previous.get()) {
    const std::vector<Anchor>& anchors = revision->anchors;
    const auto next = std::upper_bound(anchors.begin(), anchors.end(), offset,
                                       [](size_t value, const Anchor& anchor) { return value < anchor.offset; });
    offset = (next - 1)->earlier + (offset - (next - 1)->offset);
    if (next != anchors.end()) offset = std::min(offset, next->earlier);
  }
  return original_->placeOf(offset);
}

Source Source::slice(size_t begin, size_t end) const {
  Source part = *this;
  part.text_ = text_.substr(begin, end - begin);
  part.revision_ = std::make_shared<const Revision>(Revision{{{0, begin}}, revision_});
  return part;
}

void Rewriter::replace(size_t begin, size_t end, std::string_view replacement) {
  if (begin < copied_) return;
  if (anchors_.empty()) {
    result_.reserve(source_.text_.size() - (end - begin) + replacement.size());
    anchors_.push_back({0, 0});
  }
  result_.append(source_.text_.substr(copied_, begin - copied_)).append(replacement);
  if (replacement.size() != end - begin) anchors_.push_back({result_.size(), end});
  copied_ = end;
}

bool Rewriter::commit() {
  if (anchors_.empty()) return false;
  result_.append(source_.text_.substr(copied_));
  source_.storage_ = std::make_shared<const std::string>(std::move(result_));
  source_.text_ = *source_.storage_;
  source_.revision_ =
      std::make_shared<const Source::Revision>(Source::Revision{std::move(anchors_), std::move(source_.revision_)});
  return true;
}

}  // namespace relayscope::text
