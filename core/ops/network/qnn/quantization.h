// Scales and zero points, and converting between real numbers and one quantisation or another.
#pragma once

#include <vector>

#include "core/ir/call.h"
#include "core/ops/network/qnn/fixed_point.h"

namespace relayscope {

/// One value for the whole tensor, or one for each position on an axis.
template <class T>
struct ByChannel {
  std::vector<T> values;

  bool isUniform() const { return values.size() == 1; }
  T operator[](size_t channel) const { return values[isUniform() ? 0 : channel]; }
};

/// An integer `q` stands for `(q - zeroPoint) * scale`.
struct Quantization {
  /// From a scale and a zero point with any strides, which checkQuantization() has passed.
  static Quantization of(const Tensor& scale, const Tensor& zeroPoint, size_t axis = 0);
  /// From operand `first` and the one after it. `axis` is as written, for data of `rank`.
  static Quantization of(const Call& call, size_t first, int64_t axis = 0, size_t rank = 0);

  ByChannel<float> scales;
  ByChannel<int32_t> zeroPoints;
  /// Matters only if one of them is not uniform.
  size_t axis = 0;
};

/// For shape rules: a scale and a zero point each have one value, or one for each position on `axis` of `data`.
void checkQuantization(const Type& scale, const Type& zeroPoint, const Shape& data = {}, int64_t axis = 0);
/// The same for operand `first` and the one after it.
void checkQuantization(const Call& call, size_t first, const Shape& data = {}, int64_t axis = 0);

/// From one quantisation to another, which is uniform.
struct Requantization {
  enum class Arithmetic : uint8_t { Int64, Float32, Float64 };

  Requantization(Quantization from, const Quantization& to, DType result);
  /// Of a call of qnn.requantize whose scales and zero points are known. The data's value is not read.
  static Requantization of(const Call& call);

  /// In Int64 arithmetic: subtracts the input's zero point, multiplies and adds the output's, wrapping in 32 bits.
  int32_t unclamped(int32_t value, size_t channel) const {
    const auto centered = static_cast<int32_t>(int64_t{value} - input.zeroPoints[channel]);
    const int32_t scaled = perTensor && rounding == TieRounding::Upward
                               ? fixedPointMultiply(centered, factors[0])
                               : multiply(centered, factors[channel], rounding);
    return static_cast<int32_t>(int64_t{scaled} + outputZeroPoint);
  }

  Quantization input;
  /// The input's scales over the output's, exactly and in fixed point.
  ByChannel<double> ratios;
  ByChannel<FixedPoint> factors;
  /// Whether the input's scale is a single one, for which TVM takes a short cut.
  bool perTensor;
  int32_t outputZeroPoint;
  /// The result is clamped to its range.
  DType dtype;
  TieRounding rounding = TieRounding::Upward;
  Arithmetic arithmetic = Arithmetic::Int64;
};

/// The plain kernels, for any strides.
Tensor requantize(const Tensor& data, const Requantization& how);
Tensor quantize(const Tensor& data, const Quantization& to, DType dtype);
/// The result is float32.
Tensor dequantize(const Tensor& data, const Quantization& from);

/// `data - zeroPoints` in a signed dtype twice as wide, up to int32.
Tensor subtractZeroPoints(const Tensor& data, const ByChannel<int32_t>& zeroPoints, size_t axis);

/// Integers as a tensor, clamped to the range of its dtype.
Tensor saturatedTensor(DType dtype, const Shape& shape, std::vector<int64_t> values);

ByChannel<int32_t> zeroPointsOf(const Tensor& tensor);

}  // namespace relayscope
