#include "core/formats/file_cursor.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {

Bytes FileCursor::take(uint64_t count, std::string_view what) {
  constexpr uint64_t kLeastWindow = 4096;
  require(count, what);
  if (count > limits::kTensorBytes) fail(ErrorCode::File, "corrupt: ", what, " at byte ", offset_, " takes over 2 GiB");
  if (offset_ + count > windowEnd_) {
    window_.resize(static_cast<size_t>(std::min(std::max(count, kLeastWindow), remaining())));
    file_.read(offset_, window_);
    windowEnd_ = offset_ + window_.size();
  }
  const Bytes taken = Bytes(window_).last(static_cast<size_t>(windowEnd_ - offset_)).first(static_cast<size_t>(count));
  offset_ += count;
  return taken;
}

Tensor FileCursor::takeTensor(DType dtype, Shape shape) {
  const uint64_t size = storedBytes(dtype, shape);
  require(size, concat("the ", dtype, " data of shape ", shape));
  Tensor tensor = file_.tensorAt(offset_, dtype, std::move(shape));
  offset_ += size;
  return tensor;
}

}  // namespace relayscope
