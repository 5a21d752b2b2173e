// Vectors of four floats, with C++'s own operators.
#pragma once

#include <wasm_simd128.h>

#include <cstddef>
#include <cstdint>

namespace relayscope::simd {

using Floats = float __attribute__((vector_size(16)));
inline constexpr size_t kLanes = 4;

constexpr size_t divideUp(size_t value, size_t divisor) { return (value + divisor - 1) / divisor; }
constexpr size_t roundUp(size_t value, size_t multiple) { return divideUp(value, multiple) * multiple; }

inline v128_t bitsOf(Floats x) { return __builtin_bit_cast(v128_t, x); }
inline Floats floatsOf(v128_t x) { return __builtin_bit_cast(Floats, x); }

inline Floats splat(float x) { return Floats{x, x, x, x}; }
/// It may read past the end of a tensor, into its buffer's slack.
inline Floats load(const float* from) { return floatsOf(wasm_v128_load(from)); }
inline void store(float* to, Floats x) { wasm_v128_store(to, bitsOf(x)); }

/// For a `count` below kLanes.
inline void storeFirst(float* to, Floats x, size_t count) {
  if (count > 0) to[0] = x[0];
  if (count > 1) to[1] = x[1];
  if (count > 2) to[2] = x[2];
}

inline Floats multiplyAdd(Floats a, Floats b, Floats c) {
#ifdef __wasm_relaxed_simd__
  return floatsOf(wasm_f32x4_relaxed_madd(bitsOf(a), bitsOf(b), bitsOf(c)));
#else
  return a * b + c;
#endif
}

/// A NaN in `x` stays; one in the bound is ignored.
inline Floats atLeast(Floats x, Floats bound) { return floatsOf(wasm_f32x4_pmax(bitsOf(x), bitsOf(bound))); }
inline Floats atMost(Floats x, Floats bound) { return floatsOf(wasm_f32x4_pmin(bitsOf(x), bitsOf(bound))); }

inline Floats absolute(Floats x) { return floatsOf(wasm_f32x4_abs(bitsOf(x))); }
inline float sumOfLanes(Floats x) { return (x[0] + x[1]) + (x[2] + x[3]); }

/// Floats in double precision.
struct Doubles {
  using Pair = double __attribute__((vector_size(16)));

  void operator+=(const Doubles& other) {
    low += other.low;
    high += other.high;
  }
  Doubles operator-(double other) const { return {low - other, high - other}; }
  Doubles operator*(double other) const { return {low * other, high * other}; }
  Doubles operator/(double other) const { return {low / other, high / other}; }
  Doubles squared() const { return {low * low, high * high}; }

  Pair low;
  Pair high;
};

inline Doubles widen(Floats x) {
  const auto lowOf = [](v128_t bits) { return __builtin_bit_cast(Doubles::Pair, wasm_f64x2_promote_low_f32x4(bits)); };
  return {lowOf(bitsOf(x)), lowOf(wasm_i64x2_shuffle(bitsOf(x), bitsOf(x), 1, 1))};
}

inline Floats narrow(const Doubles& x) {
  const auto toLow = [](Doubles::Pair pair) { return wasm_f32x4_demote_f64x2_zero(__builtin_bit_cast(v128_t, pair)); };
  return floatsOf(wasm_i64x2_shuffle(toLow(x.low), toLow(x.high), 0, 2));
}

/// Writes `compute(i)` to `output + i` for each vector of `count` floats.
template <class Compute>
void forEachVector(size_t count, float* output, Compute compute) {
  size_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const Floats first = compute(i);
    const Floats second = compute(i + kLanes);
    store(output + i, first);
    store(output + i + kLanes, second);
  }
  if (i + kLanes <= count) {
    store(output + i, compute(i));
    i += kLanes;
  }
  if (i < count) storeFirst(output + i, compute(i), count - i);
}

}  // namespace relayscope::simd
