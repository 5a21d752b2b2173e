// Every operator that can be run.
#pragma once

#include "core/ir/operator.h"

namespace relayscope {

const Registry& operators();

/// Each calls the families of its folder.
void addTensorOperators(Registry& registry);
void addNetworkOperators(Registry& registry);
void addOnnxOperators(Registry& registry);

}  // namespace relayscope
