// A program as one flat graph of values.
#pragma once

#include <map>
#include <vector>

#include "core/ir/program.h"

namespace relayscope {

/// A function that is called from one place, such as a fused kernel, is seen through: its nodes read the call's
/// arguments, and the call only passes its result on.
class FlatGraph {
 public:
  struct Node {
    std::vector<NodeId> inputs;
    std::vector<NodeId> users;
    /// In order().
    uint32_t position = kNoId;
    /// Whether its value follows from those of its inputs, unlike that of a loop, a branch or anything in a loop.
    bool computable = false;
  };

  /// `listed` holds the program's statements in evaluation order. A node whose value is `given` reads nothing.
  FlatGraph(const Program& program, const std::vector<NodeId>& listed, const std::map<NodeId, Type>& given);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  /// The listed nodes and what they read, each after its inputs.
  const std::vector<NodeId>& order() const { return order_; }

 private:
  void connect(const Program& program, const std::vector<NodeId>& listed, const std::map<NodeId, Type>& given);
  void sort(const Program& program, const std::vector<NodeId>& listed);

  std::vector<Node> nodes_;
  std::vector<NodeId> order_;
};

}  // namespace relayscope
