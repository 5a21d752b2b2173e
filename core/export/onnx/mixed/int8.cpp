// Quantises layers in the QDQ form, by the rules of onnxruntime's `quantize_static`.
//
//   c = Conv(x, w, b); y = Relu(c)   becomes, with DQ for DequantizeLinear and Q for QuantizeLinear,
//   c = Conv(DQ(Q(x)), DQ(w_quantized), DQ(b_quantized)); y = DQ(Q(Relu(c)))
//
// A tensor is quantised, for all its readers, if any converted layer asks for that.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/base/message.h"
#include "core/export/onnx/copy.h"
#include "core/export/onnx/mixed/mixer.h"
#include "core/export/onnx/mixed/quantizing_rules.h"
#include "core/export/onnx/mixed/scales.h"

namespace relayscope::to_onnx {
namespace {

/// Transformers mask with -10,000 or less. On a scale that reaches so far, every score would be 0.
bool isMask(Range range) { return range.low <= -1e4 && range.high < -range.low / 100; }

bool isFinite(Range range) { return std::isfinite(range.low) && std::isfinite(range.high) && range.low <= range.high; }

struct Plan {
  /// The quantised tensors, each with the tensor whose range gives its scale.
  NameMap sources;
  std::unordered_set<const void*> converted;
};

struct QuantizedWeight {
  Scales scales;
  Tensor integers;
};

class Int8Mixer final : public Mixer {
 public:
  Int8Mixer(File source, Ranges ranges, Form form);

  File mix(const NameSet& keep) override;
  Names excluded(const NameSet& keep) const override;

 private:
  class Conversion;

  void addRangesOfConstants();
  void findObstacles();
  /// Why the node stays in float32, or null.
  const char* obstacle(const Node& node, const NameSet& masked) const;
  void findUnits();
  /// The float32 operands that a converted node reads in 8 bits.
  Names dataOf(const Node& node) const;
  Plan plan(const NameSet& keep) const;
  /// Tells whether the node asks for anything.
  bool addRequests(const Node& node, NameMap& sources) const;

  /// uint8 for weights too, since onnxruntime's products of uint8 and int8 overflow on many x86 processors.
  const DType storage_;
  Ranges ranges_;
  std::unordered_set<const void*> fixed_;
  /// By the weight's name and all else that its scales depend on.
  std::unordered_map<std::string, QuantizedWeight> weights_;
};

class Int8Mixer::Conversion {
 public:
  Conversion(Int8Mixer& mixer, const NameSet& keep, File& file)
      : mixer_(mixer), flow_(mixer.flow_), plan_(mixer.plan(keep)), file_(file) {}

  void run();

 private:
  Scales scalesOf(const std::string& tensor) const {
    const std::string& source = renamed(plan_.sources, tensor);
    const Node* maker = flow_[source].maker;
    const bool isProbability = isOneOf(maker, "Softmax") && plan_.converted.contains(maker);
    return scalesFor(isProbability ? Range{0, 1} : mixer_.ranges_.at(source), mixer_.storage_);
  }
  /// Gives the inputs of a QuantizeLinear or DequantizeLinear, of which the first is left empty.
  Names addScales(const std::string& tensor, const Scales& scales);
  void addRounding(const std::string& tensor, const std::string& input, const std::string& output);
  /// Each of these gives the name of the dequantised constant.
  std::string addConstant(const std::string& key, const std::string& tensor, const QuantizedWeight& weight);
  std::string addData(const std::string& tensor);
  void convertWeightAndBias(Node& node, const Node& source);
  bool takesIntegerBias(const Node& node, const Scales& weight) const;

