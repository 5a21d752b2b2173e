#include "core/passes/simplify/surroundings.h"

namespace relayscope {
namespace {

bool isMarked(const ExprNode& function, std::string_view name) {
  const Attribute* mark = findAttribute(function.attributes, name);
  return mark != nullptr && (mark->whole != 0 || !mark->text.empty());
}

}  // namespace

bool isOptimizable(const ExprNode& function) {
  return !isMarked(function, "Compiler") && !isMarked(function, "Extern") && !isMarked(function, "SkipOptimization");
}

Surroundings::Surroundings(const Module& module) {
  const Schedule schedule = scheduleModule(module);
  // A scope is numbered after its parent.
  for (ScopeId id = 0; id < schedule.scopes.size(); ++id) {
    const Schedule::Scope& scope = schedule.scopes[id];
    const Expr& owner = schedule.nodes[scope.owner].expr;
    const bool global = scope.parent == kNoId;
    Region region = global ? Region() : regions_[scope.parent];
    region.parent = scope.parent;
    region.primitive |= isPrimitive(owner);
    if (global || isPrimitive(owner)) region.unit = id;
    if (global) region.offLimits = !isOptimizable(*owner);
    regions_.push_back(region);
  }
  for (const Schedule::Node& node : schedule.nodes) {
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
