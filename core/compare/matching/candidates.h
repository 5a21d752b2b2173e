// Weighs the nodes that one of the other side's kernels could be, by their work and by their values.
#pragma once

#include <vector>

#include "core/compare/judging/comparator.h"
#include "core/compare/matching/frontier.h"
#include "core/compare/matching/their_graph.h"

namespace relayscope::compare {

struct Candidate {
  Subgraph subgraph;
  /// The kernel's result, as it would have to be read.
  Counterpart counterpart;
  WorkDistance workDistance{};
  bool isSameWork = false;
  /// Whether one is of floats and the other of integers.
  bool isOtherKind = false;
  /// Whether a compiler has put plain arithmetic in the place of an operator, so that a kernel may end in its middle.
  bool isLowered = false;
  /// Whether a dump's integers are too narrow to be this node's.
  bool isTooNarrow = false;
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

  /// Whether it has our node's value, in our run or on the other side's inputs.
  bool agrees(const Candidate& candidate) const;
  /// With `through`, only among those that are computed from that node's substitute.
  const Candidate* findAgreeing(const Candidates& candidates, NodeId through = kNoId) const;
  /// One that agrees but for factors or an order, which a compiler may bring in and make up for later.
  /// If the other side `isCompiled` from ours, the factors must be ones that ours has.
  const Candidate* findTransformed(const Candidates& candidates, const Work& work, bool isCompiled) const;
  /// One for each node, the nearest first. With `alike`, only those that apply the same functions.
  Candidates findNearest(const Candidates& candidates, bool alike) const;
  bool hasSameWork(const Candidates& candidates) const;

 private:
  /// All but the way in which the tensor is laid out.
  Candidate candidateFor(const TheirNode& theirs, const Subgraph& subgraph, DType dtype, const Work& work) const;
  bool isOpen(const Candidate& candidate) const;
  Assessment assess(const Candidate& candidate, bool recomputed) const;

  const Side& ours_;
  const Frontier& frontier_;
  const Comparator& comparator_;
  Recomputation& recomputation_;
};

}  // namespace relayscope::compare
