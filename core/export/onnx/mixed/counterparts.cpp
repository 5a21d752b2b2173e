#include "core/export/onnx/mixed/counterparts.h"

#include <algorithm>

#include "core/export/onnx/mixed/quantizing_rules.h"

namespace relayscope::to_onnx {
namespace {

const std::string* lookUp(const NameMap& names, const std::string& name) {
  const auto found = names.find(name);
  return found == names.end() ? nullptr : &found->second;
}

bool isReal(const Use& use) { return use.isFloat32() || isHalfPrecision(use); }

}  // namespace

bool isEightBit(const Use& use) { return use.has(DType::Int8) || use.has(DType::UInt8); }

bool isHalfPrecision(const Use& use) { return use.has(DType::Float16) || use.has(DType::BFloat16); }

Counterparts::Counterparts(const Graph& ourGraph, const Flow& ours, const Graph& theirGraph, const Flow& theirs)
    : ours_(ours), theirs_(theirs) {
  NameMap firstOutputs;
  for (const Node& node : theirGraph.nodes) {
    if (node.outputs.empty()) continue;
    if (isConversion(node)) origins_[node.outputs[0]] = renamed(origins_, node.inputs[0]);
    if (!node.name.empty()) firstOutputs[node.name] = node.outputs[0];
  }
  const auto pairPorts = [&](const std::vector<Port>& left, const std::vector<Port>& right) {
    for (size_t i = 0; i < left.size(); ++i) {
      const bool isNamed = std::ranges::find(right, left[i].name, &Port::name) != right.end();
      if (isNamed || left.size() == right.size()) pair(left[i].name, isNamed ? left[i].name : right[i].name);
    }
  };
  pairPorts(ourGraph.inputs, theirGraph.inputs);
  for (const Node& node : ourGraph.nodes) {
    pairByName(node, firstOutputs);
    passOverFolded(node);
    passOverFused(node);
  }
  pairPorts(ourGraph.outputs, theirGraph.outputs);
}

void Counterparts::pair(const std::string& ours, const std::string& theirs) {
  const std::string origin = renamed(origins_, theirs);
  const Use& left = ours_[ours];
  const Use& right = theirs_[origin];
  if (!left.type.isTensor() || !right.type.isTensor() || left.constant || right.constant) return;
  const bool fits =
      left.type.dtype() == right.type.dtype() || (left.isFloat32() && (isReal(right) || isEightBit(right)));
  if (!fits || !shapesAgree(left.type.shape(), right.type.shape())) return;
  if (const std::string* earlier = lookUp(owners_, origin)) {
    // Where a converter has folded a layer into the one before, the value is the later layer's.
    if (*earlier != ours && ours_[*earlier].maker == nullptr) return;
    counterparts_.erase(*earlier);
  }
  if (const std::string* former = find(ours)) owners_.erase(*former);
  counterparts_[ours] = origin;
  owners_[origin] = ours;
}

void Counterparts::pairByName(const Node& node, const NameMap& firstOutputs) {
  for (const std::string& output : node.outputs) {
    for (const char* suffix : {"", "_quantized"}) {
      if (find(output) == nullptr) pair(output, output + suffix);
    }
  }
  if (node.outputs.empty() || node.name.empty() || find(node.outputs[0]) != nullptr) return;
  // onnxruntime's dynamic quantiser gives a node's name to the first of several steps, but adds to it.
  const std::string* output = lookUp(firstOutputs, node.name);
  if (output != nullptr && theirs_[*output].maker->op == node.op) pair(node.outputs[0], *output);
}

void Counterparts::passOverFolded(const Node& node) {
  if (!isOneOf(&node, "BatchNormalization Clip Relu") || find(node.outputs[0]) != nullptr) return;
  const Use& data = ours_[node.inputs[0]];
  const std::string* origin = find(node.inputs[0]);
  if (origin == nullptr || data.readers.size() != 1 || data.isOutput || isRead(*origin, node.op)) return;
  // Only a quantiser's range can stand in for a clamp.
  if (node.op == "BatchNormalization" || isEightBit(theirs_[*origin]) || isRead(*origin, "QuantizeLinear")) {
    pair(node.outputs[0], *origin);
  }
}

void Counterparts::passOverFused(const Node& node) {
  if (!isOneOf(&node, "Clip Relu")) return;
  const std::string* data = find(node.inputs[0]);
  const std::string* result = find(node.outputs[0]);
  if (data == nullptr || result == nullptr || !isRead(*result, "QuantizeLinear")) return;
  const Use& use = theirs_[*data];
  if (use.maker == nullptr || !isReduced(*use.maker) || use.isOutput) return;
  if (use.readers.size() != 1 || use.readers[0] != theirs_[*result].maker) return;
  owners_.erase(*data);
  counterparts_.erase(node.inputs[0]);
}

bool Counterparts::isRead(const std::string& origin, std::string_view op) const {
  return std::ranges::any_of(formsOf(origin), [&](const std::string& form) {
    return std::ranges::any_of(theirs_[form].readers, [&](const Node* reader) { return reader->op == op; });
  });
}

const std::string* Counterparts::find(const std::string& ours) const { return lookUp(counterparts_, ours); }

const std::string* Counterparts::ownerOf(const std::string& theirs) const {
  return lookUp(owners_, renamed(origins_, theirs));
}

Names Counterparts::formsOf(const std::string& origin) const {
  Names forms = {origin};
  for (size_t i = 0; i < forms.size(); ++i) {
    for (const Node* reader : theirs_[forms[i]].readers) {
      if (isConversion(*reader) && reader->inputs[0] == forms[i]) forms.push_back(reader->outputs[0]);
    }
  }
  return forms;
}

bool Counterparts::isConversion(const Node& node) const {
  if (!isOneOf(&node, "Cast DequantizeLinear QuantizeLinear") || theirs_[node.inputs[0]].constant) return false;
  // The float32 model may have such nodes of its own.
  const Node* own = ours_[node.outputs[0]].maker;
  if (own != nullptr && own->op == node.op && own->name == node.name) return false;
  return node.op != "Cast" || (isReal(theirs_[node.inputs[0]]) && isReal(theirs_[node.outputs[0]]));
}

bool Counterparts::isReduced(const Node& node) const {
  if (readsShape(node) || node.inputs.empty() || node.outputs.empty()) return false;
  // What is narrow in the float32 model too, such as an image of bytes, is no sign.
  const auto isNarrow = [&](const std::string& tensor) {
    const Use& use = theirs_[tensor];
    return (isEightBit(use) || isHalfPrecision(use)) && !ours_[tensor].has(use.type.dtype());
  };
  if (std::ranges::any_of(node.inputs, isNarrow) || std::ranges::any_of(node.outputs, isNarrow)) return true;
  const auto isWidened = [&](const std::string& tensor, std::string_view op) {
    const Node* maker = theirs_[tensor].maker;
    return isOneOf(maker, op) && isNarrow(maker->inputs[0]);
  };
  for (const std::string& input : node.inputs) {
    if (isWidened(input, "Cast DequantizeLinear") && theirs_[theirs_[input].maker->inputs[0]].constant) return true;
  }
  // onnxruntime leaves a weight in float32 only if it was told to leave the layer.
  const Quantizing quantizing = quantizingOf(node, theirs_);
  if (quantizing == Quantizing::Weighted && node.inputs.size() > 1)
    return isWidened(node.inputs[1], "DequantizeLinear");
  const auto isDequantized = [&](const std::string& input) { return isWidened(input, "DequantizeLinear"); };
  return quantizing != Quantizing::Never && std::ranges::any_of(node.inputs, isDequantized);
}

Node scalingOf(const std::string& integers, const Flow& flow) {
  Names tensors = {integers};
  for (size_t i = 0; i < tensors.size(); ++i) {
    for (const Node* reader : flow[tensors[i]].readers) {
      // Wherever an operator takes a scale and a zero point, they follow their tensor.
      const auto data = std::ranges::find(reader->inputs, tensors[i]);
      const auto following = reader->inputs.end() - data - 1;
      if (following > 0 && flow[data[1]].isFloat32() && reader->op != "Resize") {
        Node scaling;
        scaling.inputs.assign(data, data + std::min<ptrdiff_t>(following, 2) + 1);
        if (reader->op == "DequantizeLinear") scaling.attributes = reader->attributes;
        return scaling;
      }
      if (isEightBit(flow[reader->outputs[0]]) && !holds(tensors, reader->outputs[0])) {
        tensors.push_back(reader->outputs[0]);
      }
    }
  }
  return {};
}

}  // namespace relayscope::to_onnx
