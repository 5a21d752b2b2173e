// Which tensor of a converted model holds which tensor of the float32 model that it was made from.
//
// In `y = Conv(x); q = QuantizeLinear(y); r = DequantizeLinear(q)`, all three tensors hold one value. `y` is its
// origin, and all three are its forms. Converters keep a tensor's name on one of them, perhaps with a suffix.
#pragma once

#include "core/export/onnx/mixed/flow.h"

namespace relayscope::to_onnx {

class Counterparts {
 public:
  /// All four must outlive it.
  Counterparts(const Graph& ourGraph, const Flow& ours, const Graph& theirGraph, const Flow& theirs);

  /// The origin in the converted model of a tensor of the float32 model, or null if it has none.
  const std::string* find(const std::string& ours) const;
  /// The other way, from any form.
  const std::string* ownerOf(const std::string& theirs) const;
  /// The origin comes first.
  Names formsOf(const std::string& origin) const;
  /// Whether a node of the converted model makes one form from another.
  bool isConversion(const Node& node) const;
  /// Whether a node of the converted model, which is no conversion, works in a lower precision.
  bool isReduced(const Node& node) const;

 private:
  void pair(const std::string& ours, const std::string& theirs);
  void pairByName(const Node& node, const NameMap& firstOutputs);
  void passOverFolded(const Node& node);
  /// An engine computes a layer and the clamp after it as one, if only the clamp's result is quantised.
  void passOverFused(const Node& node);
  bool isRead(const std::string& origin, std::string_view op) const;

  const Flow& ours_;
  const Flow& theirs_;
  NameMap origins_;
  NameMap counterparts_;
  NameMap owners_;
};

bool isEightBit(const Use& use);
bool isHalfPrecision(const Use& use);

/// A QuantizeLinear or DequantizeLinear whose operands after the first are the scale and zero point of a tensor of
/// integers. It has none if they cannot be told.
Node scalingOf(const std::string& integers, const Flow& flow);

}  // namespace relayscope::to_onnx
