// Which nodes read each node.
#pragma once

#include <vector>

#include "core/ir/indexed_graph.h"

namespace relayscope {

struct Use {
  NodeId user;
  /// Which of the user's operands it is.
  uint32_t position;
};

/// For each node, in the order of its users. A node that is read twice by one user has two uses.
using Uses = std::vector<std::vector<Use>>;

/// `operandsOf` gives the nodes that a node reads.
template <class OperandsOf>
Uses findUses(size_t nodes, OperandsOf operandsOf) {
  Uses uses(nodes);
  for (NodeId id = 0; id < nodes; ++id) {
    uint32_t position = 0;
    for (const NodeId operand : operandsOf(id)) uses[operand].push_back({id, position++});
  }
  return uses;
}

/// Declaring a variable is no use of it, and positions are counted from after the declarations.
inline Uses findUses(const IndexedGraph& graph) {
  return findUses(graph.nodes.size(), [&](NodeId id) {
    const ExprNode& node = graph.expr(id);
    const size_t declared = node.kind == ExprKind::Let ? 1 : 0;
    return std::span(graph.nodes[id].operands)
        .subspan(node.kind == ExprKind::Function ? node.parameters().size() : declared);
  });
}

}  // namespace relayscope
