// Arithmetic on single wide values that is defined for every input: integers wrap, and a NaN spreads.
#pragma once

#include <cmath>

#include "core/base/elements.h"

namespace relayscope::scalar {

/// The type in which arithmetic on `T` wraps rather than overflows.
template <Wide T>
using Wrapping = std::conditional_t<std::integral<T>, uint64_t, double>;

template <Wide T>
constexpr bool isNan(T value) {
  if constexpr (std::integral<T>) {
    return false;
  } else {
    return std::isnan(value);
  }
}

template <Wide T>
constexpr bool isNegative(T value) {
  if constexpr (std::unsigned_integral<T>) {
    return false;
  } else {
    return value < 0;
  }
}

inline constexpr auto add = []<Wide T>(T x, T y) {
  return static_cast<T>(static_cast<Wrapping<T>>(x) + static_cast<Wrapping<T>>(y));
};
inline constexpr auto subtract = []<Wide T>(T x, T y) {
  return static_cast<T>(static_cast<Wrapping<T>>(x) - static_cast<Wrapping<T>>(y));
};
inline constexpr auto multiply = []<Wide T>(T x, T y) {
  return static_cast<T>(static_cast<Wrapping<T>>(x) * static_cast<Wrapping<T>>(y));
};
inline constexpr auto negate = []<Wide T>(T x) { return static_cast<T>(-static_cast<Wrapping<T>>(x)); };

/// Integers truncate, and their divisor must not be zero.
inline constexpr auto divide = []<Wide T>(T x, T y) {
  if constexpr (std::same_as<T, int64_t>) {
    if (y == -1) return negate(x);
  }
  return x / y;
};

inline constexpr auto maximum = []<Wide T>(T x, T y) { return ((x > y) | isNan(x)) ? x : y; };
inline constexpr auto minimum = []<Wide T>(T x, T y) { return ((x < y) | isNan(x)) ? x : y; };

/// NumPy's order for sorting, in which NaN comes after every number.
inline constexpr auto sortsBefore = []<Wide T>(T x, T y) { return x < y || (isNan(y) && !isNan(x)); };

/// What is left of `value` when it is stored as `dtype`, of which `T` is the wide type. A bool is a one-bit integer.
template <Wide T>
T narrowed(DType dtype, T value) {
  if constexpr (std::same_as<T, double>) {
    return roundTo(dtype, value);
  } else {
    const size_t unused = dtype == DType::Bool ? 63 : 64 - 8 * bytesPerElement(dtype);
    const uint64_t high = static_cast<uint64_t>(value) << unused;
    return isSignedInteger(dtype) ? static_cast<T>(static_cast<int64_t>(high) >> unused)
                                  : static_cast<T>(high >> unused);
  }
}

/// The value of `dtype` that stands for `number`: floats round, and integers truncate and stop at their limits.
template <Wide T>
T saturated(DType dtype, double number) {
  if constexpr (std::same_as<T, double>) {
    return roundTo(dtype, number);
  } else if constexpr (std::same_as<T, uint64_t>) {
    return number >= 0x1p64 ? UINT64_MAX : number > 0 ? static_cast<uint64_t>(number) : 0;
  } else {
    return truncateToInteger(maximum(minimum(number, highestValue(dtype)), lowestValue(dtype)));
  }
}

/// Division as TVM compiles it when the divisor is a constant: a product with the rounded reciprocal. Its last bit can
/// differ from a quotient's, which shows where the result is rounded to a whole number or compared with an edge.
inline float divideByConstant(float value, double divisor) { return value * static_cast<float>(1 / divisor); }

}  // namespace relayscope::scalar
