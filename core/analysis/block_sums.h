// Sums over blocks of elements, taken a vector at a time. Measuring a tensor must cost less than computing it.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/analysis/difference.h"

namespace relayscope {

/// So few terms lose next to nothing when they are added up in float32.
inline constexpr size_t kBlockSize = 256;

/// The error is `theirs - ours`, and the excess is its size as a multiple of what is allowed.
struct BlockSums {
  double ourSquares = 0;
  double errorSquares = 0;
  double errorsTimesOurs = 0;
  double errors = 0;
  double excessSquares = 0;
  size_t unequal = 0;
  /// Whether an element may be out of tolerance, or further off in any way than those that have been seen.
  bool standsOut = false;
};

/// For `kBlockSize` floats or doubles on each side. Nothing unless they are finite, near each other, and of a size
/// whose squares `T` can hold.
template <class T>
std::optional<BlockSums> sumBlock(const T* ours, const T* theirs, const Difference& seen);

struct Magnitudes {
  /// It is not finite if any value is not.
  double squares = 0;
  double largest = 0;
};

Magnitudes magnitudesOf(std::span<const float> values);

/// How many are at least `bound` in magnitude.
size_t countAtLeast(std::span<const float> values, float bound);

}  // namespace relayscope
