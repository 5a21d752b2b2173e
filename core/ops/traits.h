// The combinations of traits that operators declare.
#pragma once

#include "core/ir/traits.h"

namespace relayscope::traits {

constexpr Traits elementwise(Family family, Computation computation) {
  return {family, computation, AxisRule::Elementwise, CostRule::PerResult, QuantizationRule::None};
}
constexpr Traits arithmetic(Computation computation) { return elementwise(Family::Arithmetic, computation); }
constexpr Traits activation(Computation computation) { return elementwise(Family::Activation, computation); }

constexpr Traits movement(Computation computation, AxisRule axes) {
  return {Family::Movement, computation, axes, CostRule::Free, QuantizationRule::Keeps};
}

/// A maximum, a minimum and a mean of quantised values have their scale.
constexpr Traits reduction(Computation computation) {
  const bool keepsScale =
      computation == Computation::Maximum || computation == Computation::Minimum || computation == Computation::Mean;
  return {Family::Reduction, computation, AxisRule::Reduced, CostRule::PerOperand,
          keepsScale ? QuantizationRule::Keeps : QuantizationRule::None};
}

constexpr Traits scan(Computation computation) {
  return {Family::Scan, computation, AxisRule::Kept, CostRule::PerResult, QuantizationRule::None};
}

constexpr Traits pooling(Computation computation, CostRule cost = CostRule::PerWindow) {
  return {Family::Pooling, computation, AxisRule::Spatial, cost, QuantizationRule::Keeps};
}

constexpr Traits convolution(CostRule cost) {
  return {Family::Convolution, Computation::SumOfProducts, AxisRule::Convolved, cost, QuantizationRule::None};
}

constexpr Traits softmax(Computation computation) {
  return {Family::Softmax, computation, AxisRule::Kept, CostRule::Softmax, QuantizationRule::None};
}

constexpr Traits quantization(QuantizationRule rule, AxisRule axes = AxisRule::PerChannel) {
  return {Family::Quantization, Computation::Rescale, axes, CostRule::PerResult, rule};
}

/// Says nothing of the axes, the cost or the scale, so analyses assume nothing.
constexpr Traits opaque(Family family, Computation computation = Computation::Other) {
  return {family, computation, AxisRule::Other, CostRule::Unknown, QuantizationRule::None};
}

inline constexpr Traits kComparison = elementwise(Family::Logic, Computation::Compare);
inline constexpr Traits kLogic = elementwise(Family::Logic, Computation::Other);
inline constexpr Traits kClamp = activation(Computation::Clamp).with(QuantizationRule::Keeps);

inline constexpr Traits kIdentity = movement(Computation::Copy, AxisRule::Elementwise).with(Family::Identity);
inline constexpr Traits kCast = elementwise(Family::Identity, Computation::Cast).with(QuantizationRule::Keeps);
inline constexpr Traits kReshape = movement(Computation::Copy, AxisRule::Reshaped);
inline constexpr Traits kBroadcast = movement(Computation::Copy, AxisRule::Elementwise);
inline constexpr Traits kMoveAlongAxes = movement(Computation::Copy, AxisRule::Kept);
inline constexpr Traits kRearrange = movement(Computation::Copy, AxisRule::Other);
inline constexpr Traits kSlice = movement(Computation::Pick, AxisRule::Kept);
inline constexpr Traits kPad = movement(Computation::Pad, AxisRule::Kept);
inline constexpr Traits kJoin = movement(Computation::Join, AxisRule::Kept).with(QuantizationRule::None);
inline constexpr Traits kSelect = movement(Computation::Select, AxisRule::Kept).with(QuantizationRule::None);

inline constexpr Traits kGather = movement(Computation::Pick, AxisRule::Other).with(Family::Indexing);
inline constexpr Traits kScatter = opaque(Family::Indexing, Computation::Scatter).with(AxisRule::Kept);
inline constexpr Traits kIndices = opaque(Family::Indexing);
inline constexpr Traits kFill = opaque(Family::Creation, Computation::Fill).with(CostRule::Free);
inline constexpr Traits kFromTypes = opaque(Family::Creation).with(CostRule::Free);
inline constexpr Traits kSort = opaque(Family::Sorting, Computation::Order).with(AxisRule::Kept);

inline constexpr Traits kProduct =
    opaque(Family::Product, Computation::SumOfProducts).with(AxisRule::Contracted).with(CostRule::Product);
inline constexpr Traits kStandardize =
    opaque(Family::Normalization, Computation::Standardize).with(AxisRule::Kept).with(CostRule::OwnStatistics);
inline constexpr Traits kDivideByNorm = opaque(Family::Normalization, Computation::DivideByNorm).with(AxisRule::Kept);
inline constexpr Traits kResample = {Family::Resampling, Computation::Interpolate, AxisRule::Spatial,
                                     CostRule::PerResult, QuantizationRule::Keeps};

inline constexpr Traits kRandom = opaque(Family::Random);
inline constexpr Traits kDetection = opaque(Family::Detection);
inline constexpr Traits kSequence = opaque(Family::Sequence);
inline constexpr Traits kOther = opaque(Family::Other);

}  // namespace relayscope::traits
