#include "core/ops/operators.h"

#include "core/ops/network/families.h"
#include "core/ops/onnx/families.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

Registry declareAll() {
  Registry registry;
  for (const auto add : {addActivationOperators,   addBinaryOperators,    addCoordinateOperators, addCreationOperators,
                         addDiagonalOperators,     addEinsumOperators,    addFourierOperators,    addGatherOperators,
                         addIdentityOperators,     addJoinOperators,      addPaddingOperators,    addRandomOperators,
                         addRearrangeOperators,    addReductionOperators, addReshapeOperators,    addScanOperators,
                         addScatterOperators,      addSequenceOperators,  addSliceOperators,      addSortingOperators,
                         addSparseMatrixOperators, addUnaryOperators}) {
    add(registry);
  }
  for (const auto add : {addClassSuppressionOperators,
                         addConvolutionOperators,
                         addCorrelationOperators,
                         addDeformableConvolutionOperators,
                         addDilationOperators,
                         addFixedPointOperators,
                         addGradientOperators,
                         addGridSampleOperators,
                         addLossOperators,
                         addMultiboxOperators,
                         addNormalizationOperators,
                         addPoolingOperators,
                         addProductOperators,
                         addProposalOperators,
                         addQuantizationOperators,
                         addQuantizedActivationOperators,
                         addQuantizedArithmeticOperators,
                         addQuantizedLayerOperators,
                         addRearrangementOperators,
                         addRegionOperators,
                         addResizeOperators,
                         addSimulatedQuantizationOperators,
                         addSoftmaxOperators,
                         addSuppressionOperators,
                         addWinogradOperators}) {
    add(registry);
  }
  for (const OnnxFamily family :
       {onnxAttentionOperators(), onnxControlOperators(), onnxDetectionOperators(), onnxIndexingOperators(),
        onnxMathOperators(), onnxQuantizationOperators(), onnxRecurrentOperators(), onnxReductionOperators(),
        onnxResizeOperators(), onnxSamplingOperators(), onnxShapeOperators(), onnxSignalOperators(),
        onnxWindowOperators()}) {
    declare(registry, family);
  }
  return registry;
}

}  // namespace

void declare(Registry& registry, const Declaration& row) {
  registry.add({.name = std::string(row.name),
                .operands = row.operands,
                .traits = row.traits.traits,
                .fusion = row.traits.fusion,
                .attributes = std::string(row.attributes),
                .type = row.type,
                .kernel = row.kernel,
                .reads = row.traits.reads,
                .operandType = row.operandType,
                .terms = row.terms});
}

void declare(Registry& registry, std::span<const Declaration> rows) {
  for (const Declaration& row : rows) declare(registry, row);
}

const Registry& operators() {
  static const Registry registry = declareAll();
  return registry;
}

}  // namespace relayscope
