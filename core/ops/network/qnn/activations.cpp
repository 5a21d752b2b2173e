// Quantised functions of one tensor. Each takes the data, its scale and zero point, and those of the result.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/qnn/quantization.h"

namespace relayscope {
namespace {

Type unaryType(const Call& call) {
  checkQuantization(call, 1);
  checkQuantization(call, 3);
  require(isInteger(call.dtype(0)) && bytesPerElement(call.dtype(0)) <= 4,
          "argument 1 must hold integers of at most 32 bits, but is ", call.type(0));
  return call.type(0);
}

/// Dequantises, applies a float32 function and quantises, as TVM does to fill its lookup table.
template <float (*kFunction)(float)>
Value throughFloat(const Call& call) {
  const Tensor reals = dequantize(call.tensor(0), Quantization::of(call, 1));
  std::transform(reals.data<float>(), reals.data<float>() + reals.size(), reals.data<float>(), kFunction);
  return quantize(reals, Quantization::of(call, 3), call.dtype(0));
}

float hardSwish(float x) { return x * std::clamp(x + 3, 0.0F, 6.0F) / 6; }
float rsqrt(float x) { return 1 / std::sqrt(x); }
float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

Value leakyRelu(const Call& call) {
  const Requantization how(Quantization::of(call, 1), Quantization::of(call, 3), DType::Int32);
  const FixedPoint slope = FixedPoint::of(call.real("alpha"));
  const int64_t offset = fixedPointMultiply(how.outputZeroPoint, FixedPoint::of(1 - call.real("alpha")));
  std::vector<int64_t> values = elementsOf<int64_t>(call.tensor(0));
  for (int64_t& value : values) {
    const int32_t requantized = how.unclamped(static_cast<int32_t>(value), 0);
    value = value < how.input.zeroPoints[0] ? fixedPointMultiply(requantized, slope) + offset : requantized;
  }
  return saturatedTensor(call.dtype(0), call.shape(0), std::move(values));
}

/// The integer-only softmax of I-ViT, in steps of 1/128. `one` is the input that stands for 1. It works in 32 bits.
void shiftSoftmax(std::span<double> lane, int64_t one) {
  const auto wrap = [](int64_t value) { return int64_t{static_cast<int32_t>(value)}; };
  const double maximum = *std::max_element(lane.begin(), lane.end());
  // e^x is 2^(1.4375 x): a number of halvings, and a straight line for the rest.
  const auto exponent = [&](double value) {
    const auto x = static_cast<int64_t>(value - maximum);
    return x + (x >> 1) - (x >> 4);
  };
  const auto halvings = [&](double value) { return std::clamp<int64_t>(-exponent(value) / one, 0, 20); };
  int64_t mostHalvings = 0;
  for (const double value : lane) mostHalvings = std::max(mostHalvings, halvings(value));
  int64_t sum = 0;
  for (double& value : lane) {
    const int64_t rest = exponent(value) + halvings(value) * one;
    const int64_t power = wrap(((rest >> 1) + one) * (int64_t{1} << (mostHalvings - halvings(value))));
    sum = wrap(sum + power);
    value = static_cast<double>(power);
  }
  if (sum == 0) fail(ErrorCode::Evaluation, "the sum of the exponentials wraps to 0 in 32 bits");
  for (double& value : lane) value = static_cast<double>(wrap((1 << 30) / sum * static_cast<int64_t>(value)) >> 23);
}

Type softmaxType(const Call& call) {
  call.axis("axis", call.rank(0));
  return unaryType(call);
}

Value softmaxKernel(const Call& call) {
  const float scale = Quantization::of(call, 1).scales[0];
  if (!(scale > 0 && scale <= 1))
    fail(ErrorCode::Evaluation, "the scale must be above 0 and at most 1, but is ", scale);
  const int64_t one = std::min<int64_t>(truncateToInteger(std::round(1 / scale)), INT32_MAX);
  const Tensor steps = transformLanes(castTensor(call.tensor(0), DType::Int32), call.axis("axis", call.rank(0)),
                                      [one](std::span<double> lane) { shiftSoftmax(lane, one); });
  const Quantization inSteps{.scales = {{1.0F / 128}}, .zeroPoints = {{0}}};
  return requantize(steps, {inSteps, Quantization::of(call, 3), call.dtype(0)});
}

constexpr OperandRoles kOperands = "data scale zero-point result-scale result-zero-point";

constexpr DeclaredTraits quantized(DeclaredTraits plain) {
  return plain.with(QuantizationRule::Requantizes).with(Fusion::Opaque);
}

constexpr Declaration kOperators[] = {
    {"qnn.abs", kOperands, quantized(traits::arithmetic(Computation::Abs)), "", unaryType, throughFloat<std::fabs>},
    {"qnn.erf", kOperands, quantized(traits::activation(Computation::Erf)), "", unaryType, throughFloat<std::erf>},
    {"qnn.exp", kOperands, quantized(traits::arithmetic(Computation::Exp)), "", unaryType, throughFloat<std::exp>},
    {"qnn.hardswish", kOperands, quantized(traits::activation(Computation::Other)), "", unaryType,
     throughFloat<hardSwish>},
    {"qnn.log", kOperands, quantized(traits::arithmetic(Computation::Log)), "", unaryType, throughFloat<std::log>},
    {"qnn.rsqrt", kOperands, quantized(traits::arithmetic(Computation::Rsqrt)), "", unaryType, throughFloat<rsqrt>},
    {"qnn.sigmoid", kOperands, quantized(traits::activation(Computation::Sigmoid)), "", unaryType,
     throughFloat<sigmoid>},
    {"qnn.sqrt", kOperands, quantized(traits::arithmetic(Computation::Sqrt)), "", unaryType, throughFloat<std::sqrt>},
    {"qnn.tanh", kOperands, quantized(traits::activation(Computation::Tanh)).with(Fusion::Elementwise), "", unaryType,
     throughFloat<std::tanh>},
    {"qnn.leaky_relu", kOperands, quantized(traits::activation(Computation::Leak)), "alpha: float = 0.25", unaryType,
     leakyRelu},
    {"qnn.softmax", kOperands, quantized(traits::softmax(Computation::Softmax)), "axis: int = -1", softmaxType,
     softmaxKernel},
};

}  // namespace

void addQuantizedActivationOperators(Registry& registry) { declare(registry, kOperators); }

}  // namespace relayscope
