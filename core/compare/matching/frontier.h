// Our graph as the structural matcher explores it: what has been placed so far, and what lies just beyond.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "core/compare/matching/work.h"
#include "core/compare/side.h"

namespace relayscope::compare {

/// A node, with the work that leads to it from the nodes that have been placed.
struct Subgraph {
  NodeId end;
  std::vector<NodeId> nodes{};
  Work work{};
  /// How many placed nodes it reads beside those from which it was reached.
  size_t otherInputs = 0;
};

/// Nodes that repeat an earlier one's operator and operands are seen as that one, since a compiler may merge them.
/// The call of a fused function is seen as the last node inside it, so that fusing changes nothing.
class Frontier {
 public:
  /// Only what follows from `roots` counts: a compiler folds the rest into constants.
  Frontier(const Side& side, const std::vector<NodeId>& roots);

  NodeId original(NodeId id) const { return originals_[id]; }
  /// The node and those that repeat it. A call stands in for its function's last node if users know the value by it.
  const std::vector<NodeId>& duplicatesOf(NodeId id) const { return duplicates_[id]; }

  /// The node from which its value can be had, which is a call if the run did not keep the inside of the function.
  NodeId holderOf(NodeId id) const { return side_.has(id) || duplicates_[id].empty() ? id : duplicates_[id][0]; }

  void place(const Subgraph& subgraph);
  bool isPlaced(NodeId id) const { return placed_[id]; }
  /// Whether it is placed, or lies inside a kernel that is.
  bool isCovered(NodeId id) const { return placed_[id] || covered_[id]; }

  /// The starts themselves, and the tensors after them that about so much work can reach.
  std::vector<Subgraph> subgraphsAfter(const std::vector<NodeId>& starts, const Work& work) const;
  /// The work of the subgraph and of the sums and factors that follow it, among which a compiler may move a scale.
  Work withFollowingArithmetic(const Subgraph& subgraph) const;
  /// Whether a quantised join reads the node, and so brings it to another scale.
  bool isRescaledForJoin(NodeId id) const;
  /// Some tensors of that shape that have no place yet, wherever they are after `after`.
  std::vector<Subgraph> unplacedOfShape(const Shape& shape, NodeId after) const;
  Subgraph subgraphOf(NodeId end, const std::vector<NodeId>& starts = {}) const;

 private:
  void addCall(NodeId call);
  /// Stops early, and gives nothing, once the subgraph does more than that.
  std::optional<Subgraph> subgraphWithin(NodeId end, const std::vector<NodeId>& starts, size_t mostWork,
                                         size_t mostProducts) const;

  const Side& side_;
  std::vector<bool> live_;
  std::vector<bool> placed_;
  std::vector<bool> covered_;
  std::vector<NodeId> originals_;
  std::vector<std::vector<NodeId>> duplicates_;
  /// The positions of each original's users, which are originals too. Of very many, those that are done are taken out.
  std::vector<std::set<uint32_t>> readers_;
  std::vector<Work> work_;
};

}  // namespace relayscope::compare
