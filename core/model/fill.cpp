#include "core/model/fill.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/elements.h"
#include "core/base/message.h"
#include "core/model/names.h"

namespace relayscope {
namespace {

/// For integers, `high` is included.
struct Range {
  double low;
  double high;
};

Range floatRange(Role role) {
  switch (role.kind) {
    case Role::Kind::Weight: {
      const double bound = std::sqrt(6.0 / static_cast<double>(role.size));  // Keeps the variance through a ReLU.
      return {-bound, bound};
    }
    case Role::Kind::Bias:
      return {-0.1, 0.1};
    case Role::Kind::Scale:
      return {0.8, 1.2};
    case Role::Kind::Positive:
      return {0.5, 1.5};
    case Role::Kind::Index:
      return {0, static_cast<double>(role.size - 1)};
    case Role::Kind::QuantizationScale:
      return {0.01, 0.03};
    case Role::Kind::AccumulatorScale:
      return {2e-5, 6e-5};
    case Role::Kind::ZeroPoint:
      return {0, 0};
    case Role::Kind::Data:
      break;
  }
  return {-1, 1};
}

Range integerRange(DType dtype, Role role) {
  const auto within = [&](double low, double high) {
    return Range{std::max(low, lowestValue(dtype)), std::min(high, highestValue(dtype))};
  };
  switch (role.kind) {
    case Role::Kind::Index:
      return within(0, static_cast<double>(role.size - 1));
    case Role::Kind::ZeroPoint:
      return {0, 0};
    case Role::Kind::Positive:
    case Role::Kind::Scale:
      return within(1, 4);
    case Role::Kind::Bias:
    case Role::Kind::Weight:
      return within(-127, 127);
    default:
      // Bytes are pixels or quantised values. Wider integers are masks or indices, for which 0 and 1 are always safe.
      return bytesPerElement(dtype) == 1 ? within(-128, 255) : Range{0, 1};
  }
}

uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

constexpr uint64_t kGoldenStep = 0x9e3779b97f4a7c15;

Tensor allocateFor(std::string_view name, const Type& type) {
  try {
    return Tensor::uninitialized(type.dtype(), type.shape());
  } catch (const Error& error) {
    fail(error.code, name, " cannot be generated: ", error.message);
  }
}

Tensor generateTensor(uint64_t seed, std::string_view name, const Type& type, Role role) {
  uint64_t state = scramble(seed + kGoldenStep);
  for (const char letter : printedForm(name)) state = scramble(state + kGoldenStep + static_cast<uint8_t>(letter));

  const bool real = isFloat(type.dtype());
  const Range range = real ? floatRange(role) : integerRange(type.dtype(), role);
  const double width = range.high - range.low + (real ? 0 : 1);
  Tensor tensor = allocateFor(name, type);
  std::array<double, 512> chunk{};
  for (size_t first = 0; first < tensor.size(); first += chunk.size()) {
    const std::span<double> values(chunk.data(), std::min(chunk.size(), tensor.size() - first));
    for (double& value : values) {
      state += kGoldenStep;
      value = range.low + width * (static_cast<uint32_t>(scramble(state) >> 32) * 0x1p-32);
      if (!real) value = std::floor(value);
    }
    writeElements<double>(tensor, first, values);
  }
  return tensor;
}

}  // namespace

Value generateValue(uint64_t seed, std::string_view name, const Type& type, Role role) {
  if (type.isTensor()) return generateTensor(seed, name, type, role);
  std::vector<Value> fields;
  for (const Type& field : type.parts())
    fields.push_back(generateValue(seed, concat(name, ".", fields.size()), field, {}));
  return Value::tuple(std::move(fields));
}

}  // namespace relayscope
