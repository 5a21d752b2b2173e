#include "core/ops/operators.h"

namespace relayscope {

void addTensorOperators(Registry& /*registry*/) {}

}  // namespace relayscope
