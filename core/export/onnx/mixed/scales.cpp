#include "core/export/onnx/mixed/scales.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/base/elements.h"

namespace relayscope::to_onnx {
namespace {

/// A range that holds only 0 has a step of 1.
double stepOf(double width, double count) { return width / count < FLT_MIN ? 1 : static_cast<float>(width / count); }

/// How many elements in a row lie at one index of the axis.
size_t runOf(const Tensor& tensor, std::optional<size_t> axis) {
  return axis ? elementCount(tensor.shape(), *axis + 1) : tensor.size();
}

}  // namespace

Range rangeOf(const Tensor& values) {
  const Tensor loaded = values.loaded().rowMajor();
  float low = 0;
  float high = 0;
  for (const float value : std::span(loaded.data<float>(), loaded.size())) {
    if (std::isnan(value)) return {NAN, NAN};
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return {low, high};
}

Scales scalesFor(Range range, DType dtype) {
  const double low = std::min(range.low, 0.0);
  const double high = std::max(range.high, 0.0);
  if (dtype == DType::Int8) return {.steps = {stepOf(std::max(-low, high), 127)}, .dtype = dtype};
  const double step = stepOf(high - low, 255);
  return {.steps = {step}, .dtype = dtype, .zeroPoint = std::llrint(-low / step)};
}

Scales weightScales(const Tensor& weight, std::optional<size_t> axis, DType dtype) {
  const Tensor loaded = weight.loaded().rowMajor();
  Scales scales{std::vector<double>(axis ? weight.shape()[*axis] : 1), axis, dtype, dtype == DType::UInt8 ? 128 : 0};
  const size_t run = runOf(weight, axis);
  const float* values = loaded.data<float>();
  for (size_t first = 0; first < weight.size(); first += run) {
    double& greatest = scales.steps[first / run % scales.steps.size()];
    for (size_t i = first; i < first + run; ++i) greatest = std::max<double>(greatest, std::abs(values[i]));
  }
  for (double& step : scales.steps) step = stepOf(step, 127);
  return scales;
}

bool makeRoomForBias(Scales& weight, double inputStep, const Tensor& bias) {
  constexpr double kMargin = 1.0001;
  const std::vector<double> values = elementsOf<double>(bias.loaded().rowMajor());
  bool isWidened = false;
  for (size_t i = 0; i < values.size(); ++i) {
    double& step = weight.steps[i % weight.steps.size()];
    // The product of the two steps must not vanish in float32 either.
    const double least = kMargin * std::max<double>(std::abs(values[i]) / INT32_MAX, FLT_MIN) / inputStep;
    if (step >= least) continue;
    step = static_cast<float>(least);
    isWidened = true;
  }
  return isWidened;
}

Scales biasScales(const Scales& weight, double inputStep, const Tensor& bias) {
  Scales scales{.steps = std::vector<double>(weight.axis ? bias.size() : 1), .dtype = DType::Int32};
  if (weight.axis) scales.axis = bias.rank() - 1;
  for (size_t i = 0; i < scales.steps.size(); ++i) {
    scales.steps[i] = static_cast<float>(inputStep * weight.steps[i % weight.steps.size()]);
  }
  return scales;
}

Tensor quantized(const Tensor& values, const Scales& scales) {
  const Tensor loaded = values.loaded().rowMajor();
  Tensor result = Tensor::uninitialized(scales.dtype, values.shape());
  const size_t run = runOf(values, scales.axis);
  const double lowest = lowestValue(scales.dtype);
  const double highest = highestValue(scales.dtype);
  const float* from = loaded.data<float>();
  auto* bytes = result.data<uint8_t>();
  for (size_t first = 0; first < values.size(); first += run) {
    const double step = scales.steps[first / run % scales.steps.size()];
    for (size_t i = first; i < first + run; ++i) {
      // QuantizeLinear divides in float32, which has too few digits for a bias.
      const double steps = scales.dtype == DType::Int32 ? from[i] / step : from[i] / static_cast<float>(step);
      const auto value = static_cast<int32_t>(std::clamp(std::nearbyint(steps) + scales.zeroPoint, lowest, highest));
      if (scales.dtype == DType::Int32) {
        result.data<int32_t>()[i] = value;
      } else {
        bytes[i] = static_cast<uint8_t>(value);
      }
    }
  }
  return result;
}

}  // namespace relayscope::to_onnx
