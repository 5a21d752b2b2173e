// The microkernels behind convolutions and products, for floats and for quantised integers. Both work on 32-bit words,
// so one set of drivers serves both.
#pragma once

#include <string_view>

#include "core/backend/simd/microkernels.h"
#include "core/base/tensor.h"
#include "core/ir/call.h"

namespace relayscope::simd {

struct Arithmetic {
  std::remove_const_t<decltype(xnn::kGemm)> gemm;
  std::remove_const_t<decltype(xnn::kIndirectGemm)> indirectGemm;
  std::string_view gemmName;
  std::string_view indirectGemmName;
};

extern const Arithmetic kFloatArithmetic;
/// A word is two int16s, and a result an int32.
extern const Arithmetic kIntegerArithmetic;

/// The arithmetic for a convolution's or product's operands, or null if there is none.
const Arithmetic* arithmeticFor(const Call& call);

/// Whether a byte less any of these zero points fits an int16.
bool fitsWords(const Tensor& zeroPoints);

/// For an 8-bit tensor: its elements less their zero points, as row-major words. There is one zero point, or one for
/// each position on `zeroAxis`, which is not the last. Neighbours along the last axis share a word.
Tensor integerWords(const Tensor& tensor, const Tensor& zeroPoints, size_t zeroAxis);

}  // namespace relayscope::simd
