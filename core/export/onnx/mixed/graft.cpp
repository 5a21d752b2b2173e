#include "core/export/onnx/mixed/graft.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/export/onnx/copy.h"

namespace relayscope::to_onnx {
namespace {

/// Puts each node after those that it reads, and otherwise keeps the order.
void sortNodes(Graph& graph) {
  std::vector<Node> nodes = std::move(graph.nodes);
  graph.nodes.clear();
  std::unordered_map<std::string, size_t> makers;
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const std::string& output : nodes[i].outputs) makers[output] = i;
  }
  enum class State : uint8_t { New, Open, Done };
  std::vector<State> states(nodes.size());
  for (size_t root = 0; root < nodes.size(); ++root) {
    for (std::vector<size_t> stack = {root}; !stack.empty();) {
      const size_t top = stack.back();
      if (states[top] == State::New) {
        states[top] = State::Open;
        for (const std::string& input : tensorsReadBy(nodes[top])) {
          if (makers.contains(input) && states[makers[input]] == State::New) stack.push_back(makers[input]);
        }
        continue;
      }
      if (states[top] == State::Open) graph.nodes.push_back(std::move(nodes[top]));
      states[top] = State::Done;
      stack.pop_back();
    }
  }
}

class Graft {
 public:
  Graft(const PairedFiles& pair, File& file)
      : pair_(pair), ours_(pair.ours), theirs_(pair.theirs), counterparts_(pair.counterparts), file_(file) {}

  void run(const Nodes& restored);

 private:
  /// A free name for a copy, which takes `wanted` in the end if what had it is gone.
  std::string borrow(const std::string& wanted);
  /// Names the float32 results of a node that is to be copied.
  void enlist(const Node& node);
  void copy(const Node& node);
  std::string floatFormOf(const std::string& origin);
  void replace(const std::string& origin, const std::string& value);
  void addScaling(const char* op, const std::string& integers, const std::string& input, const std::string& output);
  /// Takes a tensor's name from its maker in the converted model, and gives the new name.
  std::string release(const std::string& tensor);
  void returnNames();

  const PairedFiles& pair_;
  const Flow& ours_;
  const Flow& theirs_;
  const Counterparts& counterparts_;
  File& file_;
  Nodes pending_;
  /// What holds a tensor of the float32 model.
  NameMap values_;
  NameMap wanted_;
  /// What the converted model's nodes read in place of a form: those that work in float32, and the others.
  NameMap forFloats_;
  NameMap forOthers_;
};

void Graft::run(const Nodes& restored) {
  for (const Node* node : restored) enlist(*node);
  for (const Node* node : restored) {
    for (const std::string& output : node->outputs) {
      if (const std::string* origin = counterparts_.find(output)) replace(*origin, values_[output]);
    }
  }
  // Copying a node may enlist more.
  for (size_t i = 0; i < pending_.size(); ++i) copy(*pending_[i]);
  const std::vector<Node>& originals = pair_.converted.graph.nodes;
  for (size_t i = 0; i < originals.size(); ++i) {
    Node& node = file_.graph.nodes[i];
    if (!counterparts_.isConversion(originals[i]) && !counterparts_.isReduced(originals[i])) {
      renameReads(node, forFloats_);
    } else {
      renameReads(node, forOthers_);
    }
    // So that the layers that remain are told apart from the restored ones.
    node.layer.clear();
  }
  sortNodes(file_.graph);
  prune(file_.graph);
  returnNames();
  NameSet layers;
  for (const Node* node : restored) layers.insert(node->layer);
  shieldFloatWeights(file_, layers);
}

std::string Graft::borrow(const std::string& wanted) {
  std::string name = file_.tensorNames.take(wanted + "_float32");
  wanted_[name] = wanted;
  return name;
}

void Graft::enlist(const Node& node) {
  pending_.push_back(&node);
  for (const std::string& output : node.outputs) {
    if (output.empty()) continue;
    // The model's output takes its name at once, which `replace` frees.
    const std::string* owner = counterparts_.ownerOf(output);
    const bool isOutput = owner != nullptr && *owner == output && theirs_[output].isOutput &&
                          theirs_[output].has(ours_[output].type.dtype());
    values_[output] = isOutput ? output : borrow(output);
  }
}

