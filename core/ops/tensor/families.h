// The families of tensor operators, one a file.
#pragma once

#include "core/ir/operator.h"

namespace relayscope {

void addActivationOperators(Registry& registry);
void addBinaryOperators(Registry& registry);
void addCreationOperators(Registry& registry);
void addGatherOperators(Registry& registry);
void addIdentityOperators(Registry& registry);
void addJoinOperators(Registry& registry);
void addPaddingOperators(Registry& registry);
void addRearrangeOperators(Registry& registry);
void addReductionOperators(Registry& registry);
void addReshapeOperators(Registry& registry);
void addSliceOperators(Registry& registry);
void addUnaryOperators(Registry& registry);

}  // namespace relayscope
