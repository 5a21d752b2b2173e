// A model's outputs as the tensors of a trace.
#pragma once

#include <string>
#include <vector>

#include "core/compare/side.h"

namespace relayscope::compare {

struct Output {
  std::string name;
  NodeId node;
  /// Which of the node's tensors it is.
  size_t leaf = 0;
};

/// The paths of the tensors that the trace can give of a node, as from leafPaths().
std::vector<std::string> pathsIn(const Side& side, NodeId id);

/// In the model's order, with tuples flattened. Those that the run did not compute or keep are among them.
std::vector<Output> outputsOf(const Side& side);

}  // namespace relayscope::compare
