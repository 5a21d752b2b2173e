#include "core/export/onnx/unchanged.h"

#include <algorithm>

#include "core/export/onnx/copy.h"
#include "core/export/onnx/opsets.h"
#include "core/import/onnx/order.h"
#include "core/ir/equality.h"
#include "core/ir/layer.h"

namespace relayscope::to_onnx {
namespace {

bool isSameStep(const ExprNode& left, const ExprNode& right) {
  return left.kind == right.kind && left.op == right.op && left.index == right.index &&
         left.attributes == right.attributes && left.operands.size() == right.operands.size() &&
         (left.kind != ExprKind::Call || left.symbol == right.symbol);
}

bool isParameter(const Program& program, NodeId id) {
  return program.expr(id).kind == ExprKind::Var &&
         program.graph.nodes[id].scope == program.graph.nodes[program.main].inner[0];
}

bool isInBranch(const Program& program, NodeId id) {
  return !program.expr(id).value && !isParameter(program, id) &&
         std::ranges::count(program.mainBlock().statements, id) == 0;
}

bool callsFunction(const onnx::ModelProto& model, const onnx::NodeProto& node) {
  const auto calls = [&](const onnx::NodeProto& inner) { return callsFunction(model, inner); };
  return model.functionFor(node) != nullptr ||
         std::ranges::any_of(node.attributes, [&](const onnx::AttributeProto& attribute) {
           return !attribute.graphs.empty() && std::ranges::any_of(attribute.graphs[0].nodes, calls);
         });
}

}  // namespace

Tensor givenValueOf(const Model& model, NodeId id) {
  const auto bound = model.bindings().find(id);
  if (bound == model.bindings().end()) return model.program().expr(id).value;
  return bound->second.value.isTensor() ? bound->second.value.tensor() : Tensor();
}

UnchangedLayers::UnchangedLayers(const Model& model, const onnx::ModelProto& proto, int64_t opset, bool keepsFunctions)
    : model_(model),
      source_(*model.source()),
      imported_(source_.module),
      known_(inferModule(imported_.module, imported_.graph, {.goal = InferenceGoal::Describe})) {
  findTensors();
  const auto own = proto.opsets.find("");
  const int64_t fromOpset = own == proto.opsets.end() ? opset : own->second;
  const std::vector<const onnx::NodeProto*> nodes = onnx::sortedNodes(proto.graph);
  size_t next = 0;
  for (const LayerRef& layer : source_.module.layers) {
    if (layer->parent) continue;
    const onnx::NodeProto& node = *nodes.at(next++);
    if (layer->outputs.size() == 1) soleOutputs_[layer->name] = layer->outputs[0];
    if (keepsFunctions || !callsFunction(proto, node)) add(node, *layer, fromOpset, opset);
  }
  for (const onnx::ValueInfoProto& input : proto.graph.inputs) declarations_[input.name] = &input;
  for (const onnx::TensorProto& initializer : proto.graph.initializers) {
    if (proto.irVersion >= kFirstIrWithDefaults && declarations_.contains(initializer.name))
      defaults_.insert(initializer.name);
  }
  for (const auto* list : {&proto.graph.outputs, &proto.graph.valueInfo}) {
    for (const onnx::ValueInfoProto& info : *list) declarations_.emplace(info.name, &info);
  }
}

void UnchangedLayers::findTensors() {
  for (NodeId id = 0; id < imported_.nodes.size(); ++id) importedIds_[&imported_.expr(id)] = imported_.nodes[id].source;
  for (const SourceFile::NamedValue& named : source_.tensors) {
    SourceTensor& tensor = tensors_[named.name] = {named.name, named.foreignType};
    const auto found = importedIds_.find(named.value.get());
    if (found != importedIds_.end()) tensor.known = known_[tensor.imported = found->second];
  }
  const Program& program = model_.program();
  std::vector<bool> isInMain(program.nodes.size());
  for (const NodeId id : program.parameters) isInMain[id] = true;
  for (const NodeId id : program.mainBlock().statements) isInMain[id] = program.expr(id).kind != ExprKind::Constant;
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    const ExprNode& node = program.expr(id);
    // A layer of the graph that only a branch reads has its nodes in that branch.
    const bool computes = node.kind == ExprKind::Call || node.kind == ExprKind::Field;
    const bool isOfGraph = computes && node.origin.layer && !node.origin.layer->parent;
    if (!isInMain[program.nodes[id].source] && !isOfGraph) continue;
    for (const std::string& name : node.origin.tensors) {
      if (const auto found = tensors_.find(name); found != tensors_.end())
        found->second.node = program.nodes[id].source;
    }
  }
}

/// A converter may have built its operands' extents and values into its nodes.
bool UnchangedLayers::mayStandFor(NodeId imported, NodeId id) const {
  const Deduction& was = known_[imported];
  const Type& type = model_.deductions()[id].type;
  if (!typesAgree(was.type, type) || (!type.isUnknown() && refine(type, was.type) != type)) return false;
  const Tensor value = givenValueOf(model_, id);
  return !was.value || !value || haveSameBits(was.value, value);
}

