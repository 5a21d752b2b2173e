// The ways to convolve. Each takes a dense, channels-last image of words, and writes a channels-last result.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "core/backend/simd/arithmetic.h"
#include "core/backend/simd/packing.h"
#include "core/backend/simd/producer.h"
#include "core/ops/network/convolution.h"

namespace relayscope::simd {

/// Gives a packed form of the weights, making it with `pack` from (O, spatial..., C / groups) words if there is none
/// yet.
using WeightSource =
    std::function<std::shared_ptr<const Packed>(Packing kind, const std::function<Packed(const Tensor&)>& pack)>;

class ConvolutionMethod {
 public:
  virtual ~ConvolutionMethod() = default;

  /// The image is (N, spatial..., words), with any strides. Returns the kernel's name, or nothing if it cannot take
  /// these values, in which case it has written nothing.
  virtual std::string_view run(const Tensor& image, const WeightSource& weights, const Destination& destination) = 0;
};

/// The geometry's input channels count words. Each gives null for a convolution that does not suit it.
std::unique_ptr<ConvolutionMethod> makeDirect(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic);
std::unique_ptr<ConvolutionMethod> makeDepthwise(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic);
std::unique_ptr<ConvolutionMethod> makeTransposed(const ConvolutionGeometry& geometry);
std::unique_ptr<ConvolutionMethod> makeWinograd(const ConvolutionGeometry& geometry);

/// Padding is multiplied as zeros, which must not meet an infinite or NaN weight.
bool canMultiplyPadding(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic, const Packed& weights);

}  // namespace relayscope::simd
