#include "core/ops/operators.h"

namespace relayscope {

void addNetworkOperators(Registry& /*registry*/) {}

}  // namespace relayscope
