// The time, arithmetic and bytes of each node of a run.
#pragma once

#include <string_view>
#include <vector>

#include "core/facts/cost.h"
#include "core/run/trace.h"

namespace relayscope {

/// Sums over all of a node's rounds. A statement of main that calls a function has the cost of all that it calls.
struct NodeProfile {
  NodeId node = kNoId;
  size_t calls = 0;
  Cost cost{};
  /// For main's own statements these are the run's, and for the others the replay's.
  double milliseconds = 0;
  std::string_view kernel{};
  NodeId fusedInto = kNoId;
};

/// In the order of the model's nodes.
std::vector<NodeProfile> profileOf(const Trace& trace);

}  // namespace relayscope
