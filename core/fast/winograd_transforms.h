// The one-dimensional transforms of Winograd's minimal filtering for three taps: F(2, 3) and F(4, 3).
#pragma once

#include <array>

#include "core/fast/simd.h"

namespace relayscope::fast {

template <size_t kCount>
using Line = std::array<Floats, kCount>;

/// At the points 0, ±1 and infinity.
struct TwoOutputs {
  static constexpr size_t kOutputs = 2;
  static constexpr size_t kPoints = 4;

  static Line<4> ofInput(const Line<4>& d) { return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[3] - d[1]}; }
  static Line<4> ofFilter(const Line<3>& g) {
    return {g[0], (g[0] + g[2] + g[1]) * 0.5F, (g[0] + g[2] - g[1]) * 0.5F, g[2]};
  }
  static Line<2> toOutput(const Line<4>& m) { return {m[0] + m[1] + m[2], m[1] - m[2] + m[3]}; }
};

/// At the points 0, ±1/√2, ±√2 and infinity, which round several times less than the usual ±1 and ±2.
struct FourOutputs {
  static constexpr size_t kOutputs = 4;
  static constexpr size_t kPoints = 6;
  static constexpr float kNear = 0.70710678F;
  static constexpr float kFar = 1.41421356F;

  static Line<6> ofInput(const Line<6>& d) {
    const Floats nearEven = multiplyAdd(d[2], splat(-2), d[4]);
    const Floats nearOdd = multiplyAdd(d[1], splat(-2), d[3]) * kNear;
    const Floats farEven = multiplyAdd(d[2], splat(-0.5F), d[4]);
    const Floats farOdd = multiplyAdd(d[1], splat(-0.5F), d[3]) * kFar;
    return {multiplyAdd(d[2], splat(-2.5F), d[0] + d[4]),
            nearEven + nearOdd,
            nearEven - nearOdd,
            farEven + farOdd,
            farEven - farOdd,
            multiplyAdd(d[3], splat(-2.5F), d[1] + d[5])};
  }

  static Line<6> ofFilter(const Line<3>& g) {
    const Floats nearEven = (g[0] + g[2] * 0.5F) * (-2.0F / 3);
    const Floats nearOdd = g[1] * (kNear * -2 / 3);
    const Floats farEven = (g[0] + g[2] * 2.0F) * (1.0F / 6);
    const Floats farOdd = g[1] * (kFar / 6);
    return {g[0], nearEven + nearOdd, nearEven - nearOdd, farEven + farOdd, farEven - farOdd, g[2]};
  }

  static Line<4> toOutput(const Line<6>& m) {
    const Floats nearSum = m[1] + m[2];
    const Floats nearGap = (m[1] - m[2]) * kNear;
    const Floats farSum = m[3] + m[4];
    const Floats farGap = (m[3] - m[4]) * kFar;
    return {m[0] + nearSum + farSum, nearGap + farGap, multiplyAdd(farSum, splat(2), nearSum * 0.5F),
            multiplyAdd(farGap, splat(2), multiplyAdd(nearGap, splat(0.5F), m[5]))};
  }
};

/// Applies a transform down the columns of a square, and then along the rows.
template <size_t kFrom, size_t kTo, class Read, class Write>
[[gnu::always_inline]] inline void transformSquare(Line<kTo> (*transform)(const Line<kFrom>&), Read read, Write write) {
  std::array<Line<kFrom>, kTo> halfway;
  // Kept as loops: unrolled, they need more registers than an engine has.
#pragma clang loop unroll(disable)
  for (size_t column = 0; column < kFrom; ++column) {
    Line<kFrom> line;
    for (size_t row = 0; row < kFrom; ++row) line[row] = read(row, column);
    const Line<kTo> transformed = transform(line);
    for (size_t row = 0; row < kTo; ++row) halfway[row][column] = transformed[row];
  }
#pragma clang loop unroll(disable)
  for (size_t row = 0; row < kTo; ++row) {
    const Line<kTo> transformed = transform(halfway[row]);
    for (size_t column = 0; column < kTo; ++column) write(row, column, transformed[column]);
  }
}

}  // namespace relayscope::fast
