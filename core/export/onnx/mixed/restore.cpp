// Puts layers of a float32 model back into a model that was converted from it.
//
// The tensors that both models have cut the float32 model into stretches, such as a Conv with the BatchNormalization
// and Relu that were folded into it. A restored stretch is copied in, reads the best form that there is of each input,
// and takes the place of what made its results. Whatever nothing reads any more is then dropped.
#include <algorithm>

#include "core/base/error.h"
#include "core/export/onnx/copy.h"
#include "core/export/onnx/mixed/counterparts.h"
#include "core/export/onnx/mixed/mixer.h"

namespace relayscope::to_onnx {
namespace {

using Nodes = std::vector<const Node*>;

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

class RestoringMixer final : public Mixer {
 public:
  RestoringMixer(File source, File converted);

  File mix(const NameSet& keep) override;
  Names excluded(const NameSet& keep) const override;

 private:
  class Graft;

  /// The narrowest dtype that a node of the converted model, or one inside it, reads in place of float32.
  DType narrowestIn(const Node& node, const Flow& flow) const;
  DType narrowestInside(const Node& node, const Flow& flow) const;
  /// The nodes that are joined to `first` by tensors without a counterpart.
  Nodes stretchOf(const Node& first, std::unordered_set<const void*>& seen) const;
  void judge(const Nodes& stretch);
  /// A QuantizeLinear or DequantizeLinear whose operands after the first are the scale and zero point of a tensor of
  /// integers. It has none if they cannot be told.
  Node scalingOf(const std::string& integers) const;
  bool canConvert(const std::string& ours) const;
  /// A stretch is restored whole.
  Nodes nodesToRestore(const NameSet& keep) const;

  const File converted_;
  const Flow theirs_;
  const Counterparts counterparts_;
  /// Those that can be restored.
  std::vector<Nodes> stretches_;
};

class RestoringMixer::Graft {
 public:
  Graft(const RestoringMixer& mixer, File& file)
      : mixer_(mixer), ours_(mixer.flow_), theirs_(mixer.theirs_), counterparts_(mixer.counterparts_), file_(file) {}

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

