// Which nodes are fused together.
//
// A node's post-dominator is the nearest node that every path from it to a result goes through. The node may join that
// one's group, and then so does everything on the paths between them, so a group has just one result.
#pragma once

#include <vector>

#include "core/passes/restructure/dataflow.h"

namespace relayscope {

/// For each node, the last node of its group. No group has more than `largest` nodes.
std::vector<NodeId> partition(const Dataflow& graph, size_t largest);

}  // namespace relayscope
