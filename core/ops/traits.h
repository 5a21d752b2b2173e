// The combinations of traits that operators declare.
#pragma once

#include "core/ir/operator.h"

namespace relayscope {

/// Traits, with the fusion pattern and the way of reading operands that usually go with them.
struct DeclaredTraits {
  template <class Trait>
  constexpr DeclaredTraits with(Trait other) const {
    return {traits.with(other), fusion, reads};
  }
  constexpr DeclaredTraits with(Fusion other) const { return {traits, other, reads}; }
  constexpr DeclaredTraits with(Reads other) const { return {traits, fusion, other}; }

  Traits traits;
  Fusion fusion;
  Reads reads = Reads::Elements;
};

namespace traits {

/// Says nothing of the axes, the cost or the scale, so analyses assume nothing.
constexpr DeclaredTraits opaque(Family family, Computation computation = Computation::Other) {
  return {{family, computation, AxisRule::Other, CostRule::Unknown, QuantizationRule::None}, Fusion::Opaque};
}

constexpr DeclaredTraits elementwise(Family family, Computation computation) {
  return {{family, computation, AxisRule::Elementwise, CostRule::PerResult, QuantizationRule::None},
          Fusion::Elementwise};
}
constexpr DeclaredTraits arithmetic(Computation computation) { return elementwise(Family::Arithmetic, computation); }
constexpr DeclaredTraits activation(Computation computation) { return elementwise(Family::Activation, computation); }

constexpr DeclaredTraits movement(Computation computation, AxisRule axes) {
  return {
      {Family::Movement, computation, axes, CostRule::Free, QuantizationRule::Keeps}, Fusion::Injective, Reads::Views};
}

/// A maximum, a minimum and a mean of quantised values have their scale.
constexpr DeclaredTraits reduction(Computation computation) {
  const bool keepsScale =
      computation == Computation::Maximum || computation == Computation::Minimum || computation == Computation::Mean;
  const QuantizationRule rule = keepsScale ? QuantizationRule::Keeps : QuantizationRule::None;
  return {{Family::Reduction, computation, AxisRule::Reduced, CostRule::PerOperand, rule}, Fusion::Reduction};
}

constexpr DeclaredTraits scan(Computation computation) {
  return opaque(Family::Scan, computation).with(AxisRule::Kept).with(CostRule::PerResult);
}

constexpr DeclaredTraits pooling(Computation computation, CostRule cost = CostRule::PerWindow) {
  return {{Family::Pooling, computation, AxisRule::Spatial, cost, QuantizationRule::Keeps}, Fusion::OutputFusable};
}

constexpr DeclaredTraits sumOfProducts(Family family, AxisRule axes, CostRule cost) {
  return {{family, Computation::SumOfProducts, axes, cost, QuantizationRule::None}, Fusion::OutputFusable};
}

constexpr DeclaredTraits softmax(Computation computation) {
  return opaque(Family::Softmax, computation).with(AxisRule::Kept).with(CostRule::Softmax).with(Fusion::OutputFusable);
}

constexpr DeclaredTraits quantization(QuantizationRule rule, AxisRule axes = AxisRule::PerChannel) {
  return elementwise(Family::Quantization, Computation::Rescale).with(axes).with(rule);
}

inline constexpr DeclaredTraits kComparison = elementwise(Family::Logic, Computation::Compare);
inline constexpr DeclaredTraits kLogic = elementwise(Family::Logic, Computation::Other);
inline constexpr DeclaredTraits kClamp = activation(Computation::Clamp).with(QuantizationRule::Keeps);

inline constexpr DeclaredTraits kIdentity =
    movement(Computation::Copy, AxisRule::Elementwise).with(Family::Identity).with(Fusion::Opaque);
inline constexpr DeclaredTraits kCast =
    elementwise(Family::Identity, Computation::Cast).with(QuantizationRule::Keeps).with(Reads::Views);
inline constexpr DeclaredTraits kReshape = movement(Computation::Copy, AxisRule::Reshaped);
inline constexpr DeclaredTraits kBroadcast = movement(Computation::Copy, AxisRule::Elementwise).with(Fusion::Broadcast);
inline constexpr DeclaredTraits kMoveAlongAxes = movement(Computation::Copy, AxisRule::Kept);
inline constexpr DeclaredTraits kRearrange = movement(Computation::Copy, AxisRule::Other);
inline constexpr DeclaredTraits kSlice = movement(Computation::Pick, AxisRule::Kept);
inline constexpr DeclaredTraits kPad = movement(Computation::Pad, AxisRule::Kept);
inline constexpr DeclaredTraits kJoin = movement(Computation::Join, AxisRule::Kept).with(QuantizationRule::None);
inline constexpr DeclaredTraits kSelect = elementwise(Family::Movement, Computation::Select);

inline constexpr DeclaredTraits kGather = kSlice.with(Family::Indexing).with(AxisRule::Other).with(Reads::Elements);
inline constexpr DeclaredTraits kScatter = opaque(Family::Indexing, Computation::Scatter).with(AxisRule::Kept);
inline constexpr DeclaredTraits kIndices = opaque(Family::Indexing);
inline constexpr DeclaredTraits kFill =
    opaque(Family::Creation, Computation::Fill).with(CostRule::Free).with(Fusion::Elementwise);
inline constexpr DeclaredTraits kFromTypes = opaque(Family::Creation).with(CostRule::Free).with(Reads::Types);
inline constexpr DeclaredTraits kSort = opaque(Family::Sorting, Computation::Order).with(AxisRule::Kept);

inline constexpr DeclaredTraits kConvolution =
    sumOfProducts(Family::Convolution, AxisRule::Convolved, CostRule::Convolution);
inline constexpr DeclaredTraits kTransposedConvolution = kConvolution.with(CostRule::TransposedConvolution);
inline constexpr DeclaredTraits kProduct = sumOfProducts(Family::Product, AxisRule::Contracted, CostRule::Product);
inline constexpr DeclaredTraits kStandardize =
    opaque(Family::Normalization, Computation::Standardize).with(AxisRule::Kept).with(CostRule::OwnStatistics);
inline constexpr DeclaredTraits kDivideByNorm =
    opaque(Family::Normalization, Computation::DivideByNorm).with(AxisRule::Kept);
inline constexpr DeclaredTraits kResample = {
    {Family::Resampling, Computation::Interpolate, AxisRule::Spatial, CostRule::PerResult, QuantizationRule::Keeps},
    Fusion::Injective};

inline constexpr DeclaredTraits kRandom = opaque(Family::Random);
inline constexpr DeclaredTraits kDetection = opaque(Family::Detection);
inline constexpr DeclaredTraits kSequence = opaque(Family::Sequence);
inline constexpr DeclaredTraits kOther = opaque(Family::Other);

}  // namespace traits
}  // namespace relayscope
