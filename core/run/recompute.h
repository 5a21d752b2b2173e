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

/// A graph of values, some of which are known.
class PartialGraph {
 public:
  virtual ~PartialGraph() = default;

 protected:
  /// Computes the targets in their order, each after whatever it needs that is not known, and gives the value of the
  /// last. No other value is held beyond its last use.
  Value computeAll(std::span<const NodeId> targets);

  /// What the node's users read, or no value if it has to be computed.
  virtual Value known(NodeId id) = 0;
  virtual std::span<const NodeId> inputsOf(NodeId id) const = 0;
  virtual Value compute(NodeId id, std::span<const Value> inputs) = 0;
};

/// It uses the run's own kernels, so a node with the same operands has the same bits as in the run. Nodes that
/// are evaluated in the graph's order cost one run between them, whatever is substituted.
class Recomputation final : public PartialGraph {
 public:
  /// Without `graph`, it reaches only main's own statements, and takes no substitutes.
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
  Value known(NodeId id) override;
  std::span<const NodeId> inputsOf(NodeId id) const override;
  Value compute(NodeId id, std::span<const Value> inputs) override;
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
};

}  // namespace relayscope
