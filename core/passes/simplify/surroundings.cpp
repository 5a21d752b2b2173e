#include "core/passes/simplify/surroundings.h"

#include <algorithm>

#include "core/passes/effects.h"

namespace relayscope {

ExprMap<bool> findWriters(const Module& module, std::span<const Expr> nodes) {
  ExprMap<bool> writers;
  if (std::ranges::count(nodes, ExprKind::RefWrite, &ExprNode::kind) == 0) return writers;
  const Survey survey(module);
  const std::vector<bool> writes = findEffects(survey, writesReference);
  for (NodeId id = 0; id < survey.size(); ++id) {
    if (writes[id]) writers[survey.expr(id).get()] = true;
  }
  return writers;
}

Surroundings::Surroundings(const Module& module) {
  const IndexedGraph graph = indexModule(module);
  // A scope is numbered after its parent.
  for (ScopeId id = 0; id < graph.scopes.size(); ++id) {
    const IndexedGraph::Scope& scope = graph.scopes[id];
    const Expr& owner = graph.nodes[scope.owner].expr;
    const bool global = scope.parent == kNoId;
    Region region = global ? Region() : regions_[scope.parent];
    region.parent = scope.parent;
    region.primitive |= isPrimitive(owner);
    if (global || isPrimitive(owner)) region.unit = id;
    if (global) region.offLimits = !isOptimizable(owner);
    regions_.push_back(region);
  }
  for (const IndexedGraph::Node& node : graph.nodes) {
    scopes_.emplace(node.expr.get(), node.scope == kNoId ? node.inner[0] : node.scope);
  }
}

bool Surroundings::encloses(ScopeId outer, ScopeId inner) const {
  while (inner != kNoId && inner != outer) inner = regions_[inner].parent;
  return inner == outer;
}

Module rewriteFunctions(const Module& module, Expr (*rule)(Rewriter& rewriter, const Expr& node)) {
  const Surroundings surroundings(module);
  Rewriter rewriter(module);
  rewriter.sweep(
      [&](const Expr& node) { return surroundings.isOffLimits(rewriter.original()) ? nullptr : rule(rewriter, node); });
  return rewriter.module();
}

}  // namespace relayscope
