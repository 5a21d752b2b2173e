#include "core/passes/simplify/expr/flow.h"

#include "core/ir/graph.h"
#include "core/passes/simplify/surroundings.h"
#include "core/passes/survey.h"

namespace relayscope {

Flow::Flow(const Module& module) {
  // Until a node has a place of its own, it has the common ancestor of its users so far.
  for (const GlobalFunction& global : module.functions) {
    if (isOptimizable(global.function)) places_[global.function.get()] = Ancestry::kTop;
  }
  const std::vector<Expr> nodes = nodesInOrder(module);
  const ExprMap<bool> writers = findWriters(module, nodes);
  uint8_t unweighted = 0;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const auto reached = places_.find(node->get());
    if (reached == places_.end()) continue;
    const Ancestry::Member place = reached->second = tree_.add(reached->second);
    members_.push_back(*node);
    if ((*node)->op != nullptr && !writers.contains(node->get())) calls_.push_back(*node);
    if (findAttribute((*node)->attributes, "PartitionedFromPattern") != nullptr) continue;
    const std::span<const Expr> operands = (*node)->operands;
    for (const Expr& operand : (*node)->kind == ExprKind::WithUnused ? operands.last(1) : operands) {
      Ancestry::Member& junction = places_.emplace(operand.get(), place).first->second;
      junction = tree_.meet(junction, place, unweighted);
    }
  }
}

}  // namespace relayscope
