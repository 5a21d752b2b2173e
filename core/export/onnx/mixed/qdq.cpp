#include "core/export/onnx/mixed/qdq.h"

#include "core/base/elements.h"
#include "core/base/message.h"
#include "core/export/onnx/copy.h"
#include "core/export/onnx/mixed/quantizing_rules.h"

namespace relayscope::to_onnx {
namespace {

class Conversion {
 public:
  Conversion(const Calibrated& model, const Plan& plan, File& file)
      : model_(model), flow_(model.flow), plan_(plan), file_(file) {}

  void run();

 private:
  Scales scalesOf(const std::string& tensor) const {
    const std::string& source = renamed(plan_.sources, tensor);
    const Node* maker = flow_[source].maker;
    const bool isProbability = isOneOf(maker, "Softmax") && plan_.converted.contains(maker);
    return scalesFor(isProbability ? Range{0, 1} : model_.ranges.at(source), model_.storage);
  }
  /// Gives the inputs of a QuantizeLinear or DequantizeLinear, of which the first is left empty.
  Names addScales(const std::string& tensor, const Scales& scales);
  void addRounding(const std::string& tensor, const std::string& input, const std::string& output);
  /// Each of these gives the name of the dequantised constant.
  std::string addConstant(const std::string& key, const std::string& tensor, const QuantizedWeight& weight);
  std::string addData(const std::string& tensor);
  void convertWeightAndBias(Node& node, const Node& source);
  bool takesIntegerBias(const Node& node, const Scales& weight) const;

  const Calibrated& model_;
  const Flow& flow_;
  const Plan& plan_;
  File& file_;
  NameMap constants_;
};

void Conversion::run() {
  const Graph& source = model_.source;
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
      const Names data = quantizedOperandsOf(original, flow_);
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

Names Conversion::addScales(const std::string& tensor, const Scales& scales) {
  const Shape shape = scales.axis ? Shape{static_cast<int64_t>(scales.steps.size())} : Shape();
  const std::vector<int64_t> zeroPoints(scales.steps.size(), scales.zeroPoint);
  return {"", addInitializer(file_, tensor + "_scale", tensorOf(DType::Float32, shape, scales.steps)),
          addInitializer(file_, tensor + "_zero_point", tensorOf(scales.dtype, shape, zeroPoints))};
}

void Conversion::addRounding(const std::string& tensor, const std::string& input, const std::string& output) {
  Names inputs = addScales(tensor, scalesOf(tensor));
  const std::string integers = file_.tensorNames.take(tensor + "_quantized");
  inputs[0] = input;
  addNode(file_, file_.graph, "QuantizeLinear", inputs, integers);
  inputs[0] = integers;
  addNode(file_, file_.graph, "DequantizeLinear", inputs, output);
}

std::string Conversion::addConstant(const std::string& key, const std::string& tensor, const QuantizedWeight& weight) {
  std::string& name = constants_[key];
  if (!name.empty()) return name;
  Names inputs = addScales(tensor, weight.scales);
  inputs[0] = addInitializer(file_, tensor + "_quantized", weight.integers);
  name = file_.tensorNames.take(tensor + "_dequantized");
  Node& node = addNode(file_, file_.graph, "DequantizeLinear", inputs, name);
  if (const auto axis = weight.scales.axis) node.attributes.push_back(Attribute::integer("axis", *axis));
  return name;
}

std::string Conversion::addData(const std::string& tensor) {
  const Use& use = flow_[tensor];
  const std::string key = "data " + use.origin;
  QuantizedWeight& weight = model_.weights[key];
  if (!weight.integers) {
    weight.scales = scalesOf(tensor);
    weight.integers = quantized(use.constant, weight.scales);
  }
  return addConstant(key, use.origin, weight);
}

bool Conversion::takesIntegerBias(const Node& node, const Scales& weight) const {
  // TensorRT wants a bias in float32.
  if (model_.storage == DType::Int8 || node.inputs.size() < 3) return false;
  const Tensor& bias = flow_[node.inputs[2]].constant;
  if (!bias || bias.dtype() != DType::Float32) return false;
  for (const char* name : {"alpha", "beta"}) {
    const Attribute* factor = node.attribute(name);
    if (factor != nullptr && factor->floats[0] != 1) return false;
  }
  const bool isRow = bias.rank() > 0 && static_cast<size_t>(bias.shape().back()) == bias.size();
  return !weight.axis || (isRow && bias.size() % weight.steps.size() == 0);
}

void Conversion::convertWeightAndBias(Node& node, const Node& source) {
  const Use& use = flow_[source.inputs[1]];
  if (!use.isFloat32() || !flow_[source.inputs[0]].isFloat32()) return;
  const std::optional<size_t> axis = use.constant ? channelAxisOf(source, use.constant) : std::nullopt;
  std::string key = concat("weight ", axis.value_or(2), ' ', use.origin);
  Scales scales = use.constant ? model_.weights[key].scales : scalesOf(source.inputs[1]);
  if (scales.steps.empty()) scales = model_.weights[key].scales = weightScales(use.constant, axis, model_.storage);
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
  QuantizedWeight& weight = model_.weights[key];
  if (!weight.integers || weight.scales.steps != scales.steps) weight = {scales, quantized(use.constant, scales)};
  node.inputs[1] = addConstant(key, use.origin, weight);
}

}  // namespace

void writeQdq(const Calibrated& model, const Plan& plan, File& file) { Conversion(model, plan, file).run(); }

}  // namespace relayscope::to_onnx
