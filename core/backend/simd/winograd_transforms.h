// The transforms of Winograd's minimal filtering F(2, 3), at the points 0, ±1 and infinity.
//
// The first output is made of the first three inputs and the second of the last three, so nothing reaches a result from
// outside its window. Larger tiles save more multiplications, but mix all of their inputs.
#pragma once

#include <array>

#include "core/backend/simd/simd.h"

namespace relayscope::simd::winograd {

inline constexpr size_t kOutputs = 2;
inline constexpr size_t kPoints = 4;

template <size_t kCount>
using Line = std::array<Floats, kCount>;

inline Line<kPoints> ofInput(const Line<kPoints>& d) { return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]}; }
inline Line<kPoints> ofFilter(const Line<3>& g) {
  return {g[0], (g[0] + g[2] + g[1]) * 0.5F, (g[0] + g[2] - g[1]) * 0.5F, g[2]};
}
inline Line<kOutputs> toOutput(const Line<kPoints>& m) { return {m[0] + m[1] + m[2], m[1] - m[2] + m[3]}; }

/// Applies a transform down the columns of a square, and then along the rows.
template <size_t kFrom, size_t kTo, class Read, class Write>
[[gnu::always_inline]] inline void transformSquare(Line<kTo> (*transform)(const Line<kFrom>&), Read read, Write write) {
  std::array<Line<kFrom>, kTo> halfway;
  for (size_t column = 0; column < kFrom; ++column) {
    Line<kFrom> line;
    for (size_t row = 0; row < kFrom; ++row) line[row] = read(row, column);
    const Line<kTo> transformed = transform(line);
    for (size_t row = 0; row < kTo; ++row) halfway[row][column] = transformed[row];
  }
  for (size_t row = 0; row < kTo; ++row) {
    const Line<kTo> transformed = transform(halfway[row]);
    for (size_t column = 0; column < kTo; ++column) write(row, column, transformed[column]);
  }
}

}  // namespace relayscope::simd::winograd
