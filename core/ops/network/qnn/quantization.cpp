// qnn.quantize, qnn.dequantize and qnn.requantize, on which the other qnn operators are built.
#include "core/ops/network/qnn/quantization.h"

#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

/// A tensor's elements after `change(value, channel)`. Without `byChannel` the axis need not exist.
template <Wide T, class Change>
std::vector<T> changedElements(const Tensor& data, bool byChannel, size_t axis, Change change) {
  std::vector<T> values = elementsOf<T>(data);
  if (values.empty()) return values;
  const AroundAxis around = byChannel ? AroundAxis(data.shape(), axis) : AroundAxis({1, std::ssize(values)}, 0);
  around.forEach([&](size_t index, size_t channel) { values[index] = change(values[index], channel); });
  return values;
}

template <Wide T, class Change>
std::vector<T> changedElements(const Tensor& data, const Quantization& along, Change change) {
  return changedElements<T>(data, !along.scales.isUniform() || !along.zeroPoints.isUniform(), along.axis, change);
}

void checkByChannel(const char* what, const Type& type, bool dtypeFits, const Shape& data, int64_t axis) {
  require(dtypeFits, "a ", what, " cannot have the dtype ", type.dtype());
  const int64_t count = elementCount(type.shape());
  if (extentsAgree(count, 1)) return;
  require(!data.empty(), "this ", what, " must be a single value, but its shape is ", type.shape());
  require(extentsAgree(count, data[normalizeAxis(axis, data.size())]), "a ", what,
          " must have one value, or one for each position on axis ", axis, " of ", data, ", but its shape is ",
          type.shape());
}

template <class Real>
int64_t requantizeInFloat(const Requantization& how, int64_t value, size_t channel) {
  const Real centered = static_cast<Real>(value) - static_cast<Real>(how.input.zeroPoints[channel]);
  const Real exact = centered * static_cast<Real>(how.ratios[channel]) + static_cast<Real>(how.outputZeroPoint);
  const bool down = how.rounding == TieRounding::ToNearest && exact < 0;
  return truncateToInteger(down ? std::ceil(exact - Real{0.5}) : std::floor(exact + Real{0.5}));
}

DType integerResult(const Call& call, std::optional<DType> fallback = std::nullopt) {
  const DType dtype = call.dtypeAttribute("out_dtype", fallback);
  if (!isInteger(dtype) || bytesPerElement(dtype) > 4) {
    fail(ErrorCode::Attribute, "out_dtype must be an integer of at most 32 bits, but is ", dtype);
  }
  return dtype;
}

TieRounding roundingOf(const Call& call) {
  const bool nearest = call.has("rounding") && call.choice("rounding", {"None", "UPWARD", "TONEAREST"}) == 2;
  return nearest ? TieRounding::ToNearest : TieRounding::Upward;
}

Requantization::Arithmetic arithmeticOf(const Call& call) {
  const size_t choice =
      call.has("compute_dtype") ? call.choice("compute_dtype", {"int64", "float32", "float64", "None"}) : 0;
  return static_cast<Requantization::Arithmetic>(choice % 3);
}

Quantization dataQuantization(const Call& call) {
  return Quantization::of(call, 1, call.integer("axis"), call.rank(0));
}

Type quantizeType(const Call& call) {
  floatDType(call, 0);
  checkQuantization(call, 1, call.shape(0), call.integer("axis"));
  return Type::tensor(integerResult(call), call.shape(0));
}

Value quantizeKernel(const Call& call) {
  return quantize(call.tensor(0), dataQuantization(call), call.result().dtype());
}

Type dequantizeType(const Call& call) {
  integerDType(call, 0);
  checkQuantization(call, 1, call.shape(0), call.integer("axis"));
  const DType dtype = call.dtypeAttribute("out_dtype", DType::Float32);
  if (!isFloat(dtype)) fail(ErrorCode::Attribute, "out_dtype must be a float, but is ", dtype);
  return Type::tensor(dtype, call.shape(0));
}

Value dequantizeKernel(const Call& call) {
  const Tensor reals = dequantize(call.tensor(0), dataQuantization(call));
  const DType dtype = call.result().dtype();
  if (dtype == DType::Float32) return reals;
  std::vector<double> values = elementsOf<double>(reals);
  for (double& value : values) value = std::clamp(value, lowestValue(dtype), highestValue(dtype));
  return tensorOf(dtype, reals.shape(), values);
}

Type requantizeType(const Call& call) {
  checkQuantization(call, 1, call.shape(0), call.integer("axis"));
  checkQuantization(call, 3);
  roundingOf(call);
  arithmeticOf(call);
  return Type::tensor(integerResult(call, integerDType(call, 0)), call.shape(0));
}

}  // namespace

ByChannel<int32_t> zeroPointsOf(const Tensor& tensor) {
  ByChannel<int32_t> points;
  for (const int64_t point : elementsOf<int64_t>(tensor)) points.values.push_back(static_cast<int32_t>(point));
  return points;
}

Quantization Quantization::of(const Tensor& scale, const Tensor& zeroPoint, size_t axis) {
  Quantization quantization{.zeroPoints = zeroPointsOf(zeroPoint), .axis = axis};
  for (const double value : elementsOf<double>(scale)) quantization.scales.values.push_back(static_cast<float>(value));
  return quantization;
}

