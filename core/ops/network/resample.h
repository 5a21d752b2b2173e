// Resampling a tensor one axis at a time, which is how every resize is computed.
#pragma once

#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// Which inputs make up each output along one axis.
struct AxisSampling {
  /// Inputs for each output.
  size_t taps = 1;
  /// `taps` entries for each output. Indices lie inside the input.
  std::vector<size_t> indices;
  std::vector<double> weights;
  /// For each output, whether it takes the fill value instead.
  std::vector<bool> outside;

  /// Adds a tap, moving its index to the nearest of `extent` inputs.
  void addTap(double index, double weight, int64_t extent);
};

/// A float32 or float64 tensor with `axis` resampled, in that dtype's own arithmetic.
Tensor resampleAxis(const Tensor& tensor, size_t axis, const AxisSampling& sampling);

/// Sets the outputs that `sampling` puts outside. `tensor` is one that resampleAxis() has just made.
void fillOutside(const Tensor& tensor, size_t axis, const AxisSampling& sampling, double fill);

/// The weights of the four inputs around a point that lies `fraction` past the second, on Keys' cubic.
std::vector<float> cubicWeights(float fraction, float alpha);

}  // namespace relayscope
