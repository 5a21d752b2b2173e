#include "core/ir/layer.h"

#include <algorithm>
#include <unordered_set>

#include "core/ir/graph.h"

namespace relayscope {
namespace {

bool isLineNumber(const std::string& name) {
  return name.starts_with('%') && name.find_first_not_of("0123456789", 1) == std::string::npos;
}

/// How many values answer to each name.
std::unordered_map<std::string, size_t> countTensorNames(const Module& module) {
  std::unordered_map<std::string, size_t> counts;
  for (const Expr& node : nodesInOrder(module)) {
    for (const std::string& name : node->origin.tensors) ++counts[name];
  }
  for (const Expr& parameter : module.main()->parameters()) counts.emplace(parameter->symbol, 1);
  return counts;
}

bool takesSpan(const ExprNode& node) {
  const bool isFusedCall = node.kind == ExprKind::Apply && isPrimitive(node.operands[0]);
  return node.kind >= ExprKind::Call && node.kind <= ExprKind::Field && !isFusedCall;
}

}  // namespace

std::string describe(const LayerRecord& layer) { return concat(layer.name, " (", layer.op, ")"); }

LayerRef addLayer(LayerRecord layer, std::span<const Expr> nodes, const Expr& result) {
  LayerRef added = LayerRecorder().begin(std::move(layer));
  for (const Expr& node : nodes) node->origin.layer = added;
  if (!result) return added;
  result->origin.resultOf.push_back(added);
  std::vector<std::string>& tensors = result->origin.tensors;
  if (added->outputs.size() == 1 && std::ranges::count(tensors, added->outputs[0]) == 0)
    tensors.push_back(added->outputs[0]);
  return added;
}

void LayerSpans::expect(const ExprNode& node) {
  if (std::ranges::count(node.origin.resultOf, node.origin.layer) == 0) return;
  const ExprNode* line = &node;
  while (line->kind == ExprKind::Let) line = line->body().get();
  // Where the result can have no span, as an if cannot, the name would select another of the layer's lines.
  if (takesSpan(*line)) unfinished_[node.origin.layer.get()] = line;
}

std::string LayerSpans::next(const ExprNode& node) {
  if (!takesSpan(node)) return "";
  const Origin& origin = node.origin;
  const auto found = unfinished_.find(origin.layer.get());
  if (found == unfinished_.end()) return origin.resultOf.empty() ? "" : origin.resultOf[0]->name;
  if (found->second == &node) unfinished_.erase(found);
  return origin.layer->name;
}

LayerRef LayerRecorder::begin(LayerRecord layer) {
  layer.serial = makeTuple({})->serial;
  if (!open_.empty()) layer.parent = open_.back();
  if (layer.parent && layer.scope.empty()) layer.scope = layer.parent->scope;
  return open_.emplace_back(layers_.emplace_back(std::make_shared<LayerRecord>(std::move(layer))));
}

void LayerRecorder::assign(std::span<const Expr> outputs, const Expr& result) {
  const LayerRef& layer = open_.back();
  if (result) result->origin.resultOf.push_back(layer);
  std::unordered_set<const ExprNode*> seen;
  for (std::vector<Expr> pending(outputs.begin(), outputs.end()); !pending.empty();) {
    const Expr node = std::move(pending.back());
    pending.pop_back();
    if (node->serial < layer->serial || node->kind == ExprKind::Var || !seen.insert(node.get()).second) continue;
    if (!node->origin.layer) node->origin.layer = layer;
    pending.insert(pending.end(), node->operands.begin(), node->operands.end());
  }
}

void LayerRecorder::finish(Module& module) {
  const std::unordered_map<std::string, size_t> tensors = countTensorNames(module);
  std::unordered_set<std::string> taken;
  std::vector<LayerRecord*> nameless;
  const auto take = [&](LayerRecord& layer, const std::string& name) {
    const auto found = tensors.find(name);
    const size_t own = !layer.outputs.empty() && layer.outputs[0] == name ? 1 : 0;
    if (isLineNumber(name) || (found != tensors.end() && found->second > own) || !taken.insert(name).second)
      return false;
    layer.name = name;
    return true;
  };
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    if (!take(**layer, (*layer)->name)) nameless.push_back(layer->get());
  }
  // The two branches of a choice may use the same tensor names.
  std::unordered_map<std::string, size_t> repeats;
  for (auto layer = nameless.rbegin(); layer != nameless.rend(); ++layer) {
    const std::string stem = (*layer)->outputs.empty() ? (*layer)->name : (*layer)->outputs[0];
    for (std::string name = stem; !take(**layer, name);) name = concat(stem, "#", ++repeats[stem]);
  }
  module.layers.assign(layers_.begin(), layers_.end());
}

}  // namespace relayscope