  Int8Mixer& mixer_;
  const Flow& flow_;
  const Plan plan_;
  File& file_;
  NameMap constants_;
};

Int8Mixer::Int8Mixer(File source, Ranges ranges, Form form)
    : Mixer(std::move(source), DType::Int8),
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
  Names tensors = quantizing == Quantizing::Weighted ? node.inputs : dataOf(node);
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

Names Int8Mixer::dataOf(const Node& node) const {
  const Quantizing quantizing = quantizingOf(node, flow_);
  size_t count = quantizing == Quantizing::Weighted ? 2 : 1;
  if (quantizing == Quantizing::Choice || (quantizing == Quantizing::All && node.op != "Pad")) count = SIZE_MAX;
  Names data;
  for (size_t i = 0; i < std::min(count, node.inputs.size()); ++i) {
    if (flow_[node.inputs[i]].isFloat32()) data.push_back(node.inputs[i]);
  }
  return data;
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
  const Names data = dataOf(node);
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
  Conversion(*this, keep, file).run();
  if (storage_ == DType::UInt8) {
    NameSet layers = keep;
    for (const FixedLayer& fixed : fixedLayers()) layers.insert(fixed.layer);
    shieldFloatWeights(file, layers);
  }
  return file;
}

void Int8Mixer::Conversion::run() {
  const Graph& source = mixer_.source_.graph;
  file_.graph.nodes.clear();
  NameMap inputs;
  for (const Port& input : source.inputs) {
    if (!plan_.sources.contains(input.name)) continue;
    inputs[input.name] = file_.tensorNames.take(input.name + "_dequantized");
    addRounding(input.name, input.name, inputs[input.name]);
  }
  for (const Node& original : source.nodes) {
    Node node = original;
    renameReads(node, inputs);
    if (plan_.converted.contains(&original)) {
      const bool isWeighted = quantizingOf(original, flow_) == Quantizing::Weighted && node.inputs.size() > 1;
      const Names data = mixer_.dataOf(original);
      for (size_t i = 0; i < (isWeighted ? 1 : node.inputs.size()); ++i) {
        if (flow_[node.inputs[i]].constant && holds(data, node.inputs[i])) node.inputs[i] = addData(node.inputs[i]);
      }
      if (isWeighted) convertWeightAndBias(node, original);
    }
    // The name goes to the value that readers get.
    for (std::string& output : node.outputs) {
      if (plan_.sources.contains(output)) output = file_.tensorNames.take(output + "_QuantizeLinear_Input");
    }
    const Names made = node.outputs;
    file_.graph.nodes.push_back(std::move(node));
    for (size_t i = 0; i < made.size(); ++i) {
      if (made[i] != original.outputs[i]) addRounding(original.outputs[i], made[i], original.outputs[i]);
    }
  }
  prune(file_.graph);
}

Names Int8Mixer::Conversion::addScales(const std::string& tensor, const Scales& scales) {
  const Shape shape = scales.axis ? Shape{static_cast<int64_t>(scales.steps.size())} : Shape();
  const std::vector<int64_t> zeroPoints(scales.steps.size(), scales.zeroPoint);
  return {"", addInitializer(file_, tensor + "_scale", tensorOf(DType::Float32, shape, scales.steps)),
          addInitializer(file_, tensor + "_zero_point", tensorOf(scales.dtype, shape, zeroPoints))};
}

void Int8Mixer::Conversion::addRounding(const std::string& tensor, const std::string& input,
                                        const std::string& output) {
  Names inputs = addScales(tensor, scalesOf(tensor));
  const std::string integers = file_.tensorNames.take(tensor + "_quantized");
  inputs[0] = input;
  addNode(file_, file_.graph, "QuantizeLinear", inputs, integers);
  inputs[0] = integers;
  addNode(file_, file_.graph, "DequantizeLinear", inputs, output);
}

std::string Int8Mixer::Conversion::addConstant(const std::string& key, const std::string& tensor,
                                               const QuantizedWeight& weight) {
  std::string& name = constants_[key];
  if (!name.empty()) return name;
  Names inputs = addScales(tensor, weight.scales);
  inputs[0] = addInitializer(file_, tensor + "_quantized", weight.integers);
  name = file_.tensorNames.take(tensor + "_dequantized");
  Node& node = addNode(file_, file_.graph, "DequantizeLinear", inputs, name);
  if (const auto axis = weight.scales.axis) node.attributes.push_back(Attribute::integer("axis", *axis));
  return name;
}

std::string Int8Mixer::Conversion::addData(const std::string& tensor) {
  const Use& use = flow_[tensor];
  const std::string key = "data " + use.origin;
  QuantizedWeight& weight = mixer_.weights_[key];
  if (!weight.integers) {
    weight.scales = scalesOf(tensor);
    weight.integers = quantized(use.constant, weight.scales);
  }
  return addConstant(key, use.origin, weight);
}

bool Int8Mixer::Conversion::takesIntegerBias(const Node& node, const Scales& weight) const {
  // TensorRT wants a bias in float32.
  if (mixer_.storage_ == DType::Int8 || node.inputs.size() < 3) return false;
  const Tensor& bias = flow_[node.inputs[2]].constant;
  if (!bias || bias.dtype() != DType::Float32) return false;
  for (const char* name : {"alpha", "beta"}) {
    const Attribute* factor = node.attribute(name);
    if (factor != nullptr && factor->floats[0] != 1) return false;
  }
  const bool isRow = bias.rank() > 0 && static_cast<size_t>(bias.shape().back()) == bias.size();
  return !weight.axis || (isRow && bias.size() % weight.steps.size() == 0);
}

void Int8Mixer::Conversion::convertWeightAndBias(Node& node, const Node& source) {
  const Use& use = flow_[source.inputs[1]];
  if (!use.isFloat32() || !flow_[source.inputs[0]].isFloat32()) return;
  const std::optional<size_t> axis = use.constant ? channelAxisOf(source, use.constant) : std::nullopt;
  std::string key = concat("weight ", axis.value_or(2), ' ', use.origin);
  Scales scales = use.constant ? mixer_.weights_[key].scales : scalesOf(source.inputs[1]);
  if (scales.steps.empty()) scales = mixer_.weights_[key].scales = weightScales(use.constant, axis, mixer_.storage_);
  if (takesIntegerBias(source, scales)) {
    const Use& bias = flow_[source.inputs[2]];
    const double inputStep = scalesOf(source.inputs[0]).steps[0];
    const bool isWidened = makeRoomForBias(scales, inputStep, bias.constant);
    if (isWidened) key = "widened " + source.outputs[0];
    // The scale of a computed weight is not ours to widen.
    if (use.constant || !isWidened) {
      const Scales steps = biasScales(scales, inputStep, bias.constant);
      node.inputs[2] = addConstant("bias " + source.outputs[0], bias.origin, {steps, quantized(bias.constant, steps)});
    }
  }
  if (!use.constant) return;
  QuantizedWeight& weight = mixer_.weights_[key];
  if (!weight.integers || weight.scales.steps != scales.steps) weight = {scales, quantized(use.constant, scales)};
  node.inputs[1] = addConstant(key, use.origin, weight);
}

}  // namespace

std::unique_ptr<Mixer> int8Mixer(File source, Ranges ranges, Form form) {
  return std::make_unique<Int8Mixer>(std::move(source), std::move(ranges), form);
}

}  // namespace relayscope::to_onnx