/// Walks both programs from a result down to the layer's inputs.
bool UnchangedLayers::pair(NodeId imported, NodeId id, const LayerRecord& layer, const std::vector<NodeId>& inputs,
                           Pairs& pairs) const {
  const Program& program = model_.program();
  for (std::vector<std::pair<NodeId, NodeId>> pending = {{imported, id}}; !pending.empty();) {
    const NodeId was = imported_.nodes[pending.back().first].source;
    const NodeId now = program.nodes[pending.back().second].source;
    pending.pop_back();
    const ExprNode& node = imported_.expr(was);
    const auto [paired, isNew] = pairs.emplace(was, now);
    if (std::ranges::count(inputs, was) > 0 || isParameter(imported_, was)) {
      const bool isSame = paired->second == now || (node.value && givenValueOf(model_, now));
      if (!isSame || !mayStandFor(was, now)) return false;
    } else if (node.kind == ExprKind::Constant) {
      const Tensor value = givenValueOf(model_, now);
      if (!value || !haveSameBits(node.value, value)) return false;
    } else if (paired->second != now) {
      return false;
    } else if (node.serial < layer.serial && !node.origin.tensors.empty()) {
      // The converter looked through an input, to a tensor before it.
      const SourceTensor* earlier = tensorNamed(node.origin.tensors[0]);
      if (earlier == nullptr || earlier->node != now) return false;
    } else if (isNew) {
      if (!isSameStep(node, program.expr(now)) || isParameter(program, now)) return false;
      for (size_t i = 0; i < node.operands.size(); ++i)
        pending.emplace_back(imported_.graph.nodes[was].operands[i], program.graph.nodes[now].operands[i]);
    }
  }
  return true;
}

void UnchangedLayers::add(const onnx::NodeProto& proto, const LayerRecord& layer, int64_t fromOpset, int64_t toOpset) {
  Pairs pairs;
  const auto valueOf = [&](const ExprNode& weight) {
    const auto imported = importedIds_.find(&weight);
    const auto paired = imported == importedIds_.end() ? pairs.end() : pairs.find(imported->second);
    return paired == pairs.end() ? Tensor() : givenValueOf(model_, paired->second);
  };
  const Node outline = Copier(source_, valueOf).node(proto);
  if (!keepsMeaning(outline, fromOpset, toOpset)) return;
  std::vector<const SourceTensor*> read;
  std::vector<NodeId> inputs;
  for (const std::string& name : tensorsReadBy(outline)) {
    if (read.emplace_back(tensorNamed(name)) == nullptr) return;
    inputs.push_back(read.back()->imported);
  }

  std::vector<SourceTensor*> results;
  for (const std::string& name : outline.outputs) {
    if (name.empty()) continue;
    SourceTensor& result = tensors_.at(name);
    if (result.node != kNoId && isParameter(model_.program(), result.node)) {
      // A cut has put an input in its place, unless the layer only passes on one that goes by another name.
      const std::string& symbol = model_.program().expr(result.node).symbol;
      if (std::ranges::count(inputs, result.imported) == 0 || symbol == name || symbol == layer.name) continue;
    }
    if (result.node != kNoId && (result.imported == kNoId || !pair(result.imported, result.node, layer, inputs, pairs)))
      return;
    results.push_back(&result);
  }

  Copier copier(source_, valueOf);
  Copy copy{copier.node(proto), {}};
  copy.node.layer = layer.name;
  for (const SourceTensor* tensor : read) {
    const auto paired = pairs.find(tensor->imported);
    const std::optional<Operand> operand = operandFor(*tensor, paired == pairs.end() ? kNoId : paired->second);
    if (!operand) return;
    // What is written anew within a branch is no tensor of the graph.
    const bool isNew = operand->node != kNoId && holderOf(operand->node) == nullptr;
    if (isNew && isInBranch(model_.program(), operand->node)) return;
    copy.operands.push_back(*operand);
  }
  if (copier.lacking()) return;
  for (SourceTensor* result : results) {
    result->layer = layers_.size();
    const bool computes = result->node != kNoId && std::ranges::count(inputs, result->imported) == 0;
    // A sequence is one value in ONNX, and many in a translation.
    if (computes && !model_.deductions()[result->node].type.isTuple()) holders_.emplace(result->node, result);
  }
  layers_.push_back(std::move(copy));
}

const UnchangedLayers::SourceTensor* UnchangedLayers::tensorNamed(const std::string& name) const {
  const auto found = tensors_.find(name);
  return found == tensors_.end() ? nullptr : &found->second;
}

const UnchangedLayers::SourceTensor* UnchangedLayers::resultOfLayer(const std::string& name) const {
  const auto found = soleOutputs_.find(name);
  return found == soleOutputs_.end() ? nullptr : tensorNamed(found->second);
}

const onnx::ValueInfoProto* UnchangedLayers::declarationOf(const std::string& name) const {
  const auto found = declarations_.find(name);
  return found == declarations_.end() ? nullptr : found->second;
}

const UnchangedLayers::SourceTensor* UnchangedLayers::holderOf(NodeId id) const {
  const auto found = holders_.find(id);
  return found == holders_.end() ? nullptr : found->second;
}

std::optional<UnchangedLayers::Operand> UnchangedLayers::operandFor(const SourceTensor& tensor, NodeId id) const {
  if (id == kNoId) id = tensor.node;
  const Tensor constant = id == kNoId ? Tensor() : model_.program().expr(id).value;
  const bool isAsKnown = constant && tensor.known.value && haveSameBits(tensor.known.value, constant);
  if (isAsKnown || (tensor.layer && id == tensor.node)) return Operand{&tensor};
  if (id == kNoId ? !tensor.known.value.isTensor() : model_.deductions()[id].type.isTuple()) return std::nullopt;
  return Operand{&tensor, id};
}

}  // namespace relayscope::to_onnx
