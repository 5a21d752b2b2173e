// Every operator that can be run.
#pragma once

#include "core/ir/operator.h"

namespace relayscope {

const Registry& operators();

}  // namespace relayscope
