// Floats that are dequantised integers, and the integers behind them.
//
// They are recognised by their values, not by the graph that made them. So a convolution takes the same way, and gives
// the same bits, whether its operands were computed, stored or set.
#pragma once

#include <vector>

#include "core/base/tensor.h"

namespace relayscope::simd {

/// The largest magnitude of a byte less a zero point of its own dtype.
inline constexpr int kLargestLevel = 255;

/// Each float is exactly `float(level * step)`.
struct Levels {
  /// Row-major int16s, or no tensor if the floats are not of this kind.
  Tensor levels;
  std::vector<float> steps;
};

/// For a float32 tensor that is cut into `parts` along its first axis, each with a step of its own. Ordinary floats
/// are turned down after the first few.
Levels findLevels(const Tensor& floats, size_t parts);

template <class Byte>
void subtractInto(const Byte* from, size_t count, int zeroPoint, int16_t* to) {
  for (size_t i = 0; i < count; ++i) to[i] = static_cast<int16_t>(from[i] - zeroPoint);
}

/// An 8-bit tensor less its zero points, as row-major int16s. There is one zero point, or one for each position on the
/// first axis.
Tensor lessZeroPoints(const Tensor& bytes, const std::vector<int64_t>& zeroPoints);

/// The largest magnitude that a sum can have of these filters' levels, times levels of up to kLargestLevel.
int64_t largestSum(const Tensor& filters);

/// Row-major int16s as words: neighbours along the last axis share one, and a last one that is alone has a zero.
Tensor pairedWords(const Tensor& levels);

/// What turns sums of products of levels into floats.
struct Steps {
  /// In place, for the `count` filters from `first` on. Without `filters` the sums stay int32s.
  void scale(float* sums, size_t first, size_t count) const;

  float image = 1;
  const float* filters = nullptr;
};

}  // namespace relayscope::simd
