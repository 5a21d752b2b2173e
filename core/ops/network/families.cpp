// Registers the neural-network operators.
#include "core/ops/network/families.h"

#include "core/ops/operators.h"

namespace relayscope {

void addNetworkOperators(Registry& registry) {
  addConvolutionOperators(registry);
  addNormalizationOperators(registry);
  addPoolingOperators(registry);
  addProductOperators(registry);
  addRearrangementOperators(registry);
  addResizeOperators(registry);
  addSoftmaxOperators(registry);
}

}  // namespace relayscope
