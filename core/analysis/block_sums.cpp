#include "core/analysis/block_sums.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace relayscope {
namespace {

template <class T>
struct Lanes {
  static constexpr size_t kCount = 16 / sizeof(T);
  using Vector [[gnu::vector_size(16)]] = T;
  /// A comparison gives -1 in each lane where it holds.
  using Mask = decltype(Vector{} < Vector{});

  static Vector load(const T* values) {
    Vector vector;
    std::memcpy(&vector, values, sizeof(vector));
    return vector;
  }
  static Vector larger(Vector left, Vector right) { return left < right ? right : left; }
  static Vector magnitude(Vector vector) { return larger(vector, -vector); }

  template <class AnyVector>
  static double sum(AnyVector vector) {
    double total = 0;
    for (size_t lane = 0; lane < kCount; ++lane) total += static_cast<double>(vector[lane]);
    return total;
  }
  static double largest(Vector vector) {
    T most = 0;
    for (size_t lane = 0; lane < kCount; ++lane) most = std::max<T>(most, vector[lane]);
    return most;
  }
};

/// Whether a sum of squares is so far from the ends of float32's range that no term that matters was lost.
bool isInRange(double squares) { return squares > 1e-30 && squares < 1e30; }

}  // namespace

template <class T>
std::optional<BlockSums> sumBlock(const T* ours, const T* theirs, const Difference& seen) {
  using L = Lanes<T>;
  using Vector = typename L::Vector;
  // An element that `T`'s own rounding may have put just below a bound counts as above it.
  constexpr double kMargin = 1 - 8 * static_cast<double>(std::numeric_limits<T>::epsilon());
  constexpr double kLargest = std::numeric_limits<float>::max();
  constexpr double kSmallest = std::numeric_limits<float>::min();
  const auto absolute = static_cast<T>(std::clamp(seen.tolerance.absolute, kSmallest, kLargest));
  const auto relative = static_cast<T>(std::min(seen.tolerance.relative, kLargest));
  const auto seenRelative = static_cast<T>(std::min(seen.relative.error * kMargin, kLargest));
  Vector ourSquares{};
  Vector errorSquares{};
  Vector errorsTimesOurs{};
  Vector errors{};
  Vector excessSquares{};
  Vector largestError{};
  Vector largestExcess{};
  typename L::Mask unequal{};
  typename L::Mask isFurther{};
  for (size_t i = 0; i < kBlockSize; i += L::kCount) {
    const Vector our = L::load(ours + i);
    const Vector error = L::load(theirs + i) - our;
    const Vector size = L::magnitude(error);
    const Vector magnitude = L::magnitude(our);
    const Vector excess = size / (absolute + relative * magnitude);
    ourSquares += our * our;
    errorSquares += error * error;
    errorsTimesOurs += error * our;
    errors += error;
    excessSquares += excess * excess;
    largestError = L::larger(largestError, size);
    largestExcess = L::larger(largestExcess, excess);
    unequal -= error != Vector{};
    isFurther |= (size > seenRelative * magnitude) & (magnitude > Vector{});
  }
  BlockSums sums{.ourSquares = L::sum(ourSquares), .unequal = static_cast<size_t>(L::sum(unequal))};
  if (sums.unequal == 0) {
    const bool isZero = sums.ourSquares == 0 && std::all_of(ours, ours + kBlockSize, [](T our) { return our == 0; });
    return isZero || isInRange(sums.ourSquares) ? std::optional(sums) : std::nullopt;
  }
  sums.errorSquares = L::sum(errorSquares);
  sums.errorsTimesOurs = L::sum(errorsTimesOurs);
  sums.errors = L::sum(errors);
  sums.excessSquares = L::sum(excessSquares);
  sums.standsOut = L::sum(isFurther) != 0 || L::largest(largestError) > seen.absolute.error * kMargin ||
                   L::largest(largestExcess) > std::min(seen.excess.largest, 1.0) * kMargin;
  // Their squares follow from ours and the errors', which would cancel if theirs were much smaller.
  const bool isNear = 4 * sums.errorSquares < sums.ourSquares;
  const bool isSound = isInRange(sums.ourSquares) && isInRange(sums.errorSquares) && isInRange(sums.excessSquares);
  return isNear && isSound && seen.tolerance.absolute >= kSmallest ? std::optional(sums) : std::nullopt;
}

template std::optional<BlockSums> sumBlock(const float*, const float*, const Difference&);
template std::optional<BlockSums> sumBlock(const double*, const double*, const Difference&);

Magnitudes magnitudesOf(std::span<const float> values) {
  using L = Lanes<float>;
  Magnitudes result;
  L::Vector largest{};
  for (; values.size() >= kBlockSize; values = values.subspan(kBlockSize)) {
    L::Vector squares{};
    for (size_t i = 0; i < kBlockSize; i += 2 * L::kCount) {
      const L::Vector first = L::load(&values[i]);
      const L::Vector second = L::load(&values[i + L::kCount]);
      squares += first * first + second * second;
      largest = L::larger(largest, L::larger(L::magnitude(first), L::magnitude(second)));
    }
    result.squares += L::sum(squares);
  }
  result.largest = L::largest(largest);
  for (const double value : values) {
    result.squares += value * value;
    result.largest = std::max(result.largest, std::abs(value));
  }
  return result;
}

size_t countAtLeast(std::span<const float> values, float bound) {
  using L = Lanes<float>;
  L::Mask counts{};
  for (; values.size() >= L::kCount; values = values.subspan(L::kCount))
    counts -= L::magnitude(L::load(values.data())) >= bound;
  const auto rest = std::ranges::count_if(values, [&](float value) { return std::abs(value) >= bound; });
  return static_cast<size_t>(L::sum(counts)) + static_cast<size_t>(rest);
}

}  // namespace relayscope
