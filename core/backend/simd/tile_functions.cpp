#include "core/backend/simd/tile_functions.h"

#include <functional>

namespace relayscope::simd::tiles {
namespace {

template <class Function>
void light(const TileArguments& tile, Function function) {
  mapLanes<Work::Light>(tile, function);
}

/// Unrolling gains nothing where a division sets the pace, and too little for functions that are seldom met.
template <class Function>
void compact(const TileArguments& tile, Function function) {
  mapLanes<Work::Heavy>(tile, function);
}

template <class Comparison>
void compare(const TileArguments& tile) {
  compact(tile, [](Floats x, Floats y) { return lanesOf(-Comparison()(x, y)); });
}

Floats rootOf(Floats x) { return floatsOf(wasm_f32x4_sqrt(bitsOf(x))); }
Floats lowOf(const TileArguments& tile) { return splat(static_cast<float>(tile.low)); }
Floats highOf(const TileArguments& tile) { return splat(static_cast<float>(tile.high)); }

}  // namespace

void copy(const TileArguments& tile) {
  light(tile, [](Floats x) { return x; });
}

void add(const TileArguments& tile) {
  light(tile, [](Floats x, Floats y) { return x + y; });
}

void subtract(const TileArguments& tile) {
  light(tile, [](Floats x, Floats y) { return x - y; });
}

void multiply(const TileArguments& tile) {
  light(tile, [](Floats x, Floats y) { return x * y; });
}

void divide(const TileArguments& tile) {
  compact(tile, [](Floats x, Floats y) { return x / y; });
}

void maximum(const TileArguments& tile) {
  compact(tile, [](Floats x, Floats y) { return floatsOf(wasm_f32x4_max(bitsOf(x), bitsOf(y))); });
}

void minimum(const TileArguments& tile) {
  compact(tile, [](Floats x, Floats y) { return floatsOf(wasm_f32x4_min(bitsOf(x), bitsOf(y))); });
}

void negative(const TileArguments& tile) {
  compact(tile, [](Floats x) { return -x; });
}

void magnitude(const TileArguments& tile) {
  compact(tile, [](Floats x) { return absolute(x); });
}

void sign(const TileArguments& tile) {
  compact(tile, [one = heldFloats(1)](Floats x) { return x > 0 ? one : x < 0 ? -one : x == 0 ? Floats{} : x; });
}

void squareRoot(const TileArguments& tile) {
  compact(tile, [](Floats x) { return rootOf(x); });
}

void reciprocalRoot(const TileArguments& tile) {
  compact(tile, [one = heldFloats(1)](Floats x) { return one / rootOf(x); });
}

void roundDown(const TileArguments& tile) {
  compact(tile, [](Floats x) { return floatsOf(wasm_f32x4_floor(bitsOf(x))); });
}

void roundUpward(const TileArguments& tile) {
  compact(tile, [](Floats x) { return floatsOf(wasm_f32x4_ceil(bitsOf(x))); });
}

void roundTowardZero(const TileArguments& tile) {
  compact(tile, [](Floats x) { return floatsOf(wasm_f32x4_trunc(bitsOf(x))); });
}

void roundTiesToEven(const TileArguments& tile) {
  compact(tile, [](Floats x) { return floatsOf(wasm_f32x4_nearest(bitsOf(x))); });
}

void roundTiesAway(const TileArguments& tile) {
  compact(tile, [signBit = heldInts(INT32_MIN), underHalf = heldFloats(kUnderHalf)](Floats x) {
    return roundedAway(x, signBit, underHalf);
  });
}

void clamp(const TileArguments& tile) {
  light(tile, [low = lowOf(tile), high = highOf(tile)](Floats x) { return atLeast(atMost(x, high), low); });
}

void addClamp(const TileArguments& tile) {
  light(tile,
        [low = lowOf(tile), high = highOf(tile)](Floats x, Floats y) { return atLeast(atMost(x + y, high), low); });
}

void leak(const TileArguments& tile) {
  light(tile, [zero = heldFloats(0)](Floats x, Floats slope) { return x > zero ? x : x * slope; });
}

void leakByConstant(const TileArguments& tile) {
  std::array<float, kRepeatedLanes> slope;
  slope.fill(static_cast<float>(tile.low));
  leak({tile.count, {tile.operands[0], slope.data()}, {tile.steps[0], 0}, tile.output, 0, 0});
}

void equal(const TileArguments& tile) { compare<std::equal_to<>>(tile); }
void notEqual(const TileArguments& tile) { compare<std::not_equal_to<>>(tile); }
void less(const TileArguments& tile) { compare<std::less<>>(tile); }
void lessOrEqual(const TileArguments& tile) { compare<std::less_equal<>>(tile); }
void greater(const TileArguments& tile) { compare<std::greater<>>(tile); }
void greaterOrEqual(const TileArguments& tile) { compare<std::greater_equal<>>(tile); }

void isNan(const TileArguments& tile) {
  notEqual({tile.count, {tile.operands[0], tile.operands[0]}, {tile.steps[0], tile.steps[0]}, tile.output, 0, 0});
}

void select(const TileArguments& tile) {
  light(tile, [zero = heldInts(0)](Floats condition, Floats a, Floats b) { return intsIn(condition) == zero ? b : a; });
}

void addIntegers(const TileArguments& tile) {
  light(tile, [](Floats x, Floats y) { return floatsOf(wasm_i32x4_add(bitsOf(x), bitsOf(y))); });
}

void clampIntegers(const TileArguments& tile) {
  const v128_t low = wasm_i32x4_splat(static_cast<int32_t>(tile.low));
  const v128_t high = wasm_i32x4_splat(static_cast<int32_t>(tile.high));
  light(tile, [=](Floats x) { return floatsOf(wasm_i32x4_max(wasm_i32x4_min(bitsOf(x), high), low)); });
}

}  // namespace relayscope::simd::tiles