void Graft::copy(const Node& node) {
  for (const std::string& input : tensorsReadBy(node)) {
    if (values_.contains(input)) continue;
    const Use& use = ours_[input];
    if (const std::string* origin = counterparts_.find(input)) {
      values_[input] = use.isFloat32() ? floatFormOf(*origin) : *origin;
    } else if (use.constant && !isOneOf(use.maker, "Constant")) {
      values_[input] = addInitializer(file_, input + "_float32", use.constant);
      wanted_[values_[input]] = input;
      file_.graph.initializers.back().elementType = use.elementType;
    } else if (use.maker != nullptr) {
      enlist(*use.maker);
    } else {
      fail(ErrorCode::Binding, "the layer ", node.layer, " cannot be restored, since the other model lacks ", input);
    }
  }
  Node& made = file_.graph.nodes.emplace_back(node);
  reserveInnerNames(made, file_);
  renameReads(made, values_);
  for (std::string& output : made.outputs) output = renamed(values_, output);
  if (!made.domain.empty() && pair_.source.opsets.contains(made.domain)) {
    file_.opsets.emplace(made.domain, pair_.source.opsets.at(made.domain));
  }
}

std::string Graft::floatFormOf(const std::string& origin) {
  const Use& use = theirs_[origin];
  // A quantised layer's result is only complete once it is quantised: a clamp may be left to that, and an engine needs
  // it to compute the layer in integers.
  const Node* clamped = isOneOf(use.maker, "Clip Relu") ? theirs_[use.maker->inputs[0]].maker : nullptr;
  const auto isReduced = [&](const Node* node) { return node != nullptr && counterparts_.isReduced(*node); };
  const bool isQuantized = isReduced(use.maker) || isReduced(clamped);
  for (const std::string& form : counterparts_.formsOf(origin)) {
    const Use& held = theirs_[form];
    if (form == origin || !held.isFloat32()) continue;
    // The rounding was for the readers that work in a lower precision.
    if (use.isFloat32() && !isQuantized) forFloats_[form] = origin;
    if (!use.isFloat32() || (isQuantized && held.maker->op == "DequantizeLinear")) return form;
  }
  if (use.isFloat32()) return origin;
  std::string name = file_.tensorNames.take(origin + "_float32");
  if (isEightBit(use)) {
    addScaling("DequantizeLinear", origin, origin, name);
  } else {
    addCast(file_, file_.graph, origin, name, DType::Float32);
  }
  return name;
}

void Graft::replace(const std::string& origin, const std::string& value) {
  const Use& use = theirs_[origin];
  const DType dtype = ours_[*counterparts_.ownerOf(origin)].type.dtype();
  for (const std::string& form : counterparts_.formsOf(origin)) {
    if (!theirs_[form].has(dtype)) continue;
    forFloats_[form] = value;
    if (!theirs_[form].isOutput) continue;
    forOthers_[form] = release(form);
    if (value != form) addNode(file_, file_.graph, "Identity", {value}, form);
  }
  if (use.has(dtype)) {
    forOthers_[origin] = value;
    return;
  }
  release(origin);
  if (isEightBit(use)) {
    addScaling("QuantizeLinear", origin, value, origin);
  } else {
    addCast(file_, file_.graph, value, origin, use.type.dtype());
  }
}

void Graft::addScaling(const char* op, const std::string& integers, const std::string& input,
                       const std::string& output) {
  Node scaling = scalingOf(integers, theirs_);
  scaling.inputs[0] = input;
  addNode(file_, file_.graph, op, scaling.inputs, output).attributes = scaling.attributes;
}

std::string Graft::release(const std::string& tensor) {
  std::string name = file_.tensorNames.take(tensor + "_rounded");
  Node& maker = file_.graph.nodes[theirs_[tensor].maker - pair_.converted.graph.nodes.data()];
  std::ranges::replace(maker.outputs, tensor, name);
  return name;
}

void Graft::returnNames() {
  Graph& graph = file_.graph;
  NameSet used;
  NameSet nodeNames;
  for (const Port& input : graph.inputs) used.insert(input.name);
  for (const Initializer& initializer : graph.initializers) used.insert(initializer.name);
  for (const Node& node : graph.nodes) {
    used.insert(node.outputs.begin(), node.outputs.end());
    if (node.layer.empty()) nodeNames.insert(node.name);
  }
  std::erase_if(wanted_, [&](const auto& names) { return !used.insert(names.second).second; });
  for (Initializer& initializer : graph.initializers) initializer.name = renamed(wanted_, initializer.name);
  for (Node& node : graph.nodes) {
    renameReads(node, wanted_);
    for (std::string& output : node.outputs) output = renamed(wanted_, output);
    if (!node.layer.empty() && !node.name.empty() && nodeNames.contains(node.name)) {
      node.name = file_.nodeNames.take(node.name + "_float32");
    }
  }
}

}  // namespace

void graft(const PairedFiles& pair, const Nodes& restored, File& file) { Graft(pair, file).run(restored); }

}  // namespace relayscope::to_onnx
