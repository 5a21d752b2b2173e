// Which inputs make up each output of a resize. Like TVM it works in float32, which decides ties and truncation.
#pragma once

#include "core/ops/network/resample.h"

namespace relayscope {

struct Interpolation {
  enum class Method : uint8_t { Nearest, Linear, Cubic };
  enum class Coordinates : uint8_t { HalfPixel, AlignCorners, Asymmetric, PyTorchHalfPixel, TfHalfPixel, Crop };
  enum class Rounding : uint8_t { Round, PreferFloor, PreferCeil, Floor, Ceil };

  Method method = Method::Nearest;
  Coordinates coordinates = Coordinates::Asymmetric;
  Rounding rounding = Rounding::Floor;
  float alpha = -0.5F;
  bool excludeOutside = false;
  double fill = 0;
  /// Whether an asymmetric nearest-neighbour axis that grows by a whole factor just repeats its inputs.
  bool repeats = false;
};

/// One spatial axis. `start` and `end` bound a crop, as fractions of the input.
struct Stretch {
  int64_t input;
  int64_t output;
  float start = 0;
  float end = 0;
};

/// For an axis whose input is not empty.
AxisSampling samplingOf(const Interpolation& how, const Stretch& axis);
/// The same for a box of image.crop_and_resize, whose arithmetic goes in another order.
AxisSampling cropSampling(const Interpolation& how, const Stretch& axis, double start, double end);

/// Resamples the spatial axes of a canonical float32 tensor, the innermost first.
Tensor resampleSpatial(Tensor tensor, const std::vector<AxisSampling>& samplings, double fill);

}  // namespace relayscope
