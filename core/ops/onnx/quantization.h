// How values are quantised when their range is known only during the run.
#pragma once

#include <span>

namespace relayscope {

/// The scale and zero point that fit some values, and 0, into a uint8. The scale is NaN if a value is.
struct ByteRange {
  explicit ByteRange(std::span<const float> values);

  /// What a value stands for once it is quantised.
  float rounded(float value) const;

  float scale;
  float zeroPoint;
};

}  // namespace relayscope
