// The passes that restructuringPasses() lists.
#pragma once

#include "core/passes/pass.h"

namespace relayscope {

Pass fuseOpsPass();
Pass defuseOpsPass();
Pass backwardFoldScaleAxisPass();
Pass forwardFoldScaleAxisPass();
Pass deadCodeEliminationPass();
Pass removeUnusedFunctionsPass();
Pass toANormalFormPass();
Pass toGraphNormalFormPass();

}  // namespace relayscope
