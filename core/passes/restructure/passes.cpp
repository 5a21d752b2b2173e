#include "core/passes/restructure/passes.h"

namespace relayscope {

std::vector<Pass> restructuringPasses() {
  return {removeUnusedFunctionsPass(),
          deadCodeEliminationPass(),
          backwardFoldScaleAxisPass(),
          forwardFoldScaleAxisPass(),
          fuseOpsPass(),
          defuseOpsPass(),
          toANormalFormPass(),
          toGraphNormalFormPass()};
}

}  // namespace relayscope
