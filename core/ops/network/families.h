// The families of neural-network operators, one a file.
#pragma once

#include "core/ir/call.h"

namespace relayscope {

void addConvolutionOperators(Registry& registry);
void addNormalizationOperators(Registry& registry);
void addPoolingOperators(Registry& registry);
void addProductOperators(Registry& registry);
void addRearrangementOperators(Registry& registry);
void addResizeOperators(Registry& registry);
void addSoftmaxOperators(Registry& registry);

}  // namespace relayscope
