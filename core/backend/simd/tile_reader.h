// Reads an operand as if it were broadcast to a result's shape and stored in the result's order, a tile at a time.
#pragma once

#include <array>
#include <vector>

#include "core/backend/simd/tile_loops.h"
#include "core/base/tensor.h"
#include "core/ops/loops/memory_order.h"

namespace relayscope::simd {

class TileReader {
 public:
  /// The operand has a dtype that lanes hold. `size` is the count of `shape`.
  TileReader(const Tensor& operand, const Shape& shape, size_t size, const AxisOrder& order);

  /// Whether the operand has one element, which at() gives kRepeatedLanes times.
  bool isSingle() const { return isSingle_; }
  /// Whether any tile's lanes lie in a row somewhere already, so that at() will do.
  bool isInPlace() const { return period_ != 0; }

  const float* at(size_t first) const {
    if (isSingle_) return single_.data();
    return reinterpret_cast<const float*>(data_) + (first < period_ ? first : first % period_);
  }
  /// Writes the `count` lanes from `first` on.
  void gather(size_t first, size_t count, float* to) const;

 private:
  struct Axis {
    size_t extent;
    ptrdiff_t stride;
  };

  void findAxes(const Shape& shape, const AxisOrder& order);
  void readDense(Tensor dense, size_t period);
  void readRow(const uint8_t* from, size_t count, float* to) const;

  /// Holds the memory at `data_`.
  Tensor source_;
  const uint8_t* data_;
  DType dtype_;
  ptrdiff_t width_;
  /// Innermost first, and none if the source is dense.
  std::vector<Axis> axes_;
  /// After how many lanes the values repeat, if they can be read in place.
  size_t period_ = 0;
  bool isSingle_;
  std::array<float, kRepeatedLanes> single_;
};

}  // namespace relayscope::simd
