// Transcendental functions on a tile. Those that work in double are nearly always rounded correctly, and leave the
// lanes that their method does not cover to the function that the plain kernel calls.
#include <cmath>
#include <limits>
#include <numbers>

#include "core/backend/simd/microkernels.h"
#include "core/backend/simd/tile_functions.h"

namespace relayscope::simd::tiles {
namespace {

using Pair = Doubles::Pair;
using Longs = uint64_t __attribute__((vector_size(16)));

constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// Adding it rounds a double to a whole number, which is then in the low bits.
constexpr double kRounder = 0x1.8p52;

Longs longsIn(Pair x) { return __builtin_bit_cast(Longs, x); }
Pair pairOf(Longs x) { return __builtin_bit_cast(Pair, x); }
Pair heldPair(double constant) {
  const double value = hidden(constant);
  return Pair{value, value};
}

/// The coefficients begin with that of the highest power.
template <class T, size_t kCount>
class Polynomial {
 public:
  explicit Polynomial(const std::array<T, kCount>& coefficients) : coefficients_(hidden(coefficients.data())) {}

  Floats operator()(Floats x) const {
    Floats sum = splat(coefficients_[0]);
    for (size_t i = 1; i < kCount; ++i) sum = multiplyAdd(sum, x, splat(coefficients_[i]));
    return sum;
  }

  Pair operator()(Pair x) const {
    Pair sum = {coefficients_[0], coefficients_[0]};
    for (size_t i = 1; i < kCount; ++i) sum = sum * x + coefficients_[i];
    return sum;
  }

 private:
  const T* coefficients_;
};

template <class Function>
Floats inDoubles(Floats x, const Function& function) {
  const Doubles wide = widen(x);
  return narrow({function(wide.low), function(wide.high)});
}

/// Whether each lane is zero, negative, infinite or NaN.
class Irregular {
 public:
  Ints operator()(Floats x) const { return ~((x > zero_) & (x < infinity_)); }

 private:
  Floats zero_ = heldFloats(0);
  Floats infinity_ = heldFloats(kInfinity);
};

class Logarithm {
 public:
  /// For a normal, positive x = 2^n m, with m between the roots of a half and of two.
  Pair operator()(Pair x) const {
    const Longs biased = (longsIn(x) - longsIn(rootOfHalf_) + longsIn(one_)) >> 52;
    const Pair m = pairOf(longsIn(x) - (biased << 52) + longsIn(one_));
    const Pair n = pairOf(biased + longsIn(rounder_)) - biasedRounder_;
    return n * ln2_ + ofOnePlus(m - one_);
  }

  /// log(1 + t) = 2 atanh(t / (2 + t)), for t from -0.3 to 1.
  Pair ofOnePlus(Pair t) const {
    const Pair s = t / (one_ + one_ + t);
    return s * series_(s * s);
  }

 private:
  static constexpr std::array kSeries = {2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9,
                                         2.0 / 7,  2.0 / 5,  2.0 / 3,  2.0};

  Polynomial<double, kSeries.size()> series_{kSeries};
  Pair one_ = heldPair(1);
  Pair rootOfHalf_ = heldPair(std::numbers::sqrt2 / 2);
  Pair ln2_ = heldPair(std::numbers::ln2);
  Pair rounder_ = heldPair(kRounder);
  Pair biasedRounder_ = heldPair(kRounder + 1023);
};

class Exponential {
 public:
  /// e^x - `less`, where e^x = 2^n e^r. Beyond the limit a float32 result no longer changes.
  Pair operator()(Pair x, Pair less = {}) const {
    x = limit_ < x ? limit_ : x;
    x = x < -limit_ ? -limit_ : x;
    const Pair rounded = x * log2e_ + biasedRounder_;
    const Pair r = x - (rounded - biasedRounder_) * ln2_;
    const Pair scale = pairOf(longsIn(rounded) << 52);
    return scale * (r * series_(r)) + (scale - less);
  }

 private:
  static constexpr std::array kSeries = {1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120,
                                         1.0 / 24,     1.0 / 6,     0.5,        1.0};

