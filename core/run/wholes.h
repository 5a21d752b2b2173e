// Finds the nodes that a kernel of their own takes whole, whatever the shapes: an importer's composites, and weights
// that need not be widened because only products and convolutions read them.
#pragma once

#include <vector>

#include "core/run/plan.h"

namespace relayscope {

/// Gives those among main's statements, and adds those inside branches and functions to the plan's `innerSteps`. No
/// node is in two steps, and each step can run where its last member stands.
std::vector<Step> findWholeSteps(Plan& plan);

}  // namespace relayscope
