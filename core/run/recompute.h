// Computes values of a run again: those that its trace did not store, and those that follow from substitutes.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/facts/flat_graph.h"
#include "core/run/live_values.h"
#include "core/run/trace.h"

namespace relayscope {

/// It uses the run's own kernels, so a node with the same operands has the same bits as in the run. Nodes that
/// are evaluated in the graph's order cost one run between them, whatever is substituted.
class Recomputation {
 public:
  /// Without `graph`, it takes no substitutes.
  explicit Recomputation(Trace& trace, const FlatGraph* graph = nullptr);

  /// From now on, the node's users read what `make` gives in place of its own value, unless it gives none.
  void substitute(NodeId id, std::function<Value()> make);
  void withdraw(NodeId id);
  /// What the node's users read in place of its own value, if anything.
  Value substituteOf(NodeId id);
  /// Whether anything on the way to the node has been substituted.
  bool affects(NodeId id) const { return id < affected_.size() && affected_[id]; }

  /// The node's own value, from the nearest substitutes before it. No value if it cannot be computed from them.
  Value evaluate(NodeId id);

 private:
  /// If it need not be computed.
  Value ownValue(NodeId id) const;
  Value madeSubstitute(NodeId id);
  /// Makes the substitutes that the node's value follows from.
  void makeSubstitutesFor(NodeId target);
  Value computeFromKnown(NodeId target);
  /// Whether only running its statement again can give its value.
  bool needsInterpreter(NodeId id) const;
  std::span<const NodeId> inputsOf(NodeId id) const;
  Value compute(NodeId id, std::span<const Value> inputs);
  Value interpret(NodeId id, std::span<const Value> inputs);
  Value runKernel(NodeId id, std::span<const Value> inputs) const;

  Trace& trace_;
  const FlatGraph* graph_;
  std::map<NodeId, std::function<Value()>> substitutes_;
  std::vector<bool> affected_;
  /// The substitutes that have been made, and the nodes' own values. Without a graph, the trace remembers those.
  std::optional<LiveValues> made_;
  std::optional<LiveValues> computed_;
  /// What the present evaluation starts from.
  std::map<NodeId, Value> reading_;
  /// The nodes that it has yet to take from the interpreter, with the values of those whose statement has run.
  std::map<NodeId, Value> interpreted_;
};

}  // namespace relayscope
