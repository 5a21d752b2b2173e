// Quantisation that is only simulated: the values are rounded, but stay floats.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

// Both operators take the data, a code for the dtype to simulate, scales and zero points.

/// Nothing for a code that turns the simulation off.
std::optional<DType> simulatedDType(const Call& call) {
  switch (elementAt<int64_t>(call.tensor(1), 0)) {
    case 1:
      return DType::Int8;
    case 2:
      return DType::UInt8;
    case 3:
      return DType::Int32;
    default:
      return std::nullopt;
  }
}

Type simulationType(const Call& call) {
  integerDType(call, 1);
  requireSingle(call, 1, "the dtype's code");
  require(elementCount(call.shape(2)) != 0 && elementCount(call.shape(3)) != 0,
          "there must be a scale and a zero point, but their shapes are ", call.shape(2), " and ", call.shape(3));
  if (call.rank(0) > 0) call.axis("axis", call.rank(0));
  return Type::tensor(floatDType(call, 0), call.shape(0));
}

/// Scales and zero points that are fewer than the channels repeat.
Value simulate(const Call& call, bool quantizing) {
  const std::optional<DType> dtype = simulatedDType(call);
  if (!dtype || call.tensor(0).size() == 0) return call.tensor(0);
  const std::vector<double> scales = elementsOf<double>(call.tensor(2));
  const std::vector<double> zeroPoints = elementsOf<double>(call.tensor(3));
  std::vector<double> values = elementsOf<double>(call.tensor(0));
  const AroundAxis around =
      call.rank(0) == 0 ? AroundAxis({1}, 0) : AroundAxis(call.shape(0), call.axis("axis", call.rank(0)));
  around.forEach([&](size_t index, size_t channel) {
    const double scale = scales[channel % scales.size()];
    const double zero = zeroPoints[channel % zeroPoints.size()];
    double& value = values[index];
    value = quantizing ? std::clamp(std::round(roundTo(call.dtype(0), value / scale)) + zero, lowestValue(*dtype),
                                    highestValue(*dtype))
                       : (value - zero) * scale;
  });
  return tensorOf(call.dtype(0), call.shape(0), values);
}

}  // namespace

void addSimulatedQuantizationOperators(Registry& registry) {
  const Declaration rows[] = {
      {"qnn.simulated_quantize", "data setting result-scale result-zero-point",
       traits::quantization(QuantizationRule::Simulates), "axis: int = -1", simulationType,
       [](const Call& call) { return simulate(call, true); }},
      {"qnn.simulated_dequantize", "data setting scale zero-point", traits::quantization(QuantizationRule::Simulates),
       "out_dtype: dtype; axis: int = -1", simulationType, [](const Call& call) { return simulate(call, false); }},

  };
  declare(registry, rows);
}

}  // namespace relayscope
