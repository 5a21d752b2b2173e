// Multiplying integers by a fraction, with TVM's roundings and overflows.
#pragma once

#include <cstdint>

namespace relayscope {

enum class TieRounding : uint8_t {
  /// Towards positive infinity.
  Upward,
  /// Away from zero.
  ToNearest,
};

/// The number `multiplier * 2^(shift - 31)`.
struct FixedPoint {
  /// The nearest with 31 significant bits. Fails unless `value` is finite.
  static FixedPoint of(double value);

  int32_t multiplier = 0;
  int32_t shift = 0;
};

/// `(value << left) * multiplier >> (31 + right)` in 64 bits, rounded once and wrapped to 32. Shifts are not negative.
inline int32_t multiplyAndShift(int64_t value, int32_t multiplier, int64_t left, int64_t right, TieRounding rounding) {
  if (left > 63 || right > 32) return 0;
  const uint64_t product = (static_cast<uint64_t>(value) << left) * static_cast<uint64_t>(int64_t{multiplier});
  const bool down = rounding == TieRounding::ToNearest && static_cast<int64_t>(product) < 0;
  const uint64_t half = (uint64_t{1} << (30 + right)) - (down ? 1 : 0);
  return static_cast<int32_t>(static_cast<int64_t>(product + half) >> (31 + right));
}

inline int32_t multiply(int64_t value, FixedPoint factor, TieRounding rounding) {
  const int64_t shift = factor.shift;
  return multiplyAndShift(value, factor.multiplier, shift > 0 ? shift : 0, shift > 0 ? 0 : -shift, rounding);
}

/// The operator fixed_point_multiply. It rounds upward, but divides by a power of two in 32 bits, where adding the half
/// can wrap.
inline int32_t fixedPointMultiply(int32_t value, FixedPoint factor) {
  if (factor.multiplier != 1 << 30 || factor.shift > 0 || factor.shift < -30) {
    return multiply(value, factor, TieRounding::Upward);
  }
  return static_cast<int32_t>(value + (int64_t{1} << -factor.shift)) >> (1 - factor.shift);
}

}  // namespace relayscope
