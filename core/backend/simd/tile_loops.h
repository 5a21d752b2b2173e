// What a function on tiles is given, and the loops that such functions are made of.
//
// A tile has 32-bit lanes: floats for every float dtype, and int32s for integers and booleans.
#pragma once

#include <array>

#include "core/backend/simd/simd.h"

namespace relayscope::simd {

/// Small enough that a group's tiles stay in the first-level cache.
inline constexpr size_t kTileFloats = 1024;
/// How often an operand of a single value has it.
inline constexpr size_t kRepeatedLanes = 4 * kLanes;

inline constexpr size_t kMostOperands = 5;

struct TileArguments {
  size_t count;
  std::array<const float*, kMostOperands> operands;
  /// 1, or 0 for a single value.
  std::array<size_t, kMostOperands> steps;
  /// It may be one of the operands.
  float* output;
  /// Constants of the call, such as the bounds of a clamp.
  double low;
  double high;
};

using TileFunction = void (*)(const TileArguments&);

using Ints = int32_t __attribute__((vector_size(16)));

inline Ints intsIn(Floats lanes) { return __builtin_bit_cast(Ints, lanes); }
inline Floats lanesOf(Ints x) { return __builtin_bit_cast(Floats, x); }
inline Floats toFloats(Ints x) { return __builtin_convertvector(x, Floats); }
inline bool anyOf(Ints mask) { return wasm_v128_any_true(__builtin_bit_cast(v128_t, mask)); }

/// V8 builds a constant vector anew in each round of a loop, but keeps or loads what the compiler cannot see through.
template <class T>
T hidden(T constant) {
  const volatile T copy = constant;
  return copy;
}
inline Floats heldFloats(float constant) { return splat(hidden(constant)); }
inline Ints heldInts(int32_t constant) { return Ints{} + hidden(constant); }

/// A function of only a few instructions needs its loop unrolled.
enum class Work : uint8_t { Light, Heavy };

/// Fills the output with `function` of one, two or three vectors.
template <Work kWork, class Function>
void mapLanes(const TileArguments& tile, Function function) {
  const float* x = tile.operands[0];
  const float* y = tile.operands[1];
  const float* z = tile.operands[2];
  const std::array steps = {tile.steps[0], tile.steps[1], tile.steps[2]};
  float* output = tile.output;
  size_t left = tile.count;
  const auto compute = [&](size_t i) -> Floats {
    if constexpr (requires { function(Floats{}); }) {
      return function(load(x + i));
    } else if constexpr (requires { function(Floats{}, Floats{}); }) {
      return function(load(x + i), load(y + i));
    } else {
      return function(load(x + i), load(y + i), load(z + i));
    }
  };
  const auto advance = [&](size_t count) {
    x += count * steps[0];
    y += count * steps[1];
    z += count * steps[2];
    output += count;
    left -= count;
  };
  if constexpr (kWork == Work::Light) {
    for (; left >= kRepeatedLanes; advance(kRepeatedLanes)) {
      for (size_t i = 0; i < kRepeatedLanes; i += kLanes) store(output + i, compute(i));
    }
  }
#pragma nounroll
  for (; left > 0; advance(kLanes)) {
    const Floats result = compute(0);
    if (left < kLanes) return storeFirst(output, result, left);
    store(output, result);
  }
}

/// `result`, but for the lanes of `mask`, which `compute(lane)` gives.
template <class Vector, class Compute>
Vector patched(Vector result, Ints mask, Compute compute) {
  if (!anyOf(mask)) [[likely]]
    return result;
#pragma nounroll
  for (size_t lane = 0; lane < kLanes; ++lane) {
    if (mask[lane] != 0) result[lane] = compute(lane);
  }
  return result;
}

}  // namespace relayscope::simd
