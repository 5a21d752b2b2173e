// Sums along a row of floats, and the loop over rows.
#pragma once

#include <algorithm>

#include "core/fast/parallel.h"
#include "core/fast/simd.h"

namespace relayscope::fast {

/// The sum of `term(x)` over a row. Blocks are summed in float32 and added up in double, so a long row loses nothing
/// more.
template <class Term>
double sumOfRow(const float* row, size_t length, Term term) {
  constexpr size_t kBlock = 512;
  double total = 0;
  size_t i = 0;
  while (i + 2 * kLanes <= length) {
    Floats even = splat(0);
    Floats odd = splat(0);
    for (const size_t end = std::min(length, i + kBlock); i + 2 * kLanes <= end; i += 2 * kLanes) {
      even += term(load(row + i));
      odd += term(load(row + i + kLanes));
    }
    total += sumOfLanes(even + odd);
  }
  for (; i < length; ++i) total += term(splat(row[i]))[0];
  return total;
}

inline double sumOfRow(const float* row, size_t length) {
  return sumOfRow(row, length, [](Floats x) { return x; });
}

inline double sumOfSquaredDistances(const float* row, size_t length, float centre) {
  return sumOfRow(row, length, [from = splat(centre)](Floats x) { return (x - from) * (x - from); });
}

/// Calls `body(row)` for each row, on all threads. `cost` is in multiply-adds an element.
template <class Body>
void forEachRow(size_t rows, size_t length, double cost, const Body& body) {
  const size_t taskRows = divideUp(4096, length);
  parallelFor(divideUp(rows, taskRows), cost * static_cast<double>(rows * length), [&](size_t task, size_t /*thread*/) {
    for (size_t row = task * taskRows; row < std::min(rows, (task + 1) * taskRows); ++row) body(row);
  });
}

}  // namespace relayscope::fast
