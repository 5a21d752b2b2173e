#include "core/ops/operators.h"

namespace relayscope {

void addOnnxOperators(Registry& /*registry*/) {}

}  // namespace relayscope
