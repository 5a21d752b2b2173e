// The families of neural-network operators, one a file.
#pragma once

#include "core/ops/declare.h"

namespace relayscope {

void addClassSuppressionOperators(Registry& registry);
void addConvolutionOperators(Registry& registry);
void addCorrelationOperators(Registry& registry);
void addDeformableConvolutionOperators(Registry& registry);
void addDilationOperators(Registry& registry);
void addFixedPointOperators(Registry& registry);
void addGradientOperators(Registry& registry);
void addGridSampleOperators(Registry& registry);
void addLossOperators(Registry& registry);
void addMultiboxOperators(Registry& registry);
void addNormalizationOperators(Registry& registry);
void addPoolingOperators(Registry& registry);
void addProductOperators(Registry& registry);
void addProposalOperators(Registry& registry);
void addQuantizationOperators(Registry& registry);
void addQuantizedActivationOperators(Registry& registry);
void addQuantizedArithmeticOperators(Registry& registry);
void addQuantizedLayerOperators(Registry& registry);
void addRearrangementOperators(Registry& registry);
void addRegionOperators(Registry& registry);
void addResizeOperators(Registry& registry);
void addSimulatedQuantizationOperators(Registry& registry);
void addSoftmaxOperators(Registry& registry);
void addSuppressionOperators(Registry& registry);
void addWinogradOperators(Registry& registry);

}  // namespace relayscope
