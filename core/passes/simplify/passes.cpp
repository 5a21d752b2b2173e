#include "core/passes/pass.h"

namespace relayscope {

std::vector<Pass> simplifyingPasses() { return {}; }

}  // namespace relayscope
