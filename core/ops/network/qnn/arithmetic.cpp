// Combining quantised tensors: sums, products and concatenation.
#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/qnn/quantization.h"

namespace relayscope {
namespace {

// A binary operator takes its two tensors, then a scale and a zero point for each of them and for the result.
constexpr size_t kOutputScale = 6;

size_t scaleOf(size_t side) { return 2 + 2 * side; }

int64_t axisOf(const Call& call, size_t side) {
  return call.rank(side) <= 1 ? 0 : call.integer(side == 0 ? "lhs_axis" : "rhs_axis");
}

Quantization quantizationOf(const Call& call, size_t side) {
  return Quantization::of(call, scaleOf(side), axisOf(call, side), call.rank(side));
}

Type binaryType(const Call& call) {
  integerDType(call, 0);
  for (size_t side = 0; side < 2; ++side) checkQuantization(call, scaleOf(side), call.shape(side), axisOf(call, side));
  checkQuantization(call, kOutputScale);
  return broadcastRule(call);
}

std::vector<int64_t> broadcastElements(const Tensor& tensor, const Shape& shape) {
  return elementsOf<int64_t>(broadcastView(tensor, shape));
}

/// Each side is requantised by itself, so the output's zero point comes in twice and is taken out once.
Value addOrSubtract(const Call& call, int64_t sign) {
  const Shape& shape = call.result().shape();
  const Quantization output = Quantization::of(call, kOutputScale);
  const auto requantized = [&](size_t side) {
    return broadcastElements(requantize(call.tensor(side), {quantizationOf(call, side), output, DType::Int32}), shape);
  };
  std::vector<int64_t> values = requantized(0);
  const std::vector<int64_t> right = requantized(1);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<int32_t>(values[i] + sign * (right[i] - output.zeroPoints[0]));
  }
  return saturatedTensor(call.dtype(0), shape, std::move(values));
}

/// The axis of the result along which a side's scale changes, if it does.
std::optional<size_t> scaledAxis(const Call& call, size_t side) {
  if (extentsAgree(elementCount(call.shape(scaleOf(side))), 1)) return std::nullopt;
  return std::max(call.rank(0), call.rank(1)) - call.rank(side) + normalizeAxis(axisOf(call, side), call.rank(side));
}

Type multiplyType(const Call& call) {
  Type type = binaryType(call);
  const std::optional<size_t> left = scaledAxis(call, 0);
  const std::optional<size_t> right = scaledAxis(call, 1);
  require(!left || !right || left == right, "both sides' scales must lie along one axis, but lhs_axis is ",
          axisOf(call, 0), " and rhs_axis is ", axisOf(call, 1));
  return type;
}

Value multiplyKernel(const Call& call) {
  const Shape& shape = call.result().shape();
  if (elementCount(shape) == 0) return call.allocate();
  const Quantization left = quantizationOf(call, 0);
  const Quantization right = quantizationOf(call, 1);
  std::vector<int64_t> values =
      broadcastElements(subtractZeroPoints(call.tensor(0), left.zeroPoints, left.axis), shape);
  const std::vector<int64_t> factors =
      broadcastElements(subtractZeroPoints(call.tensor(1), right.zeroPoints, right.axis), shape);
  for (size_t i = 0; i < values.size(); ++i) values[i] *= factors[i];
  Quantization product{.zeroPoints = {{0}}, .axis = scaledAxis(call, 0).value_or(scaledAxis(call, 1).value_or(0))};
  for (size_t i = 0; i < std::max(left.scales.values.size(), right.scales.values.size()); ++i) {
    product.scales.values.push_back(left.scales[i] * right.scales[i]);
  }
  return requantize(tensorOf(DType::Int32, shape, values),
                    {product, Quantization::of(call, kOutputScale), call.dtype(0)});
}

// qnn.concatenate takes tuples of tensors, scales and zero points, then the result's scale and zero point.

Type concatenateType(const Call& call) {
  const std::vector<Type>& parts = call.fieldTypes(0);
  require(!parts.empty() && call.fieldTypes(1).size() == parts.size() && call.fieldTypes(2).size() == parts.size(),
          "there must be tensors, each with a scale and a zero point, but the arguments are ", call.type(0), ", ",
          call.type(1), " and ", call.type(2));
  checkQuantization(call, 3);
  Shape shape = parts[0].shape();
  const size_t axis = call.axis("axis", shape.size());
  int64_t total = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Shape& part = parts[i].shape();
    shape[axis] = kAnyExtent;
    require(isInteger(parts[i].dtype()) && parts[i].dtype() == parts[0].dtype() && shapesAgree(part, shape),
            "the tensors must hold one kind of integer and differ only on axis ", axis, ", but are ", call.type(0));
    checkQuantization(call.fieldTypes(1)[i], call.fieldTypes(2)[i]);
    for (size_t j = 0; j < shape.size(); ++j) shape[j] = refineExtent(shape[j], part[j]);
    total = addExtents(total, part[axis]);
  }
  shape[axis] = total;
  return Type::tensor(parts[0].dtype(), shape);
}

Value concatenateKernel(const Call& call) {
  std::vector<Tensor> parts = call.tensors(0);
  const std::vector<Tensor> scales = call.tensors(1);
  const std::vector<Tensor> zeroPoints = call.tensors(2);

  for (size_t i = 0; i < parts.size(); ++i) {
    const Requantization how(Quantization::of(scales[i], zeroPoints[i]), Quantization::of(call, 3), parts[i].dtype());
    parts[i] = requantize(parts[i], how);
  }
  return concatenateInto(call.allocate(), parts, call.axis("axis", parts[0].rank()));
}

}  // namespace

void addQuantizedArithmeticOperators(Registry& registry) {
  constexpr OperandRoles kBinary = "data data scale zero-point scale zero-point result-scale result-zero-point";
  const char* axes = "lhs_axis: int = -1; rhs_axis: int = -1";
  const Declaration rows[] = {
      {"qnn.add", kBinary,
       traits::arithmetic(Computation::Add).with(QuantizationRule::Requantizes).with(Fusion::Broadcast), axes,
       binaryType, [](const Call& call) { return addOrSubtract(call, 1); }},
      {"qnn.subtract", kBinary,
       traits::arithmetic(Computation::Subtract).with(QuantizationRule::Requantizes).with(Fusion::Broadcast), axes,
       binaryType, [](const Call& call) { return addOrSubtract(call, -1); }},
      {"qnn.mul", kBinary,
       traits::arithmetic(Computation::Multiply).with(QuantizationRule::Requantizes).with(Fusion::Broadcast), axes,
       multiplyType, multiplyKernel},
      {"qnn.concatenate", "data scale zero-point result-scale result-zero-point",
       traits::kJoin.with(CostRule::PerResult).with(QuantizationRule::Requantizes).with(Reads::Elements),
       "axis: int = 0", concatenateType, concatenateKernel},
  };
  declare(registry, rows);
}

}  // namespace relayscope
