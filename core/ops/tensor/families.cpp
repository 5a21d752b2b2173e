#include "core/ops/tensor/families.h"

#include "core/ops/operators.h"

namespace relayscope {

void addTensorOperators(Registry& registry) {
  addActivationOperators(registry);
  addBinaryOperators(registry);
  addCreationOperators(registry);
  addGatherOperators(registry);
  addIdentityOperators(registry);
  addJoinOperators(registry);
  addPaddingOperators(registry);
  addRearrangeOperators(registry);
  addReductionOperators(registry);
  addReshapeOperators(registry);
  addSliceOperators(registry);
  addUnaryOperators(registry);
}

}  // namespace relayscope
