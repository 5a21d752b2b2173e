// Quantising as ONNX does: a float32 quotient, rounded with ties to even. Relay's qnn.quantize rounds them away from 0.
#include "core/ops/onnx/quantization.h"

#include <algorithm>
#include <cmath>

#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

/// (data, scale, zero point), the last two broadcast to the data. The result has the zero point's dtype.
Type quantizeRule(const Call& call) {
  requireFloats(call, 1, "the scale");
  requireIntegers(call, 2, "the zero point");
  requireBroadcastsTo(call.shape(1), call.shape(0));
  requireBroadcastsTo(call.shape(2), call.shape(0));
  return Type::tensor(call.dtype(2), call.shape(0));
}

/// The usual case, in one pass that the compiler vectorises.
Tensor quantizeToBytes(Tensor result, const Tensor& data, float scale, float zeroPoint) {
  const auto lowest = static_cast<float>(lowestValue(result.dtype()));
  const auto highest = static_cast<float>(highestValue(result.dtype()));
  const float* values = data.data<float>();
  uint8_t* bytes = result.data();
  for (size_t i = 0, count = data.size(); i < count; ++i) {
    const float level = std::nearbyint(values[i] / scale) + zeroPoint;
    bytes[i] = static_cast<uint8_t>(static_cast<int32_t>(std::min(highest, std::max(lowest, level))));
  }
  return result;
}

Value quantize(const Call& call) {
  const Tensor data = castTensor(call.tensor(0), DType::Float32);
  const Tensor scale = castTensor(call.tensor(1), DType::Float32);
  const Tensor& zeroPoint = call.tensor(2);
  const DType dtype = zeroPoint.dtype();
  if (scale.size() == 1 && zeroPoint.size() == 1 && bytesPerElement(dtype) == 1) {
    return quantizeToBytes(call.allocate(), data, *scale.data<float>(),
                           static_cast<float>(elementAt<double>(zeroPoint, 0)));
  }
  const Tensor quotients =
      combineAs<double>(Tensor::uninitialized(DType::Float32, data.shape()), data, scale, scalar::divide);
  const double lowest = lowestValue(dtype);
  const double highest = highestValue(dtype);
  return combineAs<double>(call.allocate(), quotients, zeroPoint, [=](double quotient, double zero) {
    return std::min(highest, std::max(lowest, std::nearbyint(quotient) + zero));
  });
}

/// The uint8 data, with the scale and zero point that fit its range and 0 into a byte.
Type dynamicRule(const Call& call) {
  require(call.dtype(0) == DType::Float32, "the data must be float32, not ", call.dtype(0));
  return Type::tuple(
      {Type::tensor(DType::UInt8, call.shape(0)), Type::tensor(DType::Float32, {}), Type::tensor(DType::UInt8, {})});
}

Value quantizeDynamically(const Call& call) {
  const Tensor& data = call.tensor(0);
  const auto [scale, zeroPoint] = ByteRange({data.data<float>(), data.size()});
  return Value::tuple(std::vector<Tensor>{quantizeToBytes(call.allocate(0), data, scale, zeroPoint),
                                          scalarOf<double>(DType::Float32, scale),
                                          scalarOf<double>(DType::UInt8, zeroPoint)});
}

constexpr Declaration kOperators[] = {
    {"onnx.quantize", "data result-scale result-zero-point",
     traits::quantization(QuantizationRule::Quantizes, AxisRule::Elementwise).with(Fusion::Broadcast), "", quantizeRule,
     quantize},
    {"onnx.dynamic_quantize", "data",
     traits::quantization(QuantizationRule::Rounds, AxisRule::Kept).with(CostRule::Unknown).with(Fusion::Opaque), "",
     dynamicRule, quantizeDynamically},
};

}  // namespace

ByteRange::ByteRange(std::span<const float> values) {
  float least = 0;
  float most = 0;
  bool undefined = false;
  for (const float value : values) {
    least = std::min(least, value);
    most = std::max(most, value);
    undefined |= std::isnan(value);
  }
  scale = undefined ? NAN : most == least ? 1 : (most - least) / 255;
  zeroPoint = std::nearbyint(std::min(255.0F, std::max(0.0F, -least / scale)));
}

float ByteRange::rounded(float value) const {
  return (std::clamp(std::nearbyint(value / scale) + zeroPoint, 0.0F, 255.0F) - zeroPoint) * scale;
}

OnnxFamily onnxQuantizationOperators() { return kOperators; }

}  // namespace relayscope
