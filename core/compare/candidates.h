// Weighs the nodes that one of the other side's kernels could be, by their work and by their values.
#pragma once

#include <optional>
#include <vector>

#include "core/compare/comparator.h"
#include "core/compare/frontier.h"
#include "core/compare/their_graph.h"

namespace relayscope::compare {

struct Candidate {
  Subgraph subgraph;
  /// The kernel's result, as it would have to be read.
  Counterpart counterpart;
  WorkDistance workDistance{};
  bool isSameWork = false;
  /// Whether one is of floats and the other of integers.
  bool isOtherKind = false;
};

/// The likeliest by structure comes first.
using Candidates = std::vector<Candidate>;

/// Each `find` gives nothing if there is no such candidate. All but the first pass over the nodes that have been
/// placed.
class CandidateSearch {
 public:
  CandidateSearch(const Side& ours, const Frontier& frontier, const Comparator& comparator,
                  Recomputation& recomputation)
      : ours_(ours), frontier_(frontier), comparator_(comparator), recomputation_(recomputation) {}

  /// `work` is that of the kernel and of the unplaced ones before it.
  Candidates candidatesFor(const TheirNode& theirs, std::vector<Subgraph> subgraphs, const Work& work) const;

  const Candidate* findAgreeing(const Candidates& candidates) const;
  /// One that agrees but for factors or an order, which a compiler may bring in and make up for later.
  /// If the other side `isCompiled` from ours, the factors must be ones that ours has.
  const Candidate* findTransformed(const Candidates& candidates, const Work& work, bool isCompiled) const;
  /// With `alike`, only among those that apply the same functions.
  std::optional<Candidate> findNearest(const Candidates& candidates, bool alike) const;
  bool hasSameWork(const Candidates& candidates) const;

 private:
  bool isOpen(const Candidate& candidate) const;
  Assessment assess(const Candidate& candidate, bool recomputed) const;

  const Side& ours_;
  const Frontier& frontier_;
  const Comparator& comparator_;
  Recomputation& recomputation_;
};

}  // namespace relayscope::compare
