#include "core/export/onnx/mixed/flow.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/base/elements.h"

namespace relayscope::to_onnx {
namespace {

Tensor valueOfConstant(const Node& node) {
  if (node.attributes.empty()) return {};
  const Attribute& value = node.attributes[0];
  if (value.kind == Attribute::Kind::Tensor) return value.tensors[0].value;
  if (value.floats.empty()) return {};
  const auto count = static_cast<int64_t>(value.floats.size());
  return tensorOf(DType::Float32, value.kind == Attribute::Kind::Float ? Shape() : Shape{count}, value.floats);
}

}  // namespace

Flow::Flow(const File& file, const Graph& graph, const Flow* outer) : outer_(outer) {
  for (const Port& input : graph.inputs) {
    Use& use = add(file, input.name);
    if (use.type.isUnknown()) use.type = input.type;
    use.isLive = true;
  }
  for (const Initializer& initializer : graph.initializers) {
    Use& use = add(file, initializer.name);
    use.constant = initializer.value;
    use.origin = initializer.name;
    use.elementType = initializer.elementType;
    use.isLive = false;
    if (use.constant) use.type = Type::of(use.constant);
  }
  for (const Node& node : graph.nodes) addNode(file, node);
  for (const Port& output : graph.outputs) {
    if (uses_.contains(output.name)) uses_[output.name].isOutput = true;
  }
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const Type& result = node->outputs.empty() ? Type() : (*this)[node->outputs[0]].type;
    const bool makesIntegers = node->op == "Cast" && result.isTensor() && isInteger(result.dtype());
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      const auto use = uses_.find(node->inputs[i]);
      if (use == uses_.end() || use->second.isLive || readsShape(*node)) continue;
      use->second.isExact |= makesIntegers || isResizeSetting(*node, i) || isExact(*node);
    }
  }
}

Use& Flow::add(const File& file, const std::string& tensor) {
  Use& use = uses_[tensor];
  if (const auto type = file.types.find(tensor); type != file.types.end()) use.type = type->second;
  return use;
}

void Flow::addNode(const File& file, const Node& node) {
  const Names read = tensorsReadBy(node);
  const size_t direct = node.inputs.size() - std::ranges::count(node.inputs, std::string());
  bool isLive = false;
  for (size_t i = 0; i < read.size(); ++i) {
    isLive |= (*this)[read[i]].isLive && !readsShape(node);
    const auto use = uses_.find(read[i]);
    if (use == uses_.end()) continue;
    use->second.readers.push_back(&node);
    use->second.isReadBySubgraph |= i >= direct;
  }
  for (const std::string& output : node.outputs) {
    if (output.empty()) continue;
    Use& use = add(file, output);
    use.maker = &node;
    use.isLive = isLive;
    if (node.op == "Constant") {
      use.constant = valueOfConstant(node);
      use.origin = output;
    } else if (node.op == "Identity" && !read.empty()) {
      use.constant = (*this)[read[0]].constant;
      use.origin = (*this)[read[0]].origin;
    }
    if (use.constant) use.type = Type::of(use.constant);
  }
}

const Use& Flow::operator[](const std::string& tensor) const {
  static const Use kUnknown;
  if (const auto use = uses_.find(tensor); use != uses_.end()) return use->second;
  return outer_ != nullptr ? (*outer_)[tensor] : kUnknown;
}

bool Flow::isExact(const Node& node) const {
  const auto isExactTensor = [&](const std::string& tensor) { return (*this)[tensor].isExact; };
  const auto givesFloats = [&](const std::string& tensor) { return (*this)[tensor].isFloat32(); };
  if (std::ranges::any_of(node.outputs, isExactTensor)) return true;
  return node.op == "Cast" && std::ranges::none_of(node.outputs, givesFloats) &&
         std::ranges::any_of(node.inputs, isExactTensor);
}

bool Flow::touchesFloat32(const Node& node) const {
  const auto isFloat32 = [&](const std::string& tensor) { return (*this)[tensor].isFloat32(); };
  return !readsShape(node) &&
         (std::ranges::any_of(node.inputs, isFloat32) || std::ranges::any_of(node.outputs, isFloat32));
}

bool Flow::isConstant(const Node& node) const {
  return node.op == "Constant" || (!node.outputs.empty() && (*this)[node.outputs[0]].constant);
}

bool isOneOf(const Node* node, std::string_view ops) { return node != nullptr && text::isListed(node->op, ops); }

bool holds(const Names& names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

bool readsShape(const Node& node) { return isOneOf(&node, "Shape Size"); }

bool onlyMoves(const Node* node) {
  return isOneOf(node, "Flatten MaxPool Reshape Slice Squeeze TopK Transpose Unsqueeze");
}

bool isResizeSetting(const Node& node, size_t input) { return input > 0 && isOneOf(&node, "Resize Upsample"); }

const std::string& renamed(const NameMap& names, const std::string& name) {
  const auto found = names.find(name);
  return found == names.end() ? name : found->second;
}

Node& addNode(File& file, Graph& graph, const char* op, Names inputs, const std::string& output) {
  Node& node = graph.nodes.emplace_back();
  node.name = file.nodeNames.take(output + "_" + op);
  node.op = op;
  node.inputs = std::move(inputs);
  node.outputs.push_back(output);
  return node;
}

void addCast(File& file, Graph& graph, const std::string& input, const std::string& output, DType dtype) {
  addNode(file, graph, "Cast", {input}, output).attributes.push_back(Attribute::integer("to", elementTypeOf(dtype)));
}

std::string addInitializer(File& file, const std::string& wanted, const Tensor& value) {
  Initializer& initializer = file.graph.initializers.emplace_back();
  initializer.name = file.tensorNames.take(wanted);
  initializer.value = value;
  return initializer.name;
}

void shieldFloatWeights(File& file, const NameSet& layers) {
  NameSet dequantized;
  std::vector<Node> nodes = std::move(file.graph.nodes);
  file.graph.nodes.clear();
  for (Node& node : nodes) {
    const bool readsDequantized = !node.inputs.empty() && dequantized.contains(node.inputs[0]);
    // onnxruntime removes these, or moves a DequantizeLinear past them.
    const bool passesOn = onlyMoves(&node) || isOneOf(&node, "Cast Dropout Expand Identity Pad");
    if (node.op == "DequantizeLinear" || (readsDequantized && passesOn)) {
      dequantized.insert(node.outputs.begin(), node.outputs.end());
    } else if (readsDequantized && layers.contains(node.layer) && isOneOf(&node, "Conv ConvTranspose Gemm MatMul")) {
      const std::string shielded = file.tensorNames.take(node.inputs[0] + "_float32");
      addNode(file, file.graph, "Sum", {node.inputs[0]}, shielded);
      node.inputs[0] = shielded;
    }
    file.graph.nodes.push_back(std::move(node));
  }
}

}  // namespace relayscope::to_onnx
