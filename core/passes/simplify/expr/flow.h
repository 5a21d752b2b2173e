// Where the values of a module's nodes go, as far as they reach a result.
#pragma once

#include "core/ir/expr_map.h"
#include "core/ir/module.h"
#include "core/passes/ancestry.h"

namespace relayscope {

/// It leaves out lines that nothing uses, and functions that are not to be rewritten.
class Flow {
 public:
  explicit Flow(const Module& module);

  /// Those of registered operators, users first, but for any with a write to a reference among its operands.
  const std::vector<Expr>& callsFromLast() const { return calls_; }
  /// The nearest node through which all its uses pass.
  const Expr& postDominator(const Expr& node) const { return members_[tree_.parentOf(places_.at(node.get()))]; }

 private:
  Ancestry tree_;
  /// The tree's top stands for what lies beyond the results.
  std::vector<Expr> members_{1};
  ExprMap<Ancestry::Member> places_;
  std::vector<Expr> calls_;
};

}  // namespace relayscope
