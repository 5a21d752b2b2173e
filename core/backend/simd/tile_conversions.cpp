#include "core/backend/simd/tile_conversions.h"

#include <type_traits>

#include "core/backend/simd/tile_functions.h"
#include "core/base/elements.h"
#include "core/base/half_arrays.h"

namespace relayscope::simd::tiles {
namespace {

template <class Byte>
void widenBytes(const Byte* from, float* to, size_t count) {
  size_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const v128_t shorts = std::is_signed_v<Byte> ? wasm_i16x8_load8x8(from + i) : wasm_u16x8_load8x8(from + i);
    wasm_v128_store(to + i, wasm_i32x4_extend_low_i16x8(shorts));
    wasm_v128_store(to + i + kLanes, wasm_i32x4_extend_high_i16x8(shorts));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) to[i] = __builtin_bit_cast(float, int32_t{from[i]});
}

void narrowToBytes(const TileArguments& tile) {
  const float* from = tile.operands[0];
  auto* to = reinterpret_cast<uint8_t*>(tile.output);
  const size_t count = tile.count;
  const auto bytesAt = [from, mask = heldInts(0xff)](size_t i) {
    return bitsOf(lanesOf(intsIn(load(from + i)) & mask));
  };
  size_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    const v128_t low = wasm_i16x8_narrow_i32x4(bytesAt(i), bytesAt(i + kLanes));
    const v128_t high = wasm_i16x8_narrow_i32x4(bytesAt(i + 2 * kLanes), bytesAt(i + 3 * kLanes));
    wasm_v128_store(to + i, wasm_u8x16_narrow_i16x8(low, high));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) to[i] = static_cast<uint8_t>(__builtin_bit_cast(int32_t, from[i]));
}

template <DType kDType>
void narrowTo(const TileArguments& tile) {
  narrowToHalves(kDType, tile.operands[0], reinterpret_cast<uint16_t*>(tile.output), tile.count);
}

template <DType kDType>
void roundAs(const TileArguments& tile) {
  roundToHalves(kDType, tile.operands[0], tile.output, tile.count);
}

/// Added to a small float, it leaves the nearest whole number in the low bits, more quickly than a conversion would.
constexpr float kRounder = 0x1.8p23F;

/// The range of a quantised dtype.
class Levels {
 public:
  explicit Levels(const TileArguments& tile)
      : low_(splat(static_cast<float>(tile.low))), high_(splat(static_cast<float>(tile.high))) {}

  Floats nanToLowest(Floats level) const { return toIntegers(atMost(high_, atLeast(low_, level))); }
  Floats nanToHighest(Floats level) const { return toIntegers(atLeast(low_, atMost(high_, level))); }

 private:
  Floats toIntegers(Floats level) const { return lanesOf(intsIn(level + rounder_) - intsIn(rounder_)); }

  Floats low_;
  Floats high_;
  Floats rounder_ = heldFloats(kRounder);
};

int32_t singleInteger(const float* lanes) { return __builtin_bit_cast(int32_t, *lanes); }

/// ONNX's quantisation by a single scale and zero point, which gives the level less `origin`. The bounds are whole, so
/// it can clamp first, and one addition then both rounds and converts.
class SingleQuantizer {
 public:
  SingleQuantizer(const TileArguments& tile, int32_t origin)
      : scale_(splat(*tile.operands[1])),
        low_(splat(static_cast<float>(tile.low - singleInteger(tile.operands[2])))),
        high_(splat(static_cast<float>(tile.high - singleInteger(tile.operands[2])))),
        offset_(wasm_i32x4_sub(bitsOf(rounder_),
                               wasm_i32x4_sub(bitsOf(load(tile.operands[2])), wasm_i32x4_splat(origin)))) {}

  Floats operator()(Floats x) const {
    return floatsOf(wasm_i32x4_sub(bitsOf(atMost(atLeast(low_, x / scale_), high_) + rounder_), offset_));
  }

 private:
  Floats rounder_ = heldFloats(kRounder);
  Floats scale_;
  Floats low_;
  Floats high_;
  v128_t offset_;
};

bool hasSingleParameters(const TileArguments& tile) { return tile.steps[1] == 0 && tile.steps[2] == 0; }

}  // namespace

