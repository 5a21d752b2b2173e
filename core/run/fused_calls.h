// Planning for the functions that FuseOps makes, so that a fused program runs about as fast as its source.
#pragma once

#include <vector>

#include "core/run/plan.h"

namespace relayscope {

/// Looks into each function without control flow that main calls once, where it stands. Fills in the plan's
/// `invariant`, which is how a weight that is passed in stays packed, and its `innerSteps`.
void planFusedCalls(Plan& plan, const std::vector<Deduction>& deductions);

}  // namespace relayscope
