// Float32 weights that stay in the narrower form in which the model stores them. Each is the source of a deferred
// tensor: a product decodes it as it multiplies, and whoever else needs the floats gets a copy for as long as they do.
#pragma once

#include <memory>

#include "core/backend/backend.h"
#include "core/ops/network/qnn/quantization.h"

namespace relayscope::simd {

/// A cast of float16 or bfloat16.
struct HalfWeights final : BufferSource {
  explicit HalfWeights(Tensor halves) : halves(std::move(halves)) {}

  void read(std::span<uint8_t> target) const override;
  /// For float16. It is found once, and kept with the buffer.
  bool isFinite() const;

  /// Row-major.
  Tensor halves;
};

/// Dequantised bytes.
struct ByteWeights final : BufferSource {
  ByteWeights(Tensor levels, Quantization quantization)
      : levels(std::move(levels)), quantization(std::move(quantization)) {}

  void read(std::span<uint8_t> target) const override;

  /// Row-major.
  Tensor levels;
  Quantization quantization;
};

/// `(level - zero point) * scale`, with a scale and a zero point for each block along the depth.
struct BlockWeights final : BufferSource {
  void read(std::span<uint8_t> target) const override;

  size_t bits = 0;
  size_t block = 0;
  size_t depth = 0;
  /// These are row-major, with a row for each column. Without zero points, the middle level stands for zero.
  Tensor levels;
  Tensor scales;
  Tensor zeroPoints;
};

/// The source of a deferred tensor, if it is of that kind.
template <class Weights>
const Weights* storedAs(const Tensor& tensor) {
  return dynamic_cast<const Weights*>(tensor.buffer().source());
}

/// Kernels whose results are such tensors. The first is null for a call that is no cast or dequantisation.
std::unique_ptr<Kernel> makeStoredWeights(const ExprNode& call);
std::unique_ptr<Kernel> makeBlockWeights(const Composite& composite);

}  // namespace relayscope::simd
