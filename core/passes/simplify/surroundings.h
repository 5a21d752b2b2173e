// Where the nodes of a module stand, which decides what a pass may do to them.
#pragma once

#include "core/ir/expr_map.h"
#include "core/ir/indexed_graph.h"
#include "core/passes/rewriter.h"

namespace relayscope {

/// Those of the module's `nodes` whose evaluation may write to a reference, so that no pass may leave them out.
ExprMap<bool> findWriters(const Module& module, std::span<const Expr> nodes);

class Surroundings {
 public:
  explicit Surroundings(const Module& module);

  /// Whether it lies in a global function that is not optimizable.
  bool isOffLimits(const Expr& node) const { return region(node).offLimits; }
  bool isInPrimitive(const Expr& node) const { return region(node).primitive; }

  ScopeId scopeOf(const Expr& node) const { return scopes_.at(node.get()); }
  /// The body of the innermost global or fused function around it. No node may be shared with another.
  ScopeId unitOf(const Expr& node) const { return region(node).unit; }
  /// A scope encloses itself.
  bool encloses(ScopeId outer, ScopeId inner) const;

 private:
  struct Region {
    ScopeId parent = kNoId;
    ScopeId unit = kNoId;
    bool offLimits = false;
    bool primitive = false;
  };

  const Region& region(const Expr& node) const { return regions_[scopeOf(node)]; }

  ExprMap<ScopeId> scopes_;
  std::vector<Region> regions_;
};

/// One sweep of a rule over the functions that are not off limits.
Module rewriteFunctions(const Module& module, Expr (*rule)(Rewriter& rewriter, const Expr& node));

}  // namespace relayscope
