// When the interpreter can let go of the locals of a function or branch.
#pragma once

#include <utility>
#include <vector>

#include "core/run/plan.h"

namespace relayscope {

/// The variables and statements of a scope, but for its result, in the order of their last uses. Before each stands the
/// number of the block's statements that must have run.
using LastUses = std::vector<std::pair<uint32_t, NodeId>>;

LastUses findLastUses(const Plan& plan, ScopeId scope);

}  // namespace relayscope
