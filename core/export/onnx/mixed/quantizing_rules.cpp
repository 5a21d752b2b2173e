#include "core/export/onnx/mixed/quantizing_rules.h"

#include <algorithm>

#include "core/base/elements.h"

namespace relayscope::to_onnx {
namespace {

struct Rule {
  Quantizing quantizing;
  std::string_view ops;
};

constexpr Rule kRules[] = {
    {Quantizing::All,
     "Add ArgMax Concat CumSum EmbedLayerNormalization GlobalAveragePool LeakyRelu Mul Pad Sigmoid Softmax"},
    {Quantizing::Weighted,
     "BatchNormalization Conv ConvTranspose Gemm InstanceNormalization LayerNormalization MatMul"},
    {Quantizing::Clamp, "Clip Relu"},
    {Quantizing::Follows, "AveragePool Resize"},
    {Quantizing::Lookup, "Gather GatherElements"},
    {Quantizing::Shares, "Split"},
    {Quantizing::Choice, "Where"},
};

/// Whether a Pad adds no value outside its data's range, which always holds 0.
bool padsWithinRange(const Node& node, const Flow& flow) {
  const Attribute* mode = node.attribute("mode");
  if (mode != nullptr && mode->strings != Names{"constant"}) return true;
  if (node.inputs.size() < 3 || node.inputs[2].empty()) return true;
  const Tensor& value = flow[node.inputs[2]].constant;
  return value && value.size() == 1 && elementAt<double>(value, 0) == 0;
}

}  // namespace

Quantizing quantizingOf(const Node& node, const Flow& flow) {
  if (node.inputs.empty() || node.outputs.empty()) return Quantizing::Never;
  if (onlyMoves(&node)) return Quantizing::Follows;
  if (node.op == "Pad" && padsWithinRange(node, flow)) return Quantizing::Shares;
  for (const Rule& rule : kRules) {
    if (isOneOf(&node, rule.ops)) return rule.quantizing;
  }
  return Quantizing::Never;
}

std::optional<size_t> channelAxisOf(const Node& node, const Tensor& weight) {
  if (weight.rank() < 2 || weight.size() == 0) return std::nullopt;
  if (node.op == "Conv") return 0;
  if (node.op == "Gemm") {
    const Attribute* transposes = node.attribute("transB");
    return transposes != nullptr && transposes->ints[0] != 0 ? 0 : 1;
  }
  if (node.op == "ConvTranspose" || (node.op == "MatMul" && weight.rank() == 2)) return 1;
  return std::nullopt;
}

Names quantizedOperandsOf(const Node& node, const Flow& flow) {
  const Quantizing quantizing = quantizingOf(node, flow);
  size_t count = quantizing == Quantizing::Weighted ? 2 : 1;
  if (quantizing == Quantizing::Choice || (quantizing == Quantizing::All && node.op != "Pad")) count = SIZE_MAX;
  Names data;
  for (size_t i = 0; i < std::min(count, node.inputs.size()); ++i) {
    if (flow[node.inputs[i]].isFloat32()) data.push_back(node.inputs[i]);
  }
  return data;
}

}  // namespace relayscope::to_onnx
