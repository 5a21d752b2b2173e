// Reads an operand as if it were broadcast to a result's shape and stored in the result's order, a tile at a time.
#pragma once

#include <vector>

#include "core/base/tensor.h"

namespace relayscope::simd {

/// Small enough that a group's tiles stay in the first-level cache.
inline constexpr size_t kTileFloats = 1024;

/// A tensor's axes from the outermost in memory to the innermost.
using AxisOrder = std::vector<int64_t>;

AxisOrder axisOrderOf(const Strides& strides);
/// The strides of a dense tensor of that shape and order.
Strides stridesInOrder(const Shape& shape, const AxisOrder& order);

class TileReader {
 public:
  /// An empty `order` is row-major.
  TileReader(const Tensor& operand, const Shape& shape, const AxisOrder& order);

  /// The `count` floats from `first` on, which are put in `scratch` unless they lie in a row somewhere already.
  const float* read(size_t first, size_t count, float* scratch) const {
    if (period_ == 0) return gather(first, count, scratch);
    return data_ + (first < period_ ? first : first % period_);
  }

 private:
  struct Axis {
    size_t extent;
    ptrdiff_t stride;
  };

  const float* gather(size_t first, size_t count, float* scratch) const;

  /// Holds the memory at `data_`.
  Tensor source_;
  const float* data_;
  /// Innermost first.
  std::vector<Axis> axes_;
  /// After how many floats the values repeat, if they can be read in place.
  size_t period_ = 0;
};

}  // namespace relayscope::simd
