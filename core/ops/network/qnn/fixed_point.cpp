// The fixed-point multiplications to which requantisation is lowered.
#include "core/ops/network/qnn/fixed_point.h"

#include <cmath>

#include "core/base/elements.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

int32_t int32Attribute(const Call& call, std::string_view name) {
  const int64_t value = call.integer(name);
  if (value != static_cast<int32_t>(value)) fail(ErrorCode::Attribute, name, " must fit in 32 bits, but is ", value);
  return static_cast<int32_t>(value);
}

FixedPoint factorOf(const Call& call) { return {int32Attribute(call, "multiplier"), int32Attribute(call, "shift")}; }

Type multiplyType(const Call& call) {
  factorOf(call);
  return Type::tensor(integerDType(call, 0), call.shape(0));
}

Value multiplyKernel(const Call& call) {
  const FixedPoint factor = factorOf(call);
  const bool narrow = bytesPerElement(call.dtype(0)) <= 4;
  std::vector<int64_t> values = elementsOf<int64_t>(call.tensor(0));
  for (int64_t& value : values) {
    value =
        narrow ? fixedPointMultiply(static_cast<int32_t>(value), factor) : multiply(value, factor, TieRounding::Upward);
  }
  return tensorOf(call.dtype(0), call.shape(0), values);
}

Type perAxisType(const Call& call) {
  Shape expected;
  for (const int64_t axis : call.integers("axes")) expected.push_back(call.shape(0)[normalizeAxis(axis, call.rank(0))]);
  for (size_t operand = 1; operand < 4; ++operand) {
    integerDType(call, operand);
    require(shapesAgree(call.shape(operand), expected), "argument ", operand + 1, " must have the shape ", expected,
            " of the axes ", call.attribute("axes"), " of ", call.shape(0), ", but has ", call.shape(operand));
  }
  return Type::tensor(integerDType(call, 0), call.shape(0));
}

/// An operand that lies along `axes`, with a value for each element of the data.
std::vector<int64_t> spreadOverData(const Call& call, size_t operand) {
  const Tensor& tensor = call.tensor(operand);
  const std::vector<int64_t> axes = call.integers("axes");
  Strides strides(call.rank(0), 0);
  for (size_t i = 0; i < axes.size(); ++i) strides[normalizeAxis(axes[i], strides.size())] += tensor.strides()[i];
  return elementsOf<int64_t>(tensor.view(call.shape(0), strides));
}

Value perAxisKernel(const Call& call) {
  std::vector<int64_t> values = elementsOf<int64_t>(call.tensor(0));
  const std::vector<int64_t> multipliers = spreadOverData(call, 1);
  const std::vector<int64_t> lefts =
      call.flag("is_lshift_required") ? spreadOverData(call, 2) : std::vector<int64_t>(values.size());
  const std::vector<int64_t> rights = spreadOverData(call, 3);
  for (size_t i = 0; i < values.size(); ++i) {
    if (lefts[i] < 0 || rights[i] < 0) {
      fail(ErrorCode::Evaluation, "shifts must not be negative, but are ", lefts[i], " and ", rights[i]);
    }
    values[i] =
        multiplyAndShift(values[i], static_cast<int32_t>(multipliers[i]), lefts[i], rights[i], TieRounding::Upward);
  }
  return tensorOf(call.dtype(0), call.shape(0), values);
}

}  // namespace

FixedPoint FixedPoint::of(double value) {
  if (!std::isfinite(value)) fail(ErrorCode::Evaluation, "the ratio of the scales must be finite, but is ", value);
  int exponent = 0;
  const auto multiplier = static_cast<int64_t>(std::round(std::frexp(value, &exponent) * 0x1p31));
  if (multiplier > INT32_MAX) return {1 << 30, exponent + 1};
  return {static_cast<int32_t>(multiplier), exponent};
}

void addFixedPointOperators(Registry& registry) {
  declare(registry,
          {"fixed_point_multiply", "data", traits::arithmetic(Computation::Multiply).with(QuantizationRule::Rounds),
           "multiplier: int; shift: int", multiplyType, multiplyKernel});
  declare(registry, {"fixed_point_multiply_per_axis", "data setting setting setting",
                     traits::arithmetic(Computation::Multiply).with(QuantizationRule::Rounds).with(Fusion::Broadcast),
                     "is_lshift_required: bool = false; is_rshift_required: bool = false; axes: int[]", perAxisType,
                     perAxisKernel});
}

}  // namespace relayscope
