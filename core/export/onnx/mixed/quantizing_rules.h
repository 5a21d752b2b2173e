// Which tensors onnxruntime's `quantize_static` quantises for each of ONNX's operators.
#pragma once

#include <optional>

#include "core/export/onnx/mixed/flow.h"

namespace relayscope::to_onnx {

enum class Quantizing : uint8_t {
  /// It stays in float32, on whatever its neighbours give it.
  Never,
  /// Its operands and results, each with a scale of its own.
  All,
  /// The same, where the second operand is a weight and the third a bias.
  Weighted,
  /// If its data is quantised, its result is, and takes the data's place if nothing else reads that.
  Clamp,
  /// If its data is quantised, its result has the same scale.
  Follows,
  /// The same, and data that is a constant is quantised.
  Lookup,
  /// Its data is quantised, and its results have the same scale.
  Shares,
  /// If both choices are quantised, its result is.
  Choice,
};

Quantizing quantizingOf(const Node& node, const Flow& flow);

/// The float32 operands that a converted node reads in 8 bits.
Names quantizedOperandsOf(const Node& node, const Flow& flow);

/// The axis of a weight along which the result's channels lie, if it can have a scale for each.
std::optional<size_t> channelAxisOf(const Node& node, const Tensor& weight);

}  // namespace relayscope::to_onnx
