// Nests of `C[c] = C[c] + A[a] * B[b]`, which are nearly all of a network's work, run as one instruction. Each element
// still takes its terms in the loops' order, so the bits are those that the loops would give one step at a time.
#pragma once

#include <array>
#include <optional>

#include "core/backend/loops/tir/function.h"

namespace relayscope::loops {

/// Loops of a reduction, around at most one loop over the output, whose steps are called lanes.
struct ProductNest {
  struct Operand {
    const Array* array;
    /// The part of the index that the nest does not change.
    Scalar first;
    int64_t laneStride = 0;
    /// The rest of it, for each step of the reduction.
    std::vector<int32_t> offsets{};
    /// Of all that is added to `first`.
    int64_t least = 0;
    int64_t greatest = 0;
  };

  /// C, A and B.
  std::array<Operand, 3> operands;
  size_t lanes = 1;
};

std::optional<ProductNest> matchProducts(const Statement& loop);

/// `firsts` are the addresses of the operands' first elements.
void runProducts(const ProductNest& nest, const std::array<uint8_t*, 3>& firsts);

}  // namespace relayscope::loops
