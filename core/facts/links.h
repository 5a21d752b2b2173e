// The ways along which a fact about one tensor may hold for another.
#pragma once

#include <optional>
#include <vector>

#include "core/ir/program.h"

namespace relayscope {

/// `to` is a call of an operator on the data `from`, a field of it, or a variable, call or branch that passes it on.
struct Link {
  NodeId from;
  NodeId to;
  /// For a call of an operator, which operand. The fields of a tuple share its position.
  size_t position = 0;
};

/// For a call of a function that the program names: from each argument to its parameter, and from the result to the
/// call.
std::vector<Link> passingsOf(const Program& program, NodeId call);

class Links {
 public:
  enum class Direction : uint8_t { Downstream, BothWays };

  explicit Links(const Program& program);

  /// The node that makes the value, seen through written tuples and through functions that are called from one place,
  /// such as fused kernels. Links join only such nodes.
  NodeId makerOf(NodeId id) const { return makers_[id]; }

  /// Each node without a fact takes that of the nearest node with one. `cross(link, fact, isDownstream)` gives the fact
  /// as it is at the link's other end, or nothing.
  template <class Fact, class Cross>
  void spread(std::vector<std::optional<Fact>>& facts, Direction direction, Cross cross) const {
    std::vector<NodeId> reached;
    for (NodeId id = 0; id < facts.size(); ++id) {
      if (facts[id]) reached.push_back(id);
    }
    for (size_t next = 0; next < reached.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
      const NodeId id = reached[next];
      for (const Link& link : links_[id]) {
        const bool isDownstream = link.from == id;
        const NodeId other = isDownstream ? link.to : link.from;
        if (facts[other] || (!isDownstream && direction == Direction::Downstream)) continue;
        facts[other] = cross(link, *facts[id], isDownstream);
        if (facts[other]) reached.push_back(other);
      }
    }
  }

 private:
  void findMakers(const Program& program);
  void linkTo(const Program& program, NodeId id);
  void add(NodeId from, NodeId to, size_t position = 0);

  std::vector<NodeId> makers_;
  /// Those that begin or end at each node.
  std::vector<std::vector<Link>> links_;
};

/// A tuple's first field, or else the type itself.
Type leadingType(const Type& type);

}  // namespace relayscope
