// Quantised convolutions, products and pooling: the plain ones, on operands without their zero points.
#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/network/convolution.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/pooling.h"
#include "core/ops/network/products.h"
#include "core/ops/network/qnn/quantization.h"
#include "core/ops/network/terms.h"

namespace relayscope {
namespace {

// The operands are data, weights, their two zero points and their two scales, which only label the result.
constexpr size_t kDataZero = 2;
constexpr size_t kWeightZero = 3;

void checkIntegers(const Call& call, DType result) {
  for (size_t operand = 0; operand <= kWeightZero; ++operand) integerDType(call, operand);
  for (size_t operand = kWeightZero + 1; operand < call.count(); ++operand) floatDType(call, operand);
  if (!call.has("out_dtype") || !isInteger(result)) {
    fail(ErrorCode::Attribute, "out_dtype must be an integer dtype, but is ", call.attribute("out_dtype"));
  }
}

void checkZeroPoints(const Call& call, size_t operand, int64_t channels, int64_t alternative = 1) {
  const int64_t count = elementCount(call.shape(operand));
  require(count == 1 || extentsAgree(count, channels) || extentsAgree(count, alternative), "argument ", operand + 1,
          " must hold one zero point, or one for each of ", channels, " channels, but its shape is ",
          call.shape(operand));
}

/// Weights that are stored by group may have a zero point for each position on their stored O axis.
int64_t storedOutputs(const Convolution& convolution) {
  if (!convolution.transposed) return convolution.groups;
  return convolution.outputChannels == kAnyExtent ? kAnyExtent : convolution.outputChannels / convolution.groups;
}

ByChannel<int32_t> weightZeroPoints(const Call& call, const Convolution& convolution) {
  ByChannel<int32_t> given = zeroPointsOf(call.tensor(kWeightZero));
  const size_t count = given.values.size();
  const auto outputs = static_cast<size_t>(convolution.outputChannels);
  if (given.isUniform()) return given;
  ByChannel<int32_t> points;
  for (size_t i = 0; i < outputs; ++i)
    points.values.push_back(given[convolution.transposed ? i % count : i / (outputs / count)]);
  return points;
}

Type convolutionType(const Call& call) {
  const Convolution convolution(call);
  checkIntegers(call, convolution.dtype);
  checkZeroPoints(call, kDataZero, convolution.inputChannels);
  checkZeroPoints(call, kWeightZero, convolution.outputChannels, storedOutputs(convolution));
  return convolution.resultType();
}

Value convolutionKernel(const Call& call) {
  if (elementCount(call.result().shape()) == 0) return call.allocate();
  const Convolution convolution(call);
  const Tensor data =
      subtractZeroPoints(convolution.canonicalData(call.tensor(0)), zeroPointsOf(call.tensor(kDataZero)), 1);
  const Tensor weights =
      subtractZeroPoints(convolution.canonicalWeights(call.tensor(1)), weightZeroPoints(call, convolution), 0);
  return convolution.storedOutput(convolve(convolution, data, weights)).rowMajor();
}

Terms quantizedConvolutionTerms(const Call& call, size_t element) {
  return convolutionTerms(call, element,
                          {zeroPointsOf(call.tensor(kDataZero)), weightZeroPoints(call, Convolution(call))});
}

Type productType(const Call& call) {
  const Product product(call);
  checkIntegers(call, product.dtype);
  requireSingle(call, kDataZero, "the data's zero point");
  checkZeroPoints(call, kWeightZero, product.columns);
  return product.resultType();
}

Value productKernel(const Call& call) {
  const Product product(call);
  const Tensor left =
      subtractZeroPoints(product.canonicalLeft(call.tensor(0)), zeroPointsOf(call.tensor(kDataZero)), 0);
  // By columns, which is how weights are stored and how the product reads them.
  const Tensor columns = subtractZeroPoints(product.canonicalRight(call.tensor(1)).transposed({0, 2, 1}),
                                            zeroPointsOf(call.tensor(kWeightZero)), 1);
  return product.storedOutput(multiplyMatrices(left, columns.transposed({0, 2, 1}), product.dtype));
}

Terms quantizedProductTerms(const Call& call, size_t element) {
  return productTerms(call, element, {zeroPointsOf(call.tensor(kDataZero)), zeroPointsOf(call.tensor(kWeightZero))});
}

Type averagePoolType(const Call& call) {
  checkQuantization(call, 1);
  checkQuantization(call, 3);
  return Type::tensor(integerDType(call, 0), Pooling(call).storedShape());
}

Value averagePoolKernel(const Call& call) {
  const Pooling pooling(call);
  const Tensor data = requantize(call.tensor(0), {Quantization::of(call, 1), Quantization::of(call, 3), DType::Int32});
  const Tensor averages = pooling.storedOutput(pool(pooling, pooling.canonicalData(data)));
  return saturatedTensor(call.dtype(0), averages.shape(), elementsOf<int64_t>(averages));
}

}  // namespace

void addQuantizedLayerOperators(Registry& registry) {
  constexpr OperandRoles kOperands = "data weight zero-point zero-point scale scale";
  const auto addConvolution = [&](const char* name, DeclaredTraits traits, bool transposed) {
    declare(registry,
            {name, kOperands, traits.with(QuantizationRule::Accumulates), convolutionAttributes(2, transposed),
             convolutionType, convolutionKernel, convolutionWeightType, quantizedConvolutionTerms});
  };
  const auto addProduct = [&](const char* name, const char* attributes, Type (*weights)(const Call&, size_t)) {
    declare(registry, {name, kOperands, traits::kProduct.with(QuantizationRule::Accumulates), attributes, productType,
                       productKernel, weights, quantizedProductTerms});
  };
  addConvolution("qnn.conv2d", traits::kConvolution, false);
  addConvolution("qnn.conv2d_transpose", traits::kTransposedConvolution.with(Fusion::Opaque), true);
  addProduct("qnn.dense", kDenseAttributes, denseWeightType);
  addProduct("qnn.contrib_dense_pack", kDensePackAttributes, denseWeightType);
  addProduct("qnn.batch_matmul", kBatchMatmulAttributes, nullptr);
  declare(registry, {"qnn.avg_pool2d", "data scale zero-point result-scale result-zero-point",
                     traits::pooling(Computation::Mean).with(QuantizationRule::Requantizes),
                     poolAttributes(PoolKind::Average, 2), averagePoolType, averagePoolKernel});
}

}  // namespace relayscope
