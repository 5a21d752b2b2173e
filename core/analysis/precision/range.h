// The values that a tensor spans, and how many of them a narrower format loses.
#pragma once

#include <limits>

#include "core/base/tensor.h"

namespace relayscope {

/// What a format holds. A value overflows at or beyond `low` and `high`, and underflows at or within `tiny` of zero.
struct FormatBounds {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  float tiny = 0;
};

/// Of the finite values. While there are none, `min` is above `max`.
struct ValueRange {
  /// Takes in a tensor of any strides. One that is not float32 adds nothing.
  void add(const Tensor& view, const FormatBounds& bounds);

  float min = std::numeric_limits<float>::infinity();
  float max = -std::numeric_limits<float>::infinity();
  /// The least magnitude that is not zero.
  float smallest = std::numeric_limits<float>::infinity();
  size_t count = 0;
  size_t overflow = 0;
  size_t underflow = 0;
};

}  // namespace relayscope
