// Integer products on bytes, with twice the multiply-adds an instruction that int16s allow.
//
// Relaxed SIMD's dot product is exact only if one factor has seven bits, and its sums have sixteen. Quantised
// activations nearly all lie close to their zero point, since outliers set their range. So those within a limit are
// multiplied as bytes, in runs so short that no sum can overflow, and the few others are added one by one.
#pragma once

#include <memory>

#include "core/backend/simd/matrix.h"
#include "core/backend/simd/producer.h"

namespace relayscope::simd {

#ifdef __wasm_relaxed_simd__
inline constexpr bool kHasByteProducts = true;
#else
inline constexpr bool kHasByteProducts = false;
#endif

/// From bytes of (1, depth, columns) that matrixOf() takes, whose columns fill whole panels.
std::shared_ptr<const Packed> packBytes(const Tensor& weights, const Tensor& zeroPoints);

/// `left` is (1, rows, depth) words. False, with nothing written, if it has too many outliers.
bool multiplyBytes(const Tensor& left, const Packed& right, const Destination& destination);

}  // namespace relayscope::simd
