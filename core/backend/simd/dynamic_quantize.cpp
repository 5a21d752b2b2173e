// Quantising to bytes by the range of the values themselves.
#include <algorithm>
#include <cmath>

#include "core/backend/simd/kernels.h"
#include "core/backend/simd/rows.h"
#include "core/backend/simd/tile_conversions.h"
#include "core/base/elements.h"
#include "core/ops/onnx/quantization.h"

namespace relayscope::simd {
namespace {

ByteRange rangeOf(const float* values, size_t count) {
  std::array<Floats, 2> least{};
  std::array<Floats, 2> most{};
  Ints isNan{};
  const auto meet = [&](size_t which, Floats x) {
    least[which] = atMost(least[which], x);
    most[which] = atLeast(most[which], x);
    isNan |= x != x;  // NOLINT(misc-redundant-expression)
  };
  size_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    meet(0, load(values + i));
    meet(1, load(values + i + kLanes));
  }
  for (; i < count; ++i) meet(0, splat(values[i]));
  std::array<float, 2 * kLanes + 1> extremes;
  store(extremes.data(), atMost(least[0], least[1]));
  store(extremes.data() + kLanes, atLeast(most[0], most[1]));
  extremes.back() = anyOf(isNan) ? NAN : 0;
  return ByteRange(extremes);
}

class DynamicQuantize final : public Kernel {
 public:
  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    const Tensor& data = inputs[0].tensor();
    const AxisOrder order = orderLike(data);
    const Tensor dense = (order.empty() ? data : data.transposed(order)).rowMajor();
    const ByteRange range = rangeOf(dense.data<float>(), dense.size());
    const Tensor bytes = allocateInOrder(DType::UInt8, data.shape(), order);

    std::array<float, kRepeatedLanes> scale;
    std::array<float, kRepeatedLanes> zeroPoint;
    scale.fill(range.scale);
    zeroPoint.fill(__builtin_bit_cast(float, static_cast<int32_t>(range.zeroPoint)));
    const TileFunction narrow = tiles::narrowerFor(DType::UInt8);
    forEachRow(divideUp(dense.size(), kTileFloats), kTileFloats, 4, [&](size_t tile) {
      const size_t first = tile * kTileFloats;
      const size_t count = std::min(kTileFloats, dense.size() - first);
      std::array<float, kTileFloats> levels;
      tiles::quantizeAsOnnx({count,
                             {dense.data<float>() + first, scale.data(), zeroPoint.data()},
                             {1, 0, 0},
                             levels.data(),
                             0,
                             UINT8_MAX});
      narrow({count, {levels.data()}, {1}, reinterpret_cast<float*>(bytes.data() + first), 0, 0});
    });
    outputs[0] = Value::tuple(std::vector<Value>{bytes, scalarOf<double>(DType::Float32, range.scale),
                                                 scalarOf<double>(DType::UInt8, range.zeroPoint)});
    return "simd.dynamic-quantize";
  }
};

}  // namespace

std::unique_ptr<Kernel> makeDynamicQuantize() { return std::make_unique<DynamicQuantize>(); }

}  // namespace relayscope::simd
