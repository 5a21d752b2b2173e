#include "core/base/half.h"

#include <algorithm>
#include <bit>

namespace relayscope {
namespace {

constexpr int kDoubleFractionBits = 52;
constexpr int kDoubleBias = 1023;

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + kDoubleBias) << kDoubleFractionBits);
}

/// Narrows in one step: going through float would round twice.
template <int kFractionBits>
uint16_t narrow(double value) {
  constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  constexpr int kInfinity = (2 * kBias + 1) << kFractionBits;
  const auto bits = std::bit_cast<uint64_t>(value);
  const int sign = static_cast<int>(bits >> 63) << 15;
  if (value != value) return static_cast<uint16_t>(sign | kInfinity | (1 << (kFractionBits - 1)));
  const int exponent = std::max(static_cast<int>((bits >> kDoubleFractionBits) & 0x7ff) - kDoubleBias, 1 - kBias);
  if (exponent > kBias) return static_cast<uint16_t>(sign | kInfinity);
  // A carry out of the rounded significand lands in the exponent, which is what rounding up means.
  const double significand = __builtin_rint(__builtin_fabs(value) * powerOfTwo(kFractionBits - exponent));
  return static_cast<uint16_t>(sign | (((exponent + kBias - 1) << kFractionBits) + static_cast<int>(significand)));
}

}  // namespace

double fromFloat16(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  const double sign = (bits >> 15) != 0 ? -1 : 1;
  if (exponent == 31) return fraction != 0 ? __builtin_nan("") : sign * __builtin_inf();
  return sign * (exponent == 0 ? fraction : 1024 + fraction) * powerOfTwo(std::max(exponent, 1) - 25);
}

uint16_t toFloat16(double value) { return narrow<10>(value); }
double fromBFloat16(uint16_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }
uint16_t toBFloat16(double value) { return narrow<7>(value); }

}  // namespace relayscope
