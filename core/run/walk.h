// The way to some nodes of a graph from the values that are known.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/ir/program.h"
#include "core/ir/value.h"

namespace relayscope {

/// Its user computes the nodes in order(). It holds no value beyond its last use.
class Walk {
 public:
  using Inputs = std::function<std::span<const NodeId>(NodeId)>;

  /// `known` gives what a node's users read, or no value if the node has to be computed.
  Walk(std::span<const NodeId> targets, Inputs inputsOf, const std::function<Value(NodeId)>& known);

  /// The targets in their order, each after whatever it needs that is not known.
  const std::vector<NodeId>& order() const { return order_; }
  /// Once for each node.
  std::vector<Value> takeInputs(NodeId id);
  void give(NodeId id, const Value& value);
  /// Takes the whole way, and gives the value of the last target.
  Value computeAll(const std::function<Value(NodeId, std::span<const Value>)>& compute);

 private:
  struct Entry {
    Value value;
    size_t uses = 0;
    bool isVisited = false;
  };

  Inputs inputsOf_;
  std::unordered_map<NodeId, Entry> entries_;
  std::vector<NodeId> order_;
};

}  // namespace relayscope