bool holds(DType dtype) {
  return bytesPerElement(dtype) == 1 || isHalf(dtype) || dtype == DType::Float32 || dtype == DType::Int32;
}

void widen(DType dtype, const uint8_t* from, float* to, size_t count) {
  if (isHalf(dtype)) return widenHalves(dtype, reinterpret_cast<const uint16_t*>(from), to, count);
  if (dtype == DType::Int8) return widenBytes(reinterpret_cast<const int8_t*>(from), to, count);
  if (dtype == DType::UInt8 || dtype == DType::Bool) return widenBytes(from, to, count);
  forEachVector(count, to, [lanes = reinterpret_cast<const float*>(from)](size_t i) { return load(lanes + i); });
}

TileFunction narrowerFor(DType dtype) {
  if (!isHalf(dtype)) return narrowToBytes;
  return dtype == DType::Float16 ? narrowTo<DType::Float16> : narrowTo<DType::BFloat16>;
}

TileFunction rounderFor(DType dtype) {
  return dtype == DType::Float16 ? roundAs<DType::Float16> : roundAs<DType::BFloat16>;
}

void integersToFloats(const TileArguments& tile) {
  mapLanes<Work::Light>(tile, [](Floats x) { return toFloats(intsIn(x)); });
}

void floatsToIntegers(const TileArguments& tile) {
  mapLanes<Work::Heavy>(tile, [limit = heldFloats(0x1p31F)](Floats x) {
    return lanesOf(patched(intsIn(floatsOf(wasm_i32x4_trunc_sat_f32x4(bitsOf(x)))), absolute(x) >= limit,
                           [x](size_t lane) { return static_cast<int32_t>(truncateToInteger(x[lane])); }));
  });
}

void wrapInByte(const TileArguments& tile) {
  const v128_t low = wasm_i32x4_splat(static_cast<int32_t>(tile.low));
  mapLanes<Work::Heavy>(tile, [low, mask = bitsOf(lanesOf(heldInts(0xff)))](Floats x) {
    return floatsOf(wasm_i32x4_add(wasm_v128_and(wasm_i32x4_sub(bitsOf(x), low), mask), low));
  });
}

void floatsToBooleans(const TileArguments& tile) {
  mapLanes<Work::Heavy>(tile, [](Floats x) { return lanesOf(-(x != 0)); });
}

void integersToBooleans(const TileArguments& tile) {
  mapLanes<Work::Heavy>(tile, [](Floats x) { return lanesOf(-(intsIn(x) != 0)); });
}

void quantizeAsOnnx(const TileArguments& tile) {
  if (hasSingleParameters(tile)) return mapLanes<Work::Light>(tile, SingleQuantizer(tile, 0));
  mapLanes<Work::Heavy>(tile, [levels = Levels(tile)](Floats x, Floats scale, Floats zeroPoint) {
    return levels.nanToLowest(floatsOf(wasm_f32x4_nearest(bitsOf(x / scale))) + toFloats(intsIn(zeroPoint)));
  });
}

void quantizeAsTvm(const TileArguments& tile) {
  mapLanes<Work::Heavy>(tile, [levels = Levels(tile), isSingle = tile.steps[1] == 0,
                               reciprocal = splat(1 / *tile.operands[1]), signBit = heldInts(INT32_MIN),
                               underHalf = heldFloats(kUnderHalf)](Floats x, Floats scale, Floats zeroPoint) {
    const Floats steps = roundedAway(isSingle ? x * reciprocal : x / scale, signBit, underHalf);
    return levels.nanToHighest(steps + toFloats(intsIn(zeroPoint)));
  });
}

void dequantize(const TileArguments& tile) {
  mapLanes<Work::Light>(tile, [](Floats x, Floats scale, Floats zeroPoint) {
    return toFloats(intsIn(floatsOf(wasm_i32x4_sub(bitsOf(x), bitsOf(zeroPoint))))) * scale;
  });
}

void quantizeAndBack(const TileArguments& tile) {
  mapLanes<Work::Light>(tile,
                        [quantize = SingleQuantizer(tile, singleInteger(tile.operands[4])),
                         scale = splat(*tile.operands[3])](Floats x) { return toFloats(intsIn(quantize(x))) * scale; });
}

}  // namespace relayscope::simd::tiles