  Polynomial<double, kSeries.size()> series_{kSeries};
  Pair limit_ = heldPair(200);
  Pair log2e_ = heldPair(std::numbers::log2e);
  Pair ln2_ = heldPair(std::numbers::ln2);
  Pair biasedRounder_ = heldPair(kRounder + 1023);
};

[[gnu::noinline]] void logarithm(const TileArguments& tile, double factor) {
  mapLanes<Work::Heavy>(tile, [factor, log = Logarithm(), isIrregular = Irregular()](Floats x) {
    const Floats result = inDoubles(x, [&](Pair wide) { return log(wide) * factor; });
    return patched(result, isIrregular(x), [x](size_t lane) { return static_cast<float>(std::log(double{x[lane]})); });
  });
}

/// With |x| = (n - phase) pi + r, the result is sin(r) but for its sign. The phase is 0 for a sine and a half for a
/// cosine.
[[gnu::noinline]] void wave(const TileArguments& tile, bool isSine) {
  static constexpr std::array kSeries = {1.0 / 6227020800, -1.0 / 39916800, 1.0 / 362880, -1.0 / 5040,
                                         1.0 / 120,        -1.0 / 6,        1.0};
  // The first part of pi is short enough for its multiples to be exact below the limit.
  const auto ofMagnitude = [series = Polynomial(kSeries), phase = heldPair(isSine ? 0 : 0.5),
                            inversePi = heldPair(std::numbers::inv_pi), rounder = heldPair(kRounder),
                            piHigh = heldPair(0x1.921fb54p1), piLow = heldPair(0x1.10b4611a62633p-29)](Pair x) {
    const Pair rounded = x * inversePi + phase + rounder;
    const Pair turns = rounded - rounder - phase;
    const Pair r = x - turns * piHigh - turns * piLow;
    return pairOf(longsIn(r * series(r * r)) ^ (longsIn(rounded) << 63));
  };
  mapLanes<Work::Heavy>(tile, [=, oddness = heldInts(isSine ? INT32_MIN : 0), limit = heldFloats(0x1p24F)](Floats x) {
    const Floats result = lanesOf(intsIn(inDoubles(absolute(x), ofMagnitude)) ^ (intsIn(x) & oddness));
    return patched(result, ~(absolute(x) < limit), [=](size_t lane) {
      const double angle = x[lane];
      return static_cast<float>(isSine ? std::sin(angle) : std::cos(angle));
    });
  });
}

Ints isWhole(Floats x) { return floatsOf(wasm_f32x4_trunc(bitsOf(x))) == x; }

}  // namespace

void sigmoid(const TileArguments& tile) {
  xnn::kSigmoid(tile.count * sizeof(float), tile.operands[0], tile.output, nullptr);
}

void hyperbolicTangent(const TileArguments& tile) {
  xnn::kTanh(tile.count * sizeof(float), tile.operands[0], tile.output, nullptr);
}

/// A minimax rational function, off by less than 4e-7. Beyond its range erf rounds to 1.
void errorFunction(const TileArguments& tile) {
  constexpr float kRange = 3.925F;
  static constexpr std::array kNumerator = {2.04595747e-06F, 0.000284844009F, 0.00377270161F,
                                            0.0527697512F,   0.190597671F,    1.12837915F};
  static constexpr std::array kDenominator = {3.80470789e-05F, 0.00116388917F, 0.0149835019F,
                                              0.114184281F,    0.502245518F,   1.0F};
  mapLanes<Work::Heavy>(
      tile, [numerator = Polynomial(kNumerator), denominator = Polynomial(kDenominator),
             limit = heldFloats(kRange * kRange), one = heldFloats(1), minusOne = heldFloats(-1)](Floats x) {
        const Floats square = atMost(x * x, limit);
        return atLeast(atMost(x * numerator(square) / denominator(square), one), minusOne);
      });
}

/// e^x = 2^n e^r. The power of two is applied in halves, so that the result can overflow or be subnormal as it should.
void exponential(const TileArguments& tile) {
  static constexpr std::array kTaylor = {1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F};
  mapLanes<Work::Heavy>(tile, [taylor = Polynomial(kTaylor), most = heldFloats(89), least = heldFloats(-104),
                               log2e = heldFloats(1.44269504F), minusLn2High = heldFloats(-0.693359375F),
                               minusLn2Low = heldFloats(2.12194440e-4F), bias = heldInts(127)](Floats x) {
    x = atLeast(atMost(x, most), least);
    const Floats n = floatsOf(wasm_f32x4_nearest(bitsOf(x * log2e)));
    const Floats r = multiplyAdd(n, minusLn2Low, multiplyAdd(n, minusLn2High, x));
    const auto whole = __builtin_bit_cast(Ints, wasm_i32x4_trunc_sat_f32x4(bitsOf(n)));
    const Ints half = whole >> 1;
    return taylor(r) * lanesOf((half + bias) << 23) * lanesOf((whole - half + bias) << 23);
  });
}

void exponentialMinusOne(const TileArguments& tile) {
  mapLanes<Work::Heavy>(tile, [exp = Exponential(), one = heldPair(1)](Floats x) {
    return x == 0 ? x : inDoubles(x, [&](Pair wide) { return exp(wide, one); });
  });
}

void softplus(const TileArguments& tile) {
  mapLanes<Work::Heavy>(tile, [exp = Exponential(), log = Logarithm()](Floats x) {
    return inDoubles(
        x, [&](Pair wide) { return (wide > 0 ? wide : Pair{}) + log.ofOnePlus(exp(wide > 0 ? -wide : wide)); });
  });
}

void naturalLogarithm(const TileArguments& tile) { logarithm(tile, 1); }
void binaryLogarithm(const TileArguments& tile) { logarithm(tile, std::numbers::log2e); }
void decimalLogarithm(const TileArguments& tile) { logarithm(tile, std::numbers::log10e); }

void power(const TileArguments& tile) {
  const float only = tile.steps[1] == 0 ? *tile.operands[1] : 0;
  if (only == 2) return mapLanes<Work::Light>(tile, [](Floats x) { return x * x; });
  if (only == 3) return mapLanes<Work::Light>(tile, [](Floats x) { return x * x * x; });
  mapLanes<Work::Heavy>(tile, [exp = Exponential(), log = Logarithm(), isIrregular = Irregular()](Floats x, Floats y) {
    const Doubles base = widen(absolute(x));
    const Doubles exponent = widen(y);
    const Floats size = narrow({exp(exponent.low * log(base.low)), exp(exponent.high * log(base.high))});
    const Ints others = isIrregular(isWhole(y) ? absolute(x) : x) | isIrregular(absolute(y));
    return patched((x < 0) & ~isWhole(y * 0.5F) ? -size : size, others,
                   [=](size_t lane) { return static_cast<float>(std::pow(double{x[lane]}, double{y[lane]})); });
  });
}

void sine(const TileArguments& tile) { wave(tile, true); }
void cosine(const TileArguments& tile) { wave(tile, false); }

}  // namespace relayscope::simd::tiles
