// The nodes that need no run to tell their values: those of weights and shapes. Plans of one model share them.
#pragma once

#include <vector>

#include "core/run/plan.h"

namespace relayscope {

bool areAllMarked(const std::vector<NodeId>& ids, const std::vector<bool>& marked);

/// Fills in the plan's `precomputed` and `ofWeights`, and the initial values that need no kernel.
void findPrecomputedNodes(Plan& plan);
/// Decides for one statement of main, after its arguments. Its initial value is that of inference, or none.
void judgePrecomputed(Plan& plan, NodeId id);

/// Fills in `runsOnce`. `wholes` are the steps that findWholeSteps() gave.
void findNodesThatRunOnce(Plan& plan, const std::vector<Step>& wholes);

/// Takes over what the earlier plans computed from weights alone, and tells which nodes those are.
std::vector<bool> inheritWeights(Plan& plan, const std::list<std::shared_ptr<Plan>>& earlier);
/// Fills in `awaited`. `done` marks the nodes that an earlier plan has computed, whether or not it held their values.
void findAwaitedSteps(Plan& plan, const std::vector<bool>& done);

}  // namespace relayscope
