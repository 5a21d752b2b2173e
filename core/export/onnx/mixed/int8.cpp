// Decides which layers and tensors are quantised, by the rules of onnxruntime's `quantize_static`.
//
// A tensor is quantised, for all its readers, if any converted layer asks for that.
#include <algorithm>
#include <cmath>

#include "core/export/onnx/mixed/mixer.h"
#include "core/export/onnx/mixed/qdq.h"
#include "core/export/onnx/mixed/quantizing_rules.h"
#include "core/export/onnx/mixed/scales.h"

namespace relayscope::to_onnx {
namespace {

/// Transformers mask with -10,000 or less. On a scale that reaches so far, every score would be 0.
bool isMask(Range range) { return range.low <= -1e4 && range.high < -range.low / 100; }

bool isFinite(Range range) { return std::isfinite(range.low) && std::isfinite(range.high) && range.low <= range.high; }

/// Relay's `nn.dense` often reads a transposed weight, which would be stored in float32 and have one scale.
File withTransposedWeights(File source) {
  File file = withoutDefaults(std::move(source));
  Graph& graph = file.graph;
  std::unordered_map<std::string, Tensor> weights;
  for (const Initializer& initializer : graph.initializers) weights[initializer.name] = initializer.value;
  std::erase_if(graph.nodes, [&](const Node& node) {
    if (isOneOf(&node, "Constant") && node.attribute("value") != nullptr) {
      weights[node.outputs[0]] = node.attribute("value")->tensors[0].value;
    }
    if (!isOneOf(&node, "Transpose")) return false;
    const Tensor weight = weights[node.inputs[0]];
    if (!weight || weight.dtype() != DType::Float32 || weight.rank() < 2) return false;
    const Attribute* order = node.attribute("perm");
    if (order == nullptr && weight.rank() > 2) return false;
    const Tensor value =
        weight.loaded().transposed(order != nullptr ? order->ints : std::vector<int64_t>{1, 0}).rowMajor();
    graph.initializers.push_back({.name = node.outputs[0], .value = value});
    weights[node.outputs[0]] = value;
    return true;
  });
  return file;
}

class Int8Mixer final : public Mixer {
 public:
  Int8Mixer(File source, Ranges ranges, Form form);

  File mix(const NameSet& keep) override;
  Names excluded(const NameSet& keep) const override;

 private:
  void addRangesOfConstants();
  void findObstacles();
  /// Why the node stays in float32, or null.
  const char* obstacle(const Node& node, const NameSet& masked) const;
  void findUnits();
  Plan plan(const NameSet& keep) const;
  /// Tells whether the node asks for anything.
  bool addRequests(const Node& node, NameMap& sources) const;

