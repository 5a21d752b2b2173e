#include "core/ops/tensor/families.h"

#include "core/ops/operators.h"

namespace relayscope {

void addTensorOperators(Registry& registry) {
  addActivationOperators(registry);
  addBinaryOperators(registry);
  addCoordinateOperators(registry);
  addCreationOperators(registry);
  addDiagonalOperators(registry);
  addEinsumOperators(registry);
  addFourierOperators(registry);
  addGatherOperators(registry);
  addIdentityOperators(registry);
  addJoinOperators(registry);
  addPaddingOperators(registry);
  addRandomOperators(registry);
  addRearrangeOperators(registry);
  addReductionOperators(registry);
  addReshapeOperators(registry);
  addScanOperators(registry);
  addScatterOperators(registry);
  addSequenceOperators(registry);
  addSliceOperators(registry);
  addSortingOperators(registry);
  addSparseMatrixOperators(registry);
  addUnaryOperators(registry);
}

}  // namespace relayscope
