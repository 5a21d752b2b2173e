// No step here does arithmetic on a float32 subnormal unless it is given one, since processors are slow at that.
#include "core/base/half_arrays.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

namespace relayscope {
namespace {

using Floats = float __attribute__((vector_size(16)));
using Words = int32_t __attribute__((vector_size(16)));
using Unsigned = uint32_t __attribute__((vector_size(16)));
using Halves = uint16_t __attribute__((vector_size(16)));

constexpr size_t kLanes = 4;
constexpr size_t kVectors = 4;
constexpr size_t kBlock = kVectors * kLanes;
constexpr int32_t kSignBit = INT32_MIN;
constexpr int32_t kQuietNan = 0x7fc00000;

Words bitsOf(Floats x) { return __builtin_bit_cast(Words, x); }
Floats floatsOf(Words x) { return __builtin_bit_cast(Floats, x); }
Words shiftedLeft(Words x, int count) { return __builtin_bit_cast(Words, __builtin_bit_cast(Unsigned, x) << count); }
Words isNan(Floats x) { return x != x; }  // NOLINT(misc-redundant-expression)

template <class Vector>
Vector load(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
void store(void* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

/// V8 builds a constant vector anew in each round of a loop, but keeps one that the compiler cannot see through.
template <class T>
auto held(T constant) {
  const volatile T hidden = constant;
  const T value = hidden;
  if constexpr (std::is_integral_v<T>) {
    return Words{value, value, value, value};
  } else {
    return Floats{value, value, value, value};
  }
}

/// Both formats take and give a half in the upper 16 bits of a word.
class Float16 {
 public:
  Floats widen(Words half) const {
    const Words magnitude = half & magnitude_;
    const Floats normal = floatsOf((magnitude >> 3) + rebias_);
    // A subnormal has no leading one, so it is less than it would be as a normal number.
    const Floats subnormal = normal + normal - leastNormal_;
    const Floats finite = subnormal < normal ? subnormal : normal;
    return floatsOf(magnitude > infinity_ ? nan_ : bitsOf(overflowed(finite)) | (half ^ magnitude));
  }

  Words narrow(Floats x) const {
    const Floats magnitude = capped(x);
    const Floats rounder = rounderFor(magnitude);
    const Words steps = bitsOf(magnitude + rounder) - bitsOf(rounder);
    const Words half = shiftedLeft((bitsOf(rounder) >> 13) - (126 << 10) + steps, 16);
    return (isNan(x) ? halfNan_ : half) | (bitsOf(x) & ~magnitude_);
  }

  /// In far fewer steps if nothing can overflow or is NaN.
  void round(const float* from, float* to) const {
    std::array<Floats, kVectors> values;
    std::array<Words, kVectors> exponents;
    Words greatest = bitsOf(leastNormal_);
    for (size_t i = 0; i < kVectors; ++i) {
      values[i] = load<Floats>(from + i * kLanes);
      exponents[i] = __builtin_elementwise_max(bitsOf(values[i]) & exponent_, bitsOf(leastNormal_));
      greatest = __builtin_elementwise_max(greatest, exponents[i]);
    }
    const auto isLarge = __builtin_bit_cast(std::array<uint64_t, 2>, greatest > lastSafeExponent_);
    if ((isLarge[0] | isLarge[1]) != 0) [[unlikely]] {
      for (size_t i = 0; i < kBlock; i += kLanes) store(to + i, roundAny(load<Floats>(from + i)));
      return;
    }
    for (size_t i = 0; i < kVectors; ++i) {
      // One and a half times the power of two keeps its exponent when a negative number is added too.
      const Floats rounder = floatsOf(exponents[i] + signedRounder_);
      store(to + i * kLanes, bitsOf(values[i] + rounder - rounder) | (bitsOf(values[i]) & sign_));
    }
  }

 private:
  Floats roundAny(Floats x) const {
    const Floats magnitude = capped(x);
    const Floats rounder = rounderFor(magnitude);
    return floatsOf(isNan(x) ? nan_ : bitsOf(overflowed(magnitude + rounder - rounder)) | (bitsOf(x) & ~magnitude_));
  }

  /// A NaN is capped too.
  Floats capped(Floats x) const {
    const Floats magnitude = floatsOf(bitsOf(x) & magnitude_);
    return magnitude < limit_ ? magnitude : limit_;
  }

  /// The power of two whose last place is that of the half, so that adding it rounds.
  Floats rounderFor(Floats magnitude) const {
    const Floats normal = magnitude < leastNormal_ ? leastNormal_ : magnitude;
    return floatsOf((bitsOf(normal) & exponent_) + thirteenPlaces_);
  }

  /// Infinity from 65536 on.
  Floats overflowed(Floats x) const { return x * up_ * down_; }

  Words magnitude_ = held(~kSignBit);
  Words sign_ = held(kSignBit);
  Words lastSafeExponent_ = held((127 + 14) << 23);
  Words signedRounder_ = held((13 << 23) | (1 << 22));
  Words exponent_ = held(0x7f800000);
  Words rebias_ = held(112 << 23);
  Words thirteenPlaces_ = held(13 << 23);
  Words infinity_ = held(0x7c000000);
  Words halfNan_ = held(0x7e000000);
  Words nan_ = held(kQuietNan);
  Floats leastNormal_ = held(0x1p-14F);
  Floats limit_ = held(65536.0F);
  Floats up_ = held(0x1p112F);
  Floats down_ = held(0x1p-112F);
};

class BFloat16 {
 public:
  Floats widen(Words half) const { return floatsOf(half | (isNan(floatsOf(half)) & nan_)); }

  Words narrow(Floats x) const {
    const Words number = isNan(x) ? (bitsOf(x) & sign_) | nan_ : bitsOf(x);
    return (number + underHalf_ + ((number >> 16) & one_)) & upper_;
  }

  void round(const float* from, float* to) const {
    for (size_t i = 0; i < kBlock; i += kLanes) store(to + i, narrow(load<Floats>(from + i)));
  }

 private:
  Words sign_ = held(kSignBit);
  Words nan_ = held(kQuietNan);
  Words underHalf_ = held(0x7fff);
  Words one_ = held(1);
  Words upper_ = held(~0xffff);
};

/// Calls `convert(from, to)` on each block, and on a padded copy of what is left.
template <size_t kSize, class From, class To, class Convert>
void forEachBlock(const From* from, To* to, size_t count, Convert convert) {
  const auto convertAll = [convert](const From* source, To* target, size_t blocks) __attribute__((noinline)) {
    const Convert local = convert;
    for (; blocks > 0; --blocks, source += kSize, target += kSize) local(source, target);
  };
  const size_t whole = count / kSize * kSize;
  convertAll(from, to, whole / kSize);
  if (whole == count) return;
  std::array<From, kSize> source{};
  std::array<To, kSize> target{};
  std::copy(from + whole, from + count, source.begin());
  convertAll(source.data(), target.data(), 1);
  std::copy_n(target.begin(), count - whole, to + whole);
}

template <class Format>
void widenAs(const uint16_t* from, float* to, size_t count) {
  forEachBlock<2 * kLanes>(from, to, count, [format = Format()](const uint16_t* source, float* target) {
    const auto halves = load<Halves>(source);
    const Words low = __builtin_convertvector(__builtin_shufflevector(halves, halves, 0, 1, 2, 3), Words);
    const Words high = __builtin_convertvector(__builtin_shufflevector(halves, halves, 4, 5, 6, 7), Words);
    store(target, format.widen(shiftedLeft(low, 16)));
    store(target + kLanes, format.widen(shiftedLeft(high, 16)));
  });
}

template <class Format>
void narrowAs(const float* from, uint16_t* to, size_t count) {
  forEachBlock<2 * kLanes>(from, to, count, [format = Format()](const float* source, uint16_t* target) {
    const auto low = __builtin_bit_cast(Halves, format.narrow(load<Floats>(source)));
    const auto high = __builtin_bit_cast(Halves, format.narrow(load<Floats>(source + kLanes)));
    store(target, __builtin_shufflevector(low, high, 1, 3, 5, 7, 9, 11, 13, 15));
  });
}

template <class Format>
void roundAs(const float* from, float* to, size_t count) {
  forEachBlock<kBlock>(from, to, count,
                       [format = Format()](const float* source, float* target) { format.round(source, target); });
}

}  // namespace

void widenHalves(DType dtype, const uint16_t* from, float* to, size_t count) {
  (dtype == DType::Float16 ? widenAs<Float16> : widenAs<BFloat16>)(from, to, count);
}

void narrowToHalves(DType dtype, const float* from, uint16_t* to, size_t count) {
  (dtype == DType::Float16 ? narrowAs<Float16> : narrowAs<BFloat16>)(from, to, count);
}

void roundToHalves(DType dtype, const float* from, float* to, size_t count) {
  (dtype == DType::Float16 ? roundAs<Float16> : roundAs<BFloat16>)(from, to, count);
}

}  // namespace relayscope
