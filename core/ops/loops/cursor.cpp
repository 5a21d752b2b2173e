#include "core/ops/loops/cursor.h"

namespace relayscope {

BroadcastCursor::BroadcastCursor(const Tensor& operand, const Tensor& result) {
  size_t dense = 1;
  for (size_t fromEnd = 1; fromEnd <= result.rank(); ++fromEnd) {
    const auto extent = static_cast<size_t>(result.shape()[result.rank() - fromEnd]);
    if (extent == 1) continue;
    const bool repeats = fromEnd > operand.rank() || operand.shape()[operand.rank() - fromEnd] == 1;
    if (rank_ > 0 && repeats == (axes_[rank_ - 1].stride == 0)) {
      axes_[rank_ - 1].extent *= extent;
    } else {
      axes_[rank_++] = {extent, repeats ? 0 : dense, 0};
    }
    if (!repeats) dense *= extent;
  }
  if (rank_ == 0) axes_[rank_++] = {1, 1, 0};
}

void BroadcastCursor::advance(size_t count) {
  for (size_t i = 0; i < rank_; ++i, count = 1) {
    Axis& axis = axes_[i];
    axis.position += count;
    offset_ += count * axis.stride;
    if (axis.position < axis.extent) return;
    offset_ -= axis.extent * axis.stride;
    axis.position = 0;
  }
}

}  // namespace relayscope
