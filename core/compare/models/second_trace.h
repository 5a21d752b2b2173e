// Pairs the nodes of two traces: by lineage or node for node, else by name, and what is left by structure.
#pragma once

#include <vector>

#include "core/compare/matching/their_graph.h"
#include "core/compare/models/model_pair.h"

namespace relayscope::compare {

class SecondTrace {
 public:
  /// Adds to `pairing` all that takes no search.
  SecondTrace(const Side& ours, const Side& theirs, const NameRules& rules, Pairing& pairing);

  /// What the matcher has to search. Empty if nothing is left for it.
  std::vector<TheirNode> graphToMatch() const;
  /// Where the matcher puts its pairs.
  Pairing& matched() { return matched_; }
  /// Takes those of the matcher's pairs that contradict no name, and pairs the outputs.
  void settle();
  /// Lists the other trace's layers, or its nodes, that are in no pair.
  void listUnpaired() const;

 private:
  void takeMatched(NodeId id, Pair pair);
  void noteQuantizedInputs() const;

  Pairing& pairing_;
  const NameRules& rules_;
  Kinship kinship_;
  ModelPair models_;
  Pairing matched_;
};

}  // namespace relayscope::compare
