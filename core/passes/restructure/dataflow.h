// The graph that fusion looks at: each node with its users, and how each of them reads it.
#pragma once

#include <vector>

#include "core/passes/survey.h"

namespace relayscope {

/// The values of Fusion, and one for tuples. Each is harder to fuse than those before it.
enum class Access : uint8_t { Elementwise, Broadcast, Injective, Reduction, OutputFusable, Tuple = 7, Opaque };

struct Dataflow {
  struct Edge {
    NodeId user;
    Access access;
  };

  struct Node {
    Access access = Access::Opaque;
    /// Whether its value is needed by something that no group can hold, such as a let, a branch or a result.
    bool escapes = false;
    /// Whether it is to be left as it is, not even given a function of its own.
    bool sealed = false;
    std::vector<Edge> users;
  };

  explicit Dataflow(const Survey& survey);

  std::vector<Node> nodes;
  /// As a walk from the results, left to right, finishes them. Where two nodes compete for a group, the first wins.
  std::vector<NodeId> order;
};

}  // namespace relayscope
