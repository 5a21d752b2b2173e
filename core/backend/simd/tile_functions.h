// Elementwise functions on a tile. Each one on floats spreads NaN.
#pragma once

#include "core/backend/simd/tile_loops.h"

namespace relayscope::simd::tiles {

// Arithmetic, in tile_functions.cpp.

void copy(const TileArguments& tile);
void add(const TileArguments& tile);
void subtract(const TileArguments& tile);
void multiply(const TileArguments& tile);
void divide(const TileArguments& tile);
void maximum(const TileArguments& tile);
void minimum(const TileArguments& tile);
void negative(const TileArguments& tile);
void magnitude(const TileArguments& tile);
void sign(const TileArguments& tile);
void squareRoot(const TileArguments& tile);
void reciprocalRoot(const TileArguments& tile);
void roundDown(const TileArguments& tile);
void roundUpward(const TileArguments& tile);
void roundTowardZero(const TileArguments& tile);
void roundTiesToEven(const TileArguments& tile);
void roundTiesAway(const TileArguments& tile);
/// Between `low` and `high`.
void clamp(const TileArguments& tile);
/// The same bits as an add and then a clamp, in one pass.
void addClamp(const TileArguments& tile);
/// `x > 0 ? x : x * slope`, where the slope is the second operand, or is `low`.
void leak(const TileArguments& tile);
void leakByConstant(const TileArguments& tile);

/// These give booleans.
void equal(const TileArguments& tile);
void notEqual(const TileArguments& tile);
void less(const TileArguments& tile);
void lessOrEqual(const TileArguments& tile);
void greater(const TileArguments& tile);
void greaterOrEqual(const TileArguments& tile);
void isNan(const TileArguments& tile);
/// `condition ? a : b`, on lanes of either kind.
void select(const TileArguments& tile);

void addIntegers(const TileArguments& tile);
void clampIntegers(const TileArguments& tile);

// Transcendental functions, in tile_maths.cpp. They hold for every float.

void sigmoid(const TileArguments& tile);
void hyperbolicTangent(const TileArguments& tile);
void errorFunction(const TileArguments& tile);
void exponential(const TileArguments& tile);
void exponentialMinusOne(const TileArguments& tile);
void softplus(const TileArguments& tile);
void naturalLogarithm(const TileArguments& tile);
void binaryLogarithm(const TileArguments& tile);
void decimalLogarithm(const TileArguments& tile);
void power(const TileArguments& tile);
void sine(const TileArguments& tile);
void cosine(const TileArguments& tile);

/// Of one vector, with ties away from zero.
inline Floats roundedAway(Floats x, Ints signBit, Floats underHalf) {
  return floatsOf(wasm_f32x4_trunc(bitsOf(x + lanesOf((intsIn(x) & signBit) | intsIn(underHalf)))));
}
/// A half itself would carry the float before it up to one.
inline constexpr float kUnderHalf = 0x1.fffffep-2F;

}  // namespace relayscope::simd::tiles
