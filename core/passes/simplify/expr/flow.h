// Where the values of a module's nodes go, as far as they reach a result.
#pragma once

#include "core/ir/expr_map.h"
#include "core/ir/module.h"

namespace relayscope {

/// It leaves out lines that nothing uses, and functions that are not to be rewritten.
class Flow {
 public:
  explicit Flow(const Module& module);

  /// Those of registered operators, users first.
  const std::vector<Expr>& callsFromLast() const { return calls_; }
  /// The nearest node through which all its uses pass.
  const Expr& postDominator(const Expr& node) const { return tree_[tree_[places_.at(node.get())].parent].node; }

 private:
  struct Entry {
    Expr node{};
    uint32_t parent = 0;
    /// A farther ancestor, placed as in a skew-binary list, so that any ancestor is found in logarithmic time.
    uint32_t jump = 0;
    uint32_t depth = 0;
  };

  uint32_t add(const Expr& node, uint32_t parent);
  uint32_t commonAncestor(uint32_t left, uint32_t right) const;

  /// The first entry stands for what lies beyond the results.
  std::vector<Entry> tree_;
  ExprMap<uint32_t> places_;
  std::vector<Expr> calls_;
};

}  // namespace relayscope
