// Type inference for a whole module.
#pragma once

#include <map>
#include <vector>

#include "core/ir/deduce.h"
#include "core/ir/indexed_graph.h"

namespace relayscope {

enum class InferenceGoal : uint8_t {
  /// Fails for an ill-typed program, and falls back on the types that the source states.
  Check,
  /// The same fallback, but what is ill-typed is Unknown.
  Describe,
  /// For one run: nothing is taken on trust, and what is ill-typed is Unknown, since the run may never come to it.
  Plan,
};

struct InferenceRequest {
  InferenceGoal goal = InferenceGoal::Check;
  /// These replace what would be inferred: about parameters, absent constants and nodes that a run sets.
  std::map<NodeId, Deduction> given{};
  /// Whether an untyped operand takes a likely type where several would fit, as the other operand's in a broadcast.
  bool guessesOperands = false;
  /// Whether a fused function that is called once is inferred again for its arguments, which may tell more.
  bool entersFusedCalls = false;
  /// Where a stated type that disagrees is reported.
  Warnings* warnings = nullptr;
};

/// One for each of the graph's nodes.
std::vector<Deduction> inferModule(const Module& module, const IndexedGraph& graph, const InferenceRequest& request);

}  // namespace relayscope
