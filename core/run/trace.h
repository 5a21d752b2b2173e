// The record of one run. It can produce every kept value, though it stores only some and computes the rest again.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "core/ir/flatten.h"
#include "core/run/histories.h"
#include "core/run/plan.h"

namespace relayscope {

struct Timing {
  NodeId node;
  std::string_view kernel;
  double milliseconds;
  /// The first node of the step, which has the time of all of it.
  NodeId step;
};

/// Takes the place of the trace in what happens inside functions and branches, for an analysis that goes through a run.
class Watcher {
 public:
  virtual ~Watcher() = default;

  virtual Value evaluate(NodeId id, std::span<const Value> arguments) = 0;
  virtual void record(NodeId id, const Value& value, size_t times) = 0;
};

class FlatGraph;
class LiveValues;

class Trace {
 public:
  /// `budget` bounds the bytes that it stores beside inputs and outputs.
  Trace(std::shared_ptr<Plan> plan, double budget);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Whether get() can give it. Nothing is computed.
  bool has(const Target& target) const;

  // Reading. These fail, with the reason, for what was not run or not kept.

  Value get(const Target& target);
  /// Every value that the node took, oldest first, up to limits::kHistory and to as many bytes as the budget.
  std::vector<Value> history(const Target& target);
  std::vector<Tensor> outputs();
  /// The listed nodes that get() can give, and those that were evaluated.
  std::vector<NodeId> readable() const;
  std::vector<NodeId> executed() const;
  /// The parameters whose values were generated.
  std::vector<NodeId> generated() const;

  /// For a reader who goes through the graph in order. While the result is held, so are the values that were computed
  /// again and that later nodes need, whatever the budget. Reading every node then costs one run at most.
  std::shared_ptr<LiveValues> beginPass(const FlatGraph& graph);

  Plan& plan() const { return *plan_; }
  const std::shared_ptr<Plan>& sharedPlan() const { return plan_; }

  // Writing, for the run.

  /// The last value of a node that was run, computed again if it is not stored.
  Value obtain(NodeId id);
  /// The node's last value if it is at hand, or else no value.
  Value stored(NodeId id) const;
  /// The node is about to be computed again.
  void moveTo(NodeId id);
  /// Holds a value that was computed again, for the next few reads.
  void remember(NodeId id, const Value& value);
  /// Notes a value that the interpreter made. A node that is not kept need not give it.
  void record(NodeId id, const Value& value, const Occasion& occasion);
  /// The run has no more use for the value: it is stored or dropped as the plan and the budget say.
  void retire(NodeId id);
  /// A write can close a cycle, which the trace breaks when it goes.
  void writeReference(const Value& reference, Value target);
  /// Made when first asked for, so that a program without functions and branches pays nothing for it.
  Histories& histories();

  /// By node. Those inside functions and branches are here only while they are being evaluated, or if they are set.
  std::vector<Value> values;
  std::vector<bool> evaluated;
  /// Nodes whose values were taken over from an earlier trace, stored or not.
  std::vector<bool> reused;
  std::vector<Timing> timings;
  /// How many nodes have been computed again, for reads or from substitutes.
  size_t recomputed = 0;
  Warnings warnings;
  Watcher* watcher = nullptr;

 private:
  /// What counts against the budget.
  double allHeldBytes() const { return heldBytes_ + (histories_ ? histories_->bytes() : 0); }
  bool isRecorded(NodeId id) const { return histories_ && histories_->has(id); }
  /// Gives `take` the node's values, oldest first, until it returns false.
  void visitHistory(NodeId id, const std::function<bool(const Value&)>& take);
  /// Whether its value came with the run, and so is there whatever is kept.
  bool isSupplied(NodeId id) const;
  /// Whether it was run and kept.
  bool isReadable(NodeId id) const;
  Value find(NodeId id);
  [[noreturn]] void explainAbsence(NodeId id) const;

  std::shared_ptr<Plan> plan_;
  double budget_;
  /// In `values`.
  double heldBytes_ = 0;
  double offeredBytes_ = 0;
  std::unique_ptr<Histories> histories_;
  /// The last few values that were computed again, since reads tend to follow the graph.
  std::deque<std::pair<NodeId, Value>> recent_;
  std::weak_ptr<LiveValues> pass_;
  std::vector<Value> references_;
};

}  // namespace relayscope
