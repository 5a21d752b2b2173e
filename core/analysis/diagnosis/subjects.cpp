#include "core/analysis/diagnosis/subjects.h"

#include <algorithm>

namespace relayscope {

bool liesIn(const Layer* layer, const Layer* outer) {
  while (layer != nullptr && layer != outer) layer = layer->parent;
  return layer != nullptr;
}

bool Subjects::includes(NodeId id) const {
  if (!byLayer_ || plan_.key.given.contains(id)) return true;
  const Layer* layer = layers_.of(id);
  // Several outputs go by their own names, and not as the fields of their layer's tuple.
  const bool holdsSeveral = layer != nullptr && id == layer->result && std::ranges::count(layer->results, id) == 0;
  if (layers_.isResult(id) && !holdsSeveral) return true;
  if (layer == nullptr) return plan_.program().expr(id).kind != ExprKind::Constant && nameOf(id);
  // A pass may have taken the layer's result away, and a run may stop inside a layer.
  const auto isOutside = [&](const Use& use) { return layers_.of(use.user) != layer; };
  return std::ranges::any_of(plan_.program().uses[id], isOutside) ||
         std::ranges::count(plan_.selection.outputs, id) > 0;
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
