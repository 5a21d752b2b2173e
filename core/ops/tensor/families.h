// The families of tensor operators, one a file.
#pragma once

#include "core/ops/declare.h"

namespace relayscope {

void addActivationOperators(Registry& registry);
void addBinaryOperators(Registry& registry);
void addCoordinateOperators(Registry& registry);
void addCreationOperators(Registry& registry);
void addDiagonalOperators(Registry& registry);
void addEinsumOperators(Registry& registry);
void addFourierOperators(Registry& registry);
void addGatherOperators(Registry& registry);
void addIdentityOperators(Registry& registry);
void addJoinOperators(Registry& registry);
void addPaddingOperators(Registry& registry);
void addRandomOperators(Registry& registry);
void addRearrangeOperators(Registry& registry);
void addReductionOperators(Registry& registry);
void addReshapeOperators(Registry& registry);
void addScanOperators(Registry& registry);
void addScatterOperators(Registry& registry);
void addSequenceOperators(Registry& registry);
void addSliceOperators(Registry& registry);
void addSortingOperators(Registry& registry);
void addSparseMatrixOperators(Registry& registry);
void addUnaryOperators(Registry& registry);

}  // namespace relayscope
