// The work that leads to a value from those that two models are known to share.
#pragma once

#include <set>
#include <vector>

#include "core/compare/models/model_pair.h"

namespace relayscope::compare {

/// Work in a form that is quick to add up and to compare.
struct Tally {
  void add(const Tally& other) {
    products += other.products;
    clamps += other.clamps;
    factors += other.factors;
    others += other.others;
    othersHash += other.othersHash;
    isOnIntegers = isOnIntegers || other.isOnIntegers;
  }

  size_t products = 0;
  size_t clamps = 0;
  size_t factors = 0;
  size_t others = 0;
  size_t othersHash = 0;
  bool isOnIntegers = false;
};

/// The way to a value from the nearest that have partners.
struct Step {
  /// Those that are computed, as our nodes.
  std::set<NodeId> starts{};
  /// The last of those that are computed, or else all the inputs, as nodes of its own model.
  std::vector<NodeId> forks{};
  Tally tally{};
  bool isComplete = true;
  bool endsQuantized = false;
};

/// Whether they start from the same values and have as many products.
bool haveSameStart(const Step& left, const Step& right);
/// Whether they do the same besides. A quantiser may have folded clamps into its ranges, and added its scales.
bool haveSameWork(const Step& left, const Step& right);

class Steps {
 public:
  Steps(const PairedModel& model, bool isOurs);

  /// The most products on any way to it from the inputs, which neither quantising nor fusing changes.
  size_t depthOf(NodeId id) const { return depths_[id]; }
  Step to(NodeId value) const;
  /// The other values that `step` could lead to: with its very work if `isExact`, or else with its products.
  std::vector<NodeId> rivalsOf(NodeId value, const Step& step, bool isExact) const;

 private:
  const PairedModel& model_;
  bool isOurs_;
  std::vector<Tally> tallies_;
  std::vector<size_t> depths_;
  /// By node: the last of the walks that reached it.
  mutable std::vector<size_t> visits_;
  mutable size_t walks_ = 0;
};

}  // namespace relayscope::compare
