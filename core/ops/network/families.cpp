// Registers the neural-network operators.
#include "core/ops/network/families.h"

#include "core/ops/operators.h"

namespace relayscope {

void addNetworkOperators(Registry& registry) {
  addClassSuppressionOperators(registry);
  addConvolutionOperators(registry);
  addCorrelationOperators(registry);
  addDeformableConvolutionOperators(registry);
  addDilationOperators(registry);
  addFixedPointOperators(registry);
  addGradientOperators(registry);
  addGridSampleOperators(registry);
  addLossOperators(registry);
  addMultiboxOperators(registry);
  addNormalizationOperators(registry);
  addPoolingOperators(registry);
  addProductOperators(registry);
  addProposalOperators(registry);
  addQuantizationOperators(registry);
  addQuantizedActivationOperators(registry);
  addQuantizedArithmeticOperators(registry);
  addQuantizedLayerOperators(registry);
  addRearrangementOperators(registry);
  addRegionOperators(registry);
  addResizeOperators(registry);
  addSimulatedQuantizationOperators(registry);
  addSoftmaxOperators(registry);
  addSuppressionOperators(registry);
  addWinogradOperators(registry);
}

}  // namespace relayscope
