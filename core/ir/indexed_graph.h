// A module with its nodes numbered and put in order. The printer, type inference and the interpreter all walk this
// and not the graph, so none of them recurses deeper than scopes nest.
//
// A shared node belongs to the innermost scope that holds all its uses, as in TVM.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/module.h"

namespace relayscope {

using NodeId = uint32_t;
using ScopeId = uint32_t;
inline constexpr uint32_t kNoId = UINT32_MAX;

struct IndexedGraph {
  struct Node {
    Expr expr;
    /// One for each of `expr->operands`.
    std::vector<NodeId> operands;
    /// Where it is computed or, for a variable, bound. kNoId for a global function.
    ScopeId scope = kNoId;
    /// A function's body, an if's branches, a match's arms, or the scope of a let that stands inside an expression.
    std::vector<ScopeId> inner;
  };

  struct Statement {
    NodeId node;
    /// Whether this binds a let's variable, and does not compute the node.
    bool binds;
  };

  struct Scope {
    ScopeId parent = kNoId;
    NodeId owner = kNoId;
    uint32_t depth = 0;
    /// A function's parameters, or the variables of an arm's pattern.
    std::vector<NodeId> variables;
    /// Variables, globals, constructors and WithUnused are never statements, and a constant only if it has a name.
    std::vector<Statement> statements;
    /// What follows the last let, without any WithUnused around it.
    NodeId result = kNoId;
  };

  const ExprNode& expr(NodeId id) const { return *nodes[id].expr; }
  const Scope& bodyOf(NodeId function) const { return scopes[nodes[function].inner[0]]; }

  /// Operands come before their users.
  std::vector<Node> nodes;
  std::vector<Scope> scopes;
  /// One for each of the module's functions and side values.
  std::vector<NodeId> functions;
  std::vector<NodeId> sideValues;
};

enum class SideValues : uint8_t { Include, Omit };

/// Fails if a variable is used outside its scope or bound twice, or if scopes nest beyond the limit.
IndexedGraph indexModule(const Module& module, SideValues sideValues = SideValues::Include);

/// Numbers the nameless statements that the printer will put on lines of their own, with numbers not used before.
void numberNodes(const Module& module);

}  // namespace relayscope
