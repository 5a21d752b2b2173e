// Goes through a finished run again, one node at a time, so that an analysis sees every value whatever the trace kept:
// those of fused groups, of functions and of each round of a loop.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/run/edit.h"
#include "core/run/task.h"
#include "core/run/trace.h"

namespace relayscope {

/// One value that a node took.
struct Evaluation {
  NodeId node;
  /// Empty for what was given or is constant, and for the result of a function, a branch or a read.
  std::span<const Value> arguments;
  const Value& value;
  /// Whether it was there before the run: a parameter, a constant, or a node that was set.
  bool isGiven;
  /// How many values the node took before this one.
  size_t round;
  /// How many evaluations came before. It is the same in every replay of a trace.
  size_t ordinal;
  /// The statement of main that is under way.
  NodeId statement;
  /// Of a call inside a function or branch.
  double milliseconds;
  /// Null unless the value is a large operand with a small change, as a loop makes them.
  const Edit* edit;
};

/// Returns whether to go on.
using Visitor = std::function<bool(const Evaluation&)>;
/// Is told of each value that a function's parameter or a pattern's variable takes.
using Binder = std::function<void(NodeId, const Value&)>;

/// Visits the parameters and literals, and then the nodes in their order. What the trace stores of main's own calls is
/// not computed again.
Task<> replay(const Trace& trace, Visitor visit, Binder bind = {});

/// The same for one of main's own statements, from the values of its dependencies.
Task<> replayStatement(const Trace& trace, NodeId statement, std::span<const Value> inputs, Visitor visit, Binder bind);

/// The tensors in a value and in the tuples within it. Those in data types were seen when they were made.
std::vector<Tensor> tensorsIn(std::span<const Value> values);
inline std::vector<Tensor> tensorsIn(const Value& value) { return tensorsIn({&value, 1}); }

/// Tells a tensor from every other that is alive, and stays with it through tuples, variables and calls. A later tensor
/// may have the same, so what is noted under it must be written anew for each that is made.
using TensorKey = const void*;
inline TensorKey keyOf(const Tensor& tensor) { return &tensor.shape(); }

/// Whether the evaluation made the tensor, and did not only pass it on.
bool makes(const Program& program, const Evaluation& evaluation, const Tensor& tensor);

/// In a round after the first, the operand of which the result is a view. Else null.
const Tensor* viewedBy(const Evaluation& evaluation, const Tensor& result);

}  // namespace relayscope
