#include "core/passes/simplify/expr/flow.h"

#include "core/ir/graph.h"
#include "core/passes/simplify/surroundings.h"

namespace relayscope {

Flow::Flow(const Module& module) : tree_(1) {
  // Until a node has a place of its own, it has the common ancestor of its users so far.
  for (const GlobalFunction& global : module.functions) {
    if (isOptimizable(*global.function)) places_[global.function.get()] = 0;
  }
  const std::vector<Expr> nodes = nodesInOrder(module);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const auto reached = places_.find(node->get());
    if (reached == places_.end()) continue;
    const uint32_t place = reached->second = add(*node, reached->second);
    if ((*node)->op != nullptr) calls_.push_back(*node);
    if (findAttribute((*node)->attributes, "PartitionedFromPattern") != nullptr) continue;
    const std::span<const Expr> operands = (*node)->operands;
    for (const Expr& operand : (*node)->kind == ExprKind::WithUnused ? operands.last(1) : operands) {
      uint32_t& junction = places_.emplace(operand.get(), place).first->second;
      junction = commonAncestor(junction, place);
    }
  }
}

uint32_t Flow::add(const Expr& node, uint32_t parent) {
  const Entry& above = tree_[parent];
  const Entry& hop = tree_[above.jump];
  const bool evenHops = above.depth - hop.depth == hop.depth - tree_[hop.jump].depth;
  tree_.push_back({node, parent, evenHops ? hop.jump : parent, above.depth + 1});
  return static_cast<uint32_t>(tree_.size() - 1);
}

uint32_t Flow::commonAncestor(uint32_t left, uint32_t right) const {
  if (tree_[left].depth < tree_[right].depth) std::swap(left, right);
  while (tree_[left].depth > tree_[right].depth) {
    left = tree_[tree_[left].jump].depth >= tree_[right].depth ? tree_[left].jump : tree_[left].parent;
  }
  while (left != right) {
    const bool overshoots = tree_[left].jump == tree_[right].jump;
    left = overshoots ? tree_[left].parent : tree_[left].jump;
    right = overshoots ? tree_[right].parent : tree_[right].jump;
  }
  return left;
}

}  // namespace relayscope
