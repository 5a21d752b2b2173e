#include "core/analysis/diagnosis/subjects.h"

#include <algorithm>

namespace relayscope {

bool liesIn(const Layer* layer, const Layer* outer) {
  while (layer != nullptr && layer != outer) layer = layer->parent;
  return layer != nullptr;
}

NodeId fusedCalleeOf(const Program& program, NodeId id) {
  if (program.expr(id).kind != ExprKind::Apply) return kNoId;
  const NodeId callee = program.nodes[id].arguments[0];
  return isPrimitive(program.graph.nodes[callee].expr) && program.soleCallOf(callee) == id ? callee : kNoId;
}

bool Subjects::includes(NodeId id) const {
  if (!byLayer_ || plan_.key.given.contains(id)) return true;
  const Program& program = plan_.program();
  // The call of a fused function has the value of that function's last layer, whichever layer the call belongs to.
  const NodeId fused = fusedCalleeOf(program, id);
  const Layer* last = fused == kNoId ? nullptr : layers_.of(program.resultOf(fused));
  const Layer* layer = last != nullptr ? last : layers_.of(id);
  // Several outputs go by their own names, and not as the fields of their layer's tuple.
  const bool holdsSeveral = layer != nullptr && id == layer->result && std::ranges::count(layer->results, id) == 0;
  if (layers_.isResult(id) && !holdsSeveral) return true;
  if (layer == nullptr) return program.expr(id).kind != ExprKind::Constant && nameOf(id);
  // A pass may have taken the layer's result away, and a run may stop inside a layer.
  const auto isOutside = [&](const Use& use) { return layers_.of(use.user) != layer; };
  // A fused function may begin with the rest of this layer.
  const auto leaves = [&](const Use& use) {
    const NodeId callee = fusedCalleeOf(program, use.user);
    if (callee == kNoId || use.position == 0) return isOutside(use);
    const std::vector<NodeId>& parameters = program.graph.bodyOf(callee).variables;
    return std::ranges::any_of(program.uses[parameters.at(use.position - 1)], isOutside);
  };
  return std::ranges::any_of(program.uses[id], leaves) || std::ranges::count(plan_.selection.outputs, id) > 0;
}

bool Subjects::introduces(const Evaluation& evaluation, const Tensor& tensor) {
  const bool isNew = makes(plan_.program(), evaluation, tensor);
  if (includes(evaluation.node)) return inner_.erase(keyOf(tensor)) > 0 || isNew;
  if (isNew) inner_.insert(keyOf(tensor));
  return false;
}

Subject Subjects::describe(NodeId id) const {
  const std::optional<std::string> name = nameOf(id);
  const Layer* layer = layerOf(id);
  if (layer == nullptr) return {name, {}, operationName(plan_.program().expr(id)), name.value_or("a literal")};
  const bool isOneOfSeveral = layers_.isResult(id) && name != layer->name;
  return {name, layer->name, layer->op, layers_.describe(id) + (isOneOfSeveral ? concat(", in ", *name, ",") : "")};
}

Subject Subjects::describeOwner(NodeId id) const {
  const Layer* layer = layerOf(id);
  return layer == nullptr ? describe(id) : Subject{layer->name, layer->name, layer->op, layers_.describe(id)};
}

std::optional<std::string> Subjects::nameOf(NodeId id) const {
  if (id == kNoId) return std::nullopt;
  const std::string& name = byLayer_ ? layers_.nameOf(id) : plan_.model->names().nameOf(id);
  return name.empty() ? std::nullopt : std::optional(name);
}

}  // namespace relayscope
