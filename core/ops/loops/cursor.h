// The one broadcast walk: an operand's elements in the row-major order of a result that it is broadcast to.
#pragma once

#include <array>

#include "core/base/limits.h"
#include "core/base/tensor.h"

namespace relayscope {

/// Moves in runs, each of which either reads neighbours or repeats one element. It never allocates.
class BroadcastCursor {
 public:
  /// `operand` is row-major, and can be broadcast to the shape of `result`, which is not empty.
  BroadcastCursor(const Tensor& operand, const Tensor& result);

  /// The index of the operand's current element.
  size_t offset() const { return offset_; }
  /// 1 in a run of neighbours, 0 in a run of repeats.
  size_t step() const { return axes_[0].stride; }
  /// What is left of the current run.
  size_t run() const { return axes_[0].extent - axes_[0].position; }
  /// By at most run().
  void advance(size_t count);

 private:
  struct Axis {
    size_t extent;
    size_t stride;
    size_t position;
  };

  /// Innermost first, with neighbours that are walked evenly merged.
  std::array<Axis, limits::kRank + 1> axes_;
  size_t rank_ = 0;
  size_t offset_ = 0;
};

}  // namespace relayscope
