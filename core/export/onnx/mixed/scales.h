// Scales and zero points for 8-bit integers, worked out as onnxruntime's quantiser does.
#pragma once

#include <optional>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope::to_onnx {

struct Range {
  double low = 0;
  double high = 0;
};

struct Scales {
  /// One, or one for each index along `axis`. Each is a float32.
  std::vector<double> steps{};
  std::optional<size_t> axis{};
  DType dtype = DType::UInt8;
  int64_t zeroPoint = 0;
};

/// Of float32 values, and 0. It is not finite if one of them is not.
Range rangeOf(const Tensor& values);

/// The range, widened to hold 0, spans all of uint8. With int8 it is also widened to lie evenly about 0.
Scales scalesFor(Range range, DType dtype);

/// The greatest magnitude is 127 steps from the middle of the dtype.
Scales weightScales(const Tensor& weight, std::optional<size_t> axis, DType dtype);

/// Widens a weight's steps where the bias, in steps of `inputStep` times those, would not fit int32. It tells whether
/// it did. The bias has the channels of every group of a transposed convolution, one after another.
bool makeRoomForBias(Scales& weight, double inputStep, const Tensor& bias);

Scales biasScales(const Scales& weight, double inputStep, const Tensor& bias);

Tensor quantized(const Tensor& values, const Scales& scales);

}  // namespace relayscope::to_onnx
