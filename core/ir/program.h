// A module laid out for evaluation: lets resolved away, scopes flattened into blocks, closures' captures found.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ir/indexed_graph.h"
#include "core/ir/uses.h"

namespace relayscope {

struct Program {
  struct Node {
    /// The node that holds its value: another one for a let, its variable, a global and a WithUnused.
    NodeId source = kNoId;
    /// The sources of its operands, without branches and bodies.
    std::vector<NodeId> arguments;
    /// What it needs from outside itself: its arguments, and whatever its branches or body use.
    std::vector<NodeId> dependencies;
    /// The function whose calls compute it. kNoId for constants, constructors and global functions.
    NodeId function = kNoId;
    /// Its place among the locals of such a call.
    uint32_t slot = 0;
    /// The statement of main's own block, or the global function, that it lies in. kNoId if it is not inside one.
    NodeId enclosure = kNoId;
    /// Whether its value is at once that of its function.
    bool isTail = false;
    /// For a constructor.
    uint32_t tag = 0;
  };

  struct Block {
    std::vector<NodeId> statements;
    NodeId result = kNoId;
  };

  struct Routine {
    /// Sorted.
    std::vector<NodeId> captures;
    uint32_t slots = 0;
  };

  explicit Program(Module source);

  const ExprNode& expr(NodeId id) const { return graph.expr(id); }
  const Block& mainBlock() const { return blocks[graph.nodes[main].inner[0]]; }
  /// Whether the interpreter proper evaluates it, unlike a call of an operator, a tuple or a field.
  bool isControl(NodeId id) const;
  NodeId resultOf(NodeId function) const { return blocks[graph.nodes[function].inner[0]].result; }
  /// The call of a function that is called from one place and used in no other way. Otherwise kNoId.
  NodeId soleCallOf(NodeId function) const;

  Module module;
  IndexedGraph graph;
  NodeId main;
  std::vector<Node> nodes;
  /// Where each node stands among the `arguments` of others.
  Uses uses;
  /// One for each scope, though those of lets stay empty.
  std::vector<Block> blocks;
  std::map<NodeId, Routine> routines;
  std::map<std::string, uint32_t> constructorTags;
  /// What a run may be given: main's parameters, then the constants that the source left out.
  std::vector<NodeId> parameters;
  bool writesReferences = false;
};

inline bool isUnsupported(const ExprNode& expr) { return expr.kind == ExprKind::Call && expr.op == nullptr; }

/// "nn.foo (line 3), nn.bar (lines 4, 9)" for the calls that cannot be run, or nothing.
std::string listUnsupported(const Program& program);

}  // namespace relayscope
