// The last part of planning: cutting the selected nodes into steps, and deciding which values outlive their last use.
#pragma once

#include <vector>

#include "core/run/plan.h"

namespace relayscope {

/// Fills in the plan's steps and retention. `wholes` are the steps that findWholeSteps() gave.
void layOutSteps(Plan& plan, std::vector<Step> wholes);

}  // namespace relayscope
