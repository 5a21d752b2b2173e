// The ways to convolve. Each takes a channels-last image of floats or of int16s, and writes a channels-last result.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "core/backend/simd/arithmetic.h"
#include "core/backend/simd/levels.h"
#include "core/backend/simd/packing.h"
#include "core/backend/simd/producer.h"
#include "core/ops/network/convolution.h"

namespace relayscope::simd {

/// Gives a packed form of the weights. If there is none yet, `pack` makes it from (O, spatial..., C / groups) filters
/// of the image's dtype, which are row-major if they are int16s. `variant` tells forms of one kind apart.
using WeightSource = std::function<std::shared_ptr<const Packed>(Packing kind, size_t variant,
                                                                 const std::function<Packed(const Tensor&)>& pack)>;

struct ConvolutionOperands {
  /// (N, spatial..., C), with any strides.
  Tensor image;
  WeightSource weights;
  /// The weights as row-major (O, C / groups, spatial...) floats, if that is how they lie in memory. Else null.
  const float* storedFilters = nullptr;
  /// Whether int16s of either operand may be beyond kLargestLevel.
  bool hasLargeLevels = false;
  Steps steps{};
};

class ConvolutionMethod {
 public:
  virtual ~ConvolutionMethod() = default;

  /// Returns the kernel's name, or nothing if it cannot take these values, in which case it has written nothing.
  virtual std::string_view run(const ConvolutionOperands& operands, const Destination& destination) = 0;
};

/// Each gives null for a convolution that does not suit it.
std::unique_ptr<ConvolutionMethod> makeDirect(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic);
std::unique_ptr<ConvolutionMethod> makeDepthwise(const ConvolutionGeometry& geometry);
std::unique_ptr<ConvolutionMethod> makeTransposed(const ConvolutionGeometry& geometry);
/// For floats: 3x3 windows, and windows along one axis.
std::unique_ptr<ConvolutionMethod> makeSquareWinograd(const ConvolutionGeometry& geometry);
std::unique_ptr<ConvolutionMethod> makeLineWinograd(const ConvolutionGeometry& geometry);
/// For 3x3 windows, in tiles whose `side` is 2 or 4.
std::unique_ptr<ConvolutionMethod> makeIntegerWinograd(const ConvolutionGeometry& geometry, size_t side);

/// Not if a weight is infinite or NaN, since the padding's zeros then make NaNs.
bool canIgnorePadding(const Window& window, const Packed& floatWeights);

inline bool isPadded(const WindowAxis& axis) { return axis.before > 0 || axis.after > 0; }
inline bool isPointwise(const WindowAxis& axis) {
  return axis.size == 1 && axis.stride == 1 && axis.before == 0 && axis.after == 0;
}

}  // namespace relayscope::simd
