// Finds our node for each of the other side's kernels, going forward from the inputs.
//
// A kernel's candidates are the nodes that its work can reach from where its inputs were placed. It takes the likeliest
// that has its values, with our nodes run on the other side's tensors once the two have parted. If none has, it is
// either faulty or something that only the compiler computes. It counts as faulty if a candidate does the very same
// work, or if what reads it shows that the program must have its value; otherwise its work is added to its readers'.
#pragma once

#include <optional>
#include <vector>

#include "core/compare/kernels.h"
#include "core/compare/replay.h"
#include "core/compare/territory.h"

namespace relayscope::compare {

class Matcher {
 public:
  Matcher(const Party& ours, std::vector<Kernel> kernels, Pairing& pairing);

  size_t done() const { return next_; }
  size_t total() const { return kernels_.size(); }
  /// Deals with the next kernel, and after the last lists those that have no node.
  void advance();

 private:
  struct Candidate {
    Region region;
    Counterpart counterpart;
    Unlikeness unlikeness;
    bool isSameWork;
  };

  struct Progress {
    /// Our nodes from which its readers' work is counted. Empty if it follows from constants alone.
    std::vector<NodeId> starts;
    /// The kernels between those and its readers, which have no node: none if it has one itself.
    std::vector<size_t> unplaced;
    /// Set if so many have no node that they are no longer counted.
    bool isLost = false;
    bool isPaired = false;
    /// The node that it would be, but for factors or an order that the compiler may have introduced.
    std::optional<Candidate> suspect;
    std::vector<size_t> readers;
  };

  void match(size_t index);
  /// Gathers where the kernel starts from, and returns the work since.
  Work trackInputs(size_t index);
  std::vector<Candidate> candidatesFor(const Kernel& kernel, std::vector<Region> regions, const Work& work) const;
  const Candidate* findAgreeing(const std::vector<Candidate>& candidates);
  const Candidate* findFaulty(size_t index, const Work& work, const std::vector<Candidate>& candidates);
  /// Whether a kernel before this one was faulty after all, as shown by this one agreeing once that is placed.
  bool convictSuspect(size_t index, const std::vector<Candidate>& candidates);
  bool mayBeTransformed(const Kernel& kernel, const Work& work, const Candidate& candidate);
  Finding assess(const Candidate& candidate, bool replayed);
  void place(size_t index, const Candidate& candidate);
  void listUnmatched();

  const Party& ours_;
  std::vector<Kernel> kernels_;
  Pairing& pairing_;
  /// With the default tolerances, so that the user's do not change what is paired.
  Judge judge_;
  Replay replay_;
  Territory territory_;
  std::vector<Progress> progress_;
  size_t next_ = 0;
  NodeId lastPlaced_ = kNoId;
};

}  // namespace relayscope::compare
