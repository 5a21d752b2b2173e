#include "core/passes/pass.h"

namespace relayscope {

std::vector<Pass> restructuringPasses() { return {}; }

}  // namespace relayscope
