// Finds our node for each of the other side's kernels, going forward from the inputs.
//
// A kernel's candidates are the nodes that its work can reach from where its inputs were placed. It takes the likeliest
// that has its values, with our nodes run on the other side's tensors once the two have parted. If none has, it is
// either faulty or something that only the compiler computes, such as half of a quantised sum. It counts as faulty if a
// candidate does the very same work, if what reads it shows that the program must have its value, or if a later kernel
// agrees only on that assumption. Otherwise its work is added to its readers'.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/compare/matching/candidates.h"

namespace relayscope::compare {

class Matcher {
 public:
  Matcher(const Side& ours, std::vector<TheirNode> graph, Pairing& pairing);

  size_t done() const { return next_; }
  size_t total() const { return graph_.size(); }
  /// Deals with the next kernel, and after the last lists those that have no node.
  void advance();

 private:
  struct State {
    /// Our nodes from which its readers' work is counted. Empty if it follows from constants alone.
    std::vector<NodeId> starts;
    /// The kernels between those and its readers, which have no node: none if it has one itself.
    std::vector<size_t> unplaced;
    /// Set if so many have no node that they are no longer counted.
    bool isUntracked = false;
    bool isPaired = false;
    /// The node that it is if it is faulty, and whether the two agree but for factors or an order.
    std::optional<Candidate> tentative;
    bool isTransformed = false;
    std::vector<size_t> readers;
  };

  void match(size_t index);
  /// Gathers where the kernel starts from, and returns the work since.
  Work trackInputs(size_t index);
  /// Whether an earlier kernel was faulty after all, since this one agrees once that is placed. If so, it is, and those
  /// from there to this one are matched again.
  bool confirmTentative(size_t index, const Candidates& candidates);
  /// Whether one of a later kernel's candidates agrees once our node has the value that `assumed` gives it.
  bool agreesGiven(const Candidate& assumed, const Candidates& later);
  /// Whether what reads the kernel shows that the program must have its value.
  bool mustBeOurs(size_t index, const Work& work, const Candidates& nearest, bool isAlike) const;
  /// A faulty kernel is as far from several nodes. This is the one on whose account its readers agree, or else the
  /// first.
  const Candidate& chooseByReaders(size_t index, Work work, const Candidates& nearest);
  /// The kernel to name for a value: the last with a product, if those after it only convert the result.
  const std::string& kernelBehind(size_t index) const;
  void placeDisagreeing(size_t index, const Work& work, Candidates candidates);
  /// Whether the node's value has turned up only now, after an earlier kernel that was taken to be faulty. That one did
  /// part of a sum that was regrouped, and this one takes its place.
  bool replaceDisagreeing(size_t index, Candidate agreeing);
  /// The two results belong together, even if the way to them cannot be followed.
  void placeOutput(size_t index);
  void place(size_t index, const Candidate& candidate);
  void listUnmatched();

  const Side& ours_;
  std::vector<TheirNode> graph_;
  Pairing& pairing_;
  /// With the default tolerances, so that the user's do not change what is paired.
  Comparator comparator_;
  Recomputation recomputation_;
  Frontier frontier_;
  CandidateSearch search_;
  std::vector<State> states_;
  /// The nodes whose kernels disagree, each with that kernel.
  std::map<NodeId, std::pair<size_t, Subgraph>> disagreeing_;
  /// The originals of our outputs.
  std::set<NodeId> outputs_;
  size_t next_ = 0;
  NodeId lastPlaced_ = kNoId;
};

}  // namespace relayscope::compare
