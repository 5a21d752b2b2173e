// Sums of floats, and the loop over rows.
//
// Sums are taken in double, so that the mean of equal values is that value and nothing is left when it is subtracted.
// Term `i` goes to partial sum `i % kPartials` however the terms lie in memory, so the layout cannot change a bit.
#pragma once

#include <algorithm>
#include <array>

#include "core/backend/simd/parallel.h"
#include "core/backend/simd/simd.h"

namespace relayscope::simd {

inline constexpr size_t kPartials = 2 * kLanes;

/// Of doubles, or of vectors of them.
template <class Sum>
Sum totalOf(const std::array<Sum, kPartials>& partials) {
  Sum total = partials[0];
  for (size_t i = 1; i < kPartials; ++i) total += partials[i];
  return total;
}

/// The sum over a row of `term`, which takes Floats and gives Doubles.
template <class Term>
double sumOfRow(const float* row, size_t length, Term term) {
  Doubles even{};
  Doubles odd{};
  size_t i = 0;
  for (; i + kPartials <= length; i += kPartials) {
    even += term(load(row + i));
    odd += term(load(row + i + kLanes));
  }
  std::array partials = {even.low[0], even.low[1], even.high[0], even.high[1],
                         odd.low[0],  odd.low[1],  odd.high[0],  odd.high[1]};
  for (; i < length; ++i) partials[i % kPartials] += term(splat(row[i])).low[0];
  return totalOf(partials);
}

inline double sumOfRow(const float* row, size_t length) {
  return sumOfRow(row, length, [](Floats x) { return widen(x); });
}

/// Calls `body(row)` for each row, on all threads. `cost` is in multiply-adds an element.
template <class Body>
void forEachRow(size_t rows, size_t length, double cost, const Body& body) {
  const size_t taskRows = divideUp(4096, length);
  parallelFor(divideUp(rows, taskRows), cost * static_cast<double>(rows * length), [&](size_t task, size_t /*thread*/) {
    for (size_t row = task * taskRows; row < std::min(rows, (task + 1) * taskRows); ++row) body(row);
  });
}

}  // namespace relayscope::simd
