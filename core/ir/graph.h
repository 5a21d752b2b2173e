// Walking and copying expression graphs, without recursion.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/ir/module.h"

namespace relayscope {

/// Every node below the roots once, patterns' variables too, in the order in which they were made: operands first.
std::vector<Expr> nodesInOrder(std::span<const Expr> roots);
/// Of its functions and side values.
std::vector<Expr> nodesInOrder(const Module& module);

/// The variables that nothing in the expression binds, in the order in which a walk from left to right meets them.
std::vector<Expr> freeVariables(const Expr& expr);

/// A new node like this one, origin and all, over other operands. The caller may change it before anything uses it.
std::shared_ptr<ExprNode> copyNode(const ExprNode& node, std::vector<Expr> operands);

/// Sees a node and a copy of it over the mapped operands, and gives what is to stand in its place.
using NodeMapping = std::function<Expr(const Expr& node, std::shared_ptr<ExprNode> copy)>;

/// Makes every node anew, variables too, in their order, so that the result prints in that order and shares no node
/// with the original. A variable that is bound below the roots must be mapped to a variable.
std::vector<Expr> mapNodes(std::span<const Expr> roots, const NodeMapping& mapping);
Module mapNodes(const Module& module, const NodeMapping& mapping);

/// The least N such that no `%N` from there on is in use, here or in a model that this one was derived from.
uint64_t firstFreeNumber(const Module& module);

}  // namespace relayscope
