// Pairs the outputs, whatever their values and shapes: if those are unlike, that is the fault to report.
#pragma once

#include <vector>

#include "core/compare/matching/their_graph.h"
#include "core/compare/models/model_pair.h"

namespace relayscope::compare {

/// By name, and else by place. It replaces any other pair of an output, but for one that `rules` asks for.
void pairOutputs(const ModelPair& models, const NameRules& rules, Pairing& pairing);

/// A dump's outputs.
struct Heads {
  std::vector<Pair> pairs;
  /// Whether they are known to be in the model's order.
  bool areInOrder = true;
};

Heads headsOf(const std::vector<DumpNode>& dump);

/// By place, once the kernels have been matched.
void pairHeads(const Side& side, const Heads& heads, const NameRules& rules, Pairing& pairing);

}  // namespace relayscope::compare
