// A module with its nodes numbered, scoped and typed: what a pass looks at when one node is not enough to go by.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/ir/deduce.h"
#include "core/ir/indexed_graph.h"

namespace relayscope {

struct Survey {
  explicit Survey(Module source);

  NodeId size() const { return static_cast<NodeId>(graph.nodes.size()); }
  const Expr& expr(NodeId id) const { return graph.nodes[id].expr; }
  const std::vector<NodeId>& operands(NodeId id) const { return graph.nodes[id].operands; }
  const Type& type(NodeId id) const { return deductions[id].type; }

  /// Whether the node stands, at any depth, in one of the scopes that `owner` opens.
  bool isInside(NodeId id, NodeId owner) const;
  NodeId globalAround(NodeId id) const;
  /// Whether it lies in a global function that is not optimizable.
  bool isExempt(NodeId id) const;
  /// The global function that a Global names.
  NodeId functionNamed(NodeId global) const;

  /// A new node like this one, over other operands. Variables stay the nodes they are, since patterns hold them.
  Expr copy(NodeId id, std::vector<Expr> newOperands) const;

  /// Makes a node over its rebuilt operands.
  using Maker = std::function<Expr(NodeId id, std::vector<Expr> operands)>;
  /// Names the node that `user` is to have as its operand number `position`, or kNoId to be given null.
  using Redirect = std::function<NodeId(NodeId user, size_t position)>;
  /// Makes every node anew, in their order. `made` has an entry for each, which a maker may read for earlier nodes.
  Module rebuild(std::vector<Expr>& made, const Maker& make, const Redirect& redirect = {}) const;

  Module module;
  IndexedGraph graph;
  std::vector<Deduction> deductions;

 private:
  std::map<std::string, NodeId> globals_;
};

/// Whether a function has that attribute, with any value but 0.
bool isMarked(const Expr& function, std::string_view attribute);

/// Whether passes work on a global function. They leave one that is marked Compiler, Extern or SkipOptimization.
bool isOptimizable(const Expr& function);

}  // namespace relayscope
