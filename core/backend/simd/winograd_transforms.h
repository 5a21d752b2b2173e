// The transforms of Winograd's minimal filtering F(2, 3), at the points 0, ±1 and infinity.
//
// The first output is made of the first three inputs and the second of the last three, so nothing reaches a result from
// outside its window. Larger tiles save more multiplications, but mix all of their inputs, so only integers use them.
#pragma once

#include <algorithm>
#include <array>

#include "core/backend/simd/simd.h"

namespace relayscope::simd::winograd {

inline constexpr size_t kOutputs = 2;
inline constexpr size_t kPoints = 4;

template <class Vector>
std::array<Vector, kPoints> ofInput(const std::array<Vector, kPoints>& d) {
  return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]};
}

inline std::array<Floats, kPoints> ofFilter(const std::array<Floats, 3>& g) {
  return {g[0], (g[0] + g[2] + g[1]) * 0.5F, (g[0] + g[2] - g[1]) * 0.5F, g[2]};
}

template <class Vector>
std::array<Vector, kOutputs> toOutput(const std::array<Vector, kPoints>& m) {
  return {m[0] + m[1] + m[2], m[1] - m[2] + m[3]};
}

/// Applies a transform down the columns of a square, and then along the rows.
template <class Vector, size_t kFrom, size_t kTo, class Read, class Write>
[[gnu::always_inline]] inline void transformSquare(
    std::array<Vector, kTo> (*transform)(const std::array<Vector, kFrom>&), Read read, Write write) {
  // A square that is far larger than the registers is better left in memory.
  constexpr size_t kUnrolled = std::max(kFrom, kTo) <= kPoints ? kPoints : 1;
  std::array<std::array<Vector, kFrom>, kTo> halfway;
#pragma clang loop unroll_count(kUnrolled)
  for (size_t column = 0; column < kFrom; ++column) {
    std::array<Vector, kFrom> line;
    for (size_t row = 0; row < kFrom; ++row) line[row] = read(row, column);
    const std::array<Vector, kTo> transformed = transform(line);
    for (size_t row = 0; row < kTo; ++row) halfway[row][column] = transformed[row];
  }
#pragma clang loop unroll_count(kUnrolled)
  for (size_t row = 0; row < kTo; ++row) {
    const std::array<Vector, kTo> transformed = transform(halfway[row]);
    for (size_t column = 0; column < kTo; ++column) write(row, column, transformed[column]);
  }
}

}  // namespace relayscope::simd::winograd