Quantization Quantization::of(const Call& call, size_t first, int64_t axis, size_t rank) {
  const bool uniform = call.tensor(first).size() == 1 && call.tensor(first + 1).size() == 1;
  return of(call.tensor(first), call.tensor(first + 1), uniform ? 0 : normalizeAxis(axis, rank));
}

void checkQuantization(const Type& scale, const Type& zeroPoint, const Shape& data, int64_t axis) {
  checkByChannel("scale", scale, isFloat(scale.dtype()), data, axis);
  checkByChannel("zero point", zeroPoint, isInteger(zeroPoint.dtype()), data, axis);
}

void checkQuantization(const Call& call, size_t first, const Shape& data, int64_t axis) {
  call.shape(first);
  call.shape(first + 1);
  checkQuantization(call.type(first), call.type(first + 1), data, axis);
}

Requantization::Requantization(Quantization from, const Quantization& to, DType result)
    : input(std::move(from)), perTensor(input.scales.isUniform()), outputZeroPoint(to.zeroPoints[0]), dtype(result) {
  for (const float scale : input.scales.values) {
    ratios.values.push_back(static_cast<double>(scale) / to.scales[0]);
    factors.values.push_back(FixedPoint::of(ratios.values.back()));
  }
}

Requantization Requantization::of(const Call& call) {
  Requantization how(dataQuantization(call), Quantization::of(call, 3), integerResult(call, call.dtype(0)));
  how.rounding = roundingOf(call);
  how.arithmetic = arithmeticOf(call);
  return how;
}

Tensor saturatedTensor(DType dtype, const Shape& shape, std::vector<int64_t> values) {
  const int64_t lowest = truncateToInteger(lowestValue(dtype));
  const int64_t highest = truncateToInteger(highestValue(dtype));
  for (int64_t& value : values) value = std::clamp(value, lowest, highest);
  return tensorOf(dtype, shape, values);
}

Tensor requantize(const Tensor& data, const Requantization& how) {
  const auto change = [&how](int64_t value, size_t channel) -> int64_t {
    if (how.arithmetic == Requantization::Arithmetic::Float32) return requantizeInFloat<float>(how, value, channel);
    if (how.arithmetic == Requantization::Arithmetic::Float64) return requantizeInFloat<double>(how, value, channel);
    return how.unclamped(static_cast<int32_t>(value), channel);
  };
  return saturatedTensor(how.dtype, data.shape(), changedElements<int64_t>(data, how.input, change));
}

Tensor quantize(const Tensor& data, const Quantization& to, DType dtype) {
  const double lowest = lowestValue(dtype);
  const double highest = highestValue(dtype);
  const auto change = [&](double value, size_t channel) {
    const auto real = static_cast<float>(value);
    const float steps =
        std::round(to.scales.isUniform() ? scalar::divideByConstant(real, to.scales[0]) : real / to.scales[channel]);
    const double shifted = steps + static_cast<float>(to.zeroPoints[channel]);
    return shifted < highest ? std::max(shifted, lowest) : highest;  // NaN becomes the highest, as in TVM.
  };
  return tensorOf(dtype, data.shape(), changedElements<double>(data, to, change));
}

Tensor dequantize(const Tensor& data, const Quantization& from) {
  const auto change = [&from](double value, size_t channel) -> double {
    const auto steps = static_cast<int32_t>(static_cast<int64_t>(value) - from.zeroPoints[channel]);
    return static_cast<float>(steps) * from.scales[channel];
  };
  const Tensor narrow = bytesPerElement(data.dtype()) > 4 ? castTensor(data, DType::Int32) : data;
  return tensorOf(DType::Float32, data.shape(), changedElements<double>(narrow, from, change));
}

Tensor subtractZeroPoints(const Tensor& data, const ByChannel<int32_t>& zeroPoints, size_t axis) {
  const auto change = [&zeroPoints](int64_t value, size_t channel) {
    return int64_t{static_cast<int32_t>(value)} - zeroPoints[channel];
  };
  return tensorOf(bytesPerElement(data.dtype()) == 1 ? DType::Int16 : DType::Int32, data.shape(),
                  changedElements<int64_t>(data, !zeroPoints.isUniform(), axis, change));
}

void addQuantizationOperators(Registry& registry) {
  declare(registry,
          {"qnn.quantize", "data result-scale result-zero-point", traits::quantization(QuantizationRule::Quantizes),
           "out_dtype: dtype; axis: int = -1", quantizeType, quantizeKernel});
  declare(registry, {"qnn.dequantize", "data scale zero-point", traits::quantization(QuantizationRule::Dequantizes),
                     "out_dtype: dtype; axis: int = -1", dequantizeType, dequantizeKernel});
  declare(registry, {"qnn.requantize", "data scale zero-point result-scale result-zero-point",
                     traits::quantization(QuantizationRule::Requantizes),
                     "axis: int = -1; rounding: string = 'None'; compute_dtype: string = 'None'; out_dtype: dtype = ''",
                     requantizeType,
                     [](const Call& call) -> Value { return requantize(call.tensor(0), Requantization::of(call)); }});
}

}  // namespace relayscope