  const RestoringMixer& mixer_;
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

RestoringMixer::RestoringMixer(File source, File converted)
    : Mixer(std::move(source), DType::Float32),
      converted_(std::move(converted)),
      theirs_(converted_, converted_.graph),
      counterparts_(source_.graph, flow_, converted_.graph, theirs_) {
  for (const Node& node : converted_.graph.nodes) dtype_ = std::min(dtype_, narrowestIn(node, theirs_));
  if (dtype_ == DType::Float32) {
    fail(ErrorCode::Argument,
         "the other model has no layer in float16, bfloat16 or 8-bit integers that is in float32 here");
  }
  std::unordered_set<const void*> seen;
  for (const Node& node : source_.graph.nodes) {
    const auto isKnown = [&](const std::string& output) { return flow_[output].isLive || counterparts_.find(output); };
    if (!seen.contains(&node) && std::ranges::any_of(node.outputs, isKnown)) judge(stretchOf(node, seen));
  }
}

DType RestoringMixer::narrowestIn(const Node& node, const Flow& flow) const {
  DType narrowest = narrowestInside(node, flow);
  for (const std::string& input : node.inputs) {
    const Use& use = flow[input];
    if (!use.type.isTensor() || flow_[input].has(use.type.dtype())) continue;
    if (isEightBit(use)) return DType::Int8;
    if (isHalfPrecision(use)) narrowest = std::min(narrowest, use.type.dtype());
  }
  return narrowest;
}

DType RestoringMixer::narrowestInside(const Node& node, const Flow& flow) const {
  DType narrowest = DType::Float32;
  for (const Attribute& attribute : node.attributes) {
    for (const Graph& graph : attribute.graphs) {
      const Flow inside(converted_, graph, &flow);
      for (const Node& inner : graph.nodes) narrowest = std::min(narrowest, narrowestIn(inner, inside));
    }
  }
  return narrowest;
}

Nodes RestoringMixer::stretchOf(const Node& first, std::unordered_set<const void*>& seen) const {
  Nodes nodes;
  const auto add = [&](const Node* node) {
    if (node != nullptr && seen.insert(node).second) nodes.push_back(node);
  };
  add(&first);
  for (size_t i = 0; i < nodes.size(); ++i) {
    Names tensors = tensorsReadBy(*nodes[i]);
    if (readsShape(*nodes[i])) continue;
    tensors.insert(tensors.end(), nodes[i]->outputs.begin(), nodes[i]->outputs.end());
    for (const std::string& tensor : tensors) {
      const Use& use = flow_[tensor];
      if (!use.isLive || counterparts_.find(tensor) != nullptr) continue;
      add(use.maker);
      for (const Node* reader : use.readers) {
        if (!readsShape(*reader)) add(reader);
      }
    }
  }
  std::ranges::sort(nodes);
  return nodes;
}

void RestoringMixer::judge(const Nodes& stretch) {
  NameSet ourSources;
  NameSet visited;
  Names open;
  const char* reason = nullptr;
  for (const Node* node : stretch) {
    for (const std::string& input : tensorsReadBy(*node)) {
      const bool isOwn = std::ranges::binary_search(stretch, flow_[input].maker);
      if (counterparts_.find(input) != nullptr && !isOwn) ourSources.insert(input);
      if (!canConvert(input)) reason = "the scale of a tensor that it reads cannot be found in the other model";
    }
    for (const std::string& output : node->outputs) {
      if (const std::string* origin = counterparts_.find(output)) open.push_back(*origin);
      if (!canConvert(output)) reason = "the scale of its result cannot be found in the other model";
    }
  }
  bool isReduced = false;
  while (!open.empty()) {
    const Node* maker = theirs_[open.back()].maker;
    open.pop_back();
    if (maker == nullptr || readsShape(*maker)) continue;
    isReduced |= counterparts_.isReduced(*maker) || narrowestInside(*maker, theirs_) != DType::Float32;
    for (const std::string& input : tensorsReadBy(*maker)) {
      const std::string* owner = counterparts_.ownerOf(input);
      if (owner == nullptr && visited.insert(input).second) open.push_back(input);
      // Names that an exporter has counted out can be the same by chance.
      if (owner != nullptr && flow_[*owner].isLive && flow_[*owner].isFloat32() && !ourSources.contains(*owner) &&
          !std::ranges::binary_search(stretch, flow_[*owner].maker)) {
        reason = "the other model computes its result from other tensors";
      }
    }
  }
  if (!isReduced || std::ranges::none_of(stretch, [&](const Node* node) { return flow_.touchesFloat32(*node); }))
    return;
  if (reason == nullptr) {
    addUnit(stretch, flow_);
    stretches_.push_back(stretch);
    return;
  }
  for (const Node* node : stretch) addFixed(*node, reason);
}

bool RestoringMixer::canConvert(const std::string& ours) const {
  const std::string* origin = counterparts_.find(ours);
  // An input without a counterpart has no value in the other model.
  if (origin == nullptr) return flow_[ours].maker != nullptr || !flow_[ours].isLive;
  return !flow_[ours].isFloat32() || !isEightBit(theirs_[*origin]) || !scalingOf(*origin).inputs.empty();
}

Node RestoringMixer::scalingOf(const std::string& integers) const {
  Names tensors = {integers};
  for (size_t i = 0; i < tensors.size(); ++i) {
    for (const Node* reader : theirs_[tensors[i]].readers) {
      // Wherever an operator takes a scale and a zero point, they follow their tensor.
      const auto data = std::ranges::find(reader->inputs, tensors[i]);
      const auto following = reader->inputs.end() - data - 1;
      if (following > 0 && theirs_[data[1]].isFloat32() && reader->op != "Resize") {
        Node scaling;
        scaling.inputs.assign(data, data + std::min<ptrdiff_t>(following, 2) + 1);
        if (reader->op == "DequantizeLinear") scaling.attributes = reader->attributes;
        return scaling;
      }
      if (isEightBit(theirs_[reader->outputs[0]]) && !holds(tensors, reader->outputs[0])) {
        tensors.push_back(reader->outputs[0]);
      }
    }
  }
  return {};
}

Nodes RestoringMixer::nodesToRestore(const NameSet& keep) const {
  Nodes nodes;
  for (const Nodes& stretch : stretches_) {
    if (std::ranges::any_of(stretch, [&](const Node* node) { return keep.contains(node->layer); })) {
      nodes.insert(nodes.end(), stretch.begin(), stretch.end());
    }
  }
  return nodes;
}

Names RestoringMixer::excluded(const NameSet& keep) const {
  Names names;
  for (const Node* node : nodesToRestore(keep)) {
    if (!node->name.empty()) names.push_back(node->name);
  }
  return names;
}

File RestoringMixer::mix(const NameSet& keep) {
  File file = converted_;
  const Nodes restored = nodesToRestore(keep);
  if (restored.empty()) return file;
  if (file.irVersion < kFirstIrWithDefaults) file = withoutDefaults(std::move(file));
  Graft(*this, file).run(restored);
  return file;
}

void RestoringMixer::Graft::run(const Nodes& restored) {
  for (const Node* node : restored) enlist(*node);
  for (const Node* node : restored) {
    for (const std::string& output : node->outputs) {
      if (const std::string* origin = counterparts_.find(output)) replace(*origin, values_[output]);
    }
  }
  // Copying a node may enlist more.
  for (size_t i = 0; i < pending_.size(); ++i) copy(*pending_[i]);
  const std::vector<Node>& originals = mixer_.converted_.graph.nodes;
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

std::string RestoringMixer::Graft::borrow(const std::string& wanted) {
  std::string name = file_.tensorNames.take(wanted + "_float32");
  wanted_[name] = wanted;
  return name;
}

void RestoringMixer::Graft::enlist(const Node& node) {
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

void RestoringMixer::Graft::copy(const Node& node) {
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
  if (!made.domain.empty() && mixer_.source_.opsets.contains(made.domain)) {
    file_.opsets.emplace(made.domain, mixer_.source_.opsets.at(made.domain));
  }
}

std::string RestoringMixer::Graft::floatFormOf(const std::string& origin) {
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

void RestoringMixer::Graft::replace(const std::string& origin, const std::string& value) {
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

void RestoringMixer::Graft::addScaling(const char* op, const std::string& integers, const std::string& input,
                                       const std::string& output) {
  Node scaling = mixer_.scalingOf(integers);
  scaling.inputs[0] = input;
  addNode(file_, file_.graph, op, scaling.inputs, output).attributes = scaling.attributes;
}

std::string RestoringMixer::Graft::release(const std::string& tensor) {
  std::string name = file_.tensorNames.take(tensor + "_rounded");
  Node& maker = file_.graph.nodes[theirs_[tensor].maker - mixer_.converted_.graph.nodes.data()];
  std::ranges::replace(maker.outputs, tensor, name);
  return name;
}

void RestoringMixer::Graft::returnNames() {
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

std::unique_ptr<Mixer> restoringMixer(File source, File converted) {
  return std::make_unique<RestoringMixer>(std::move(source), std::move(converted));
}

}  // namespace relayscope::to_onnx