  /// uint8 for weights too, since onnxruntime's products of uint8 and int8 overflow on many x86 processors.
  const DType storage_;
  Ranges ranges_;
  std::unordered_set<const void*> fixed_;
  QuantizedWeights weights_;
};

Int8Mixer::Int8Mixer(File source, Ranges ranges, Form form)
    : Mixer(withTransposedWeights(std::move(source)), DType::Int8),
      storage_(form == Form::Native ? DType::Int8 : DType::UInt8),
      ranges_(std::move(ranges)) {
  addRangesOfConstants();
  findObstacles();
  findUnits();
}

void Int8Mixer::addRangesOfConstants() {
  for (const Node& node : source_.graph.nodes) {
    for (const std::string& input : node.inputs) {
      const Use& use = flow_[input];
      if (use.constant && use.isFloat32() && &node == use.readers[0]) ranges_[input] = rangeOf(use.constant);
    }
  }
}

void Int8Mixer::findObstacles() {
  // A mask is followed from its constant, since the inputs that were measured may have masked nothing.
  NameSet masked;
  for (const auto& entry : ranges_) {
    if (isMask(entry.second)) masked.insert(entry.first);
  }
  for (const Node& node : source_.graph.nodes) {
    const bool passesOn = onlyMoves(&node) || isOneOf(&node, "Add Cast Concat Expand Identity Mul Sub Where");
    if (passesOn && std::ranges::any_of(node.inputs, [&](const std::string& name) { return masked.contains(name); }) &&
        flow_[node.outputs[0]].isFloat32()) {
      masked.insert(node.outputs[0]);
    }
    if (quantizingOf(node, flow_) == Quantizing::Never || !flow_.touchesFloat32(node)) continue;
    if (const char* reason = obstacle(node, masked)) {
      fixed_.insert(&node);
      addFixed(node, reason);
    }
  }
}

const char* Int8Mixer::obstacle(const Node& node, const NameSet& masked) const {
  if (flow_.isExact(node)) return "it works out shapes or indices";
  const Quantizing quantizing = quantizingOf(node, flow_);
  const bool isLookup = quantizing == Quantizing::Lookup && flow_[node.inputs[0]].constant;
  // Such a node asks only for a scale that another node has asked for.
  if (quantizing == Quantizing::Follows || (quantizing == Quantizing::Lookup && !isLookup)) return nullptr;
  if (node.layer.empty()) return "it belongs to no layer";
  Names tensors = quantizing == Quantizing::Weighted ? node.inputs : quantizedOperandsOf(node, flow_);
  tensors.insert(tensors.end(), node.outputs.begin(), node.outputs.end());
  for (const std::string& tensor : tensors) {
    const Use& use = flow_[tensor];
    if (!use.isFloat32() || !use.isUsed()) continue;
    if (isOneOf(use.maker, "DequantizeLinear")) return "it reads a tensor that is quantised already";
    if (masked.contains(tensor) && quantizing != Quantizing::Weighted && quantizing != Quantizing::Clamp) {
      return "it applies a mask, whose range would leave no steps for the other values";
    }
    if (!ranges_.contains(tensor) || !isFinite(ranges_.at(tensor))) return "one of its tensors has no finite range";
  }
  return nullptr;
}

void Int8Mixer::findUnits() {
  const Plan all = plan({});
  // A node whose result only a clamp reads is quantised as one with it.
  const auto clampAfter = [&](const Node& node) -> const Node* {
    const Use& use = flow_[node.outputs[0]];
    const bool isFused = use.readers.size() == 1 && all.converted.contains(use.readers[0]) &&
                         quantizingOf(*use.readers[0], flow_) == Quantizing::Clamp &&
                         !all.sources.contains(node.outputs[0]);
    return isFused ? use.readers[0] : nullptr;
  };
  std::unordered_set<const void*> taken;
  for (const Node& node : source_.graph.nodes) {
    if (!all.converted.contains(&node) || taken.contains(&node) || node.layer.empty()) continue;
    std::vector<const Node*> nodes = {&node};
    while (const Node* clamp = clampAfter(*nodes.back())) {
      nodes.push_back(clamp);
      taken.insert(clamp);
    }
    // Moving quantised values rounds nothing.
    const bool isGather = quantizingOf(node, flow_) == Quantizing::Lookup && !flow_[node.inputs[0]].constant;
    if (nodes.size() > 1 || (!onlyMoves(&node) && !isGather)) addUnit(nodes, flow_);
  }
}

Plan Int8Mixer::plan(const NameSet& keep) const {
  Plan plan;
  for (const Node& node : source_.graph.nodes) {
    if (!fixed_.contains(&node) && !keep.contains(node.layer) && addRequests(node, plan.sources)) {
      plan.converted.insert(&node);
    }
  }
  return plan;
}

bool Int8Mixer::addRequests(const Node& node, NameMap& sources) const {
  const Quantizing quantizing = quantizingOf(node, flow_);
  if (quantizing == Quantizing::Never) return false;
  const Names data = quantizedOperandsOf(node, flow_);
  if (data.empty()) return false;
  const Use& first = flow_[data[0]];
  const bool asks = quantizing == Quantizing::All || quantizing == Quantizing::Weighted ||
                    quantizing == Quantizing::Shares || (quantizing == Quantizing::Lookup && first.constant);
  for (const std::string& tensor : data) {
    if (!asks && !sources.contains(tensor)) return false;
    // A constant is quantised for this reader alone.
    if (!flow_[tensor].constant) sources.emplace(tensor, tensor);
  }
  const bool shares =
      quantizing == Quantizing::Follows || quantizing == Quantizing::Lookup || quantizing == Quantizing::Shares;
  const std::string source = renamed(sources, data[0]);
  for (const std::string& output : node.outputs) {
    const Use& use = flow_[output];
    if (use.isFloat32() && use.isUsed()) sources[output] = shares ? source : output;
  }
  if (quantizing == Quantizing::Clamp && first.readers.size() == 1 && !first.isOutput) sources.erase(data[0]);
  return true;
}

Names Int8Mixer::excluded(const NameSet& keep) const {
  Names names;
  for (const Node& node : source_.graph.nodes) {
    if (!node.name.empty() && (fixed_.contains(&node) || keep.contains(node.layer))) names.push_back(node.name);
  }
  return names;
}

File Int8Mixer::mix(const NameSet& keep) {
  File file = source_;
  writeQdq({source_.graph, flow_, ranges_, storage_, weights_}, plan(keep), file);
  if (storage_ == DType::UInt8) {
    NameSet layers = keep;
    for (const FixedLayer& fixed : fixedLayers()) layers.insert(fixed.layer);
    shieldFloatWeights(file, layers);
  }
  return file;
}

}  // namespace

std::unique_ptr<Mixer> int8Mixer(File source, Ranges ranges, Form form) {
  return std::make_unique<Int8Mixer>(std::move(source), std::move(ranges), form);
}

}  // namespace relayscope::to_onnx
