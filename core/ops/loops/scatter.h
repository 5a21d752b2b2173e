// The loop that writes at computed places.
#pragma once

#include <span>

#include "core/ir/call.h"

namespace relayscope {

/// How an update meets the element that is already there. `Mean` is the mean of those two.
enum class Merge : uint8_t { Replace, Add, Multiply, Minimum, Maximum, Mean };

/// A copy of `data` into which equal blocks of `updates`, which is row-major, are merged in order, one for each of
/// `blocks`, which counts in blocks.
Tensor scatterBlocks(const Tensor& data, const Tensor& updates, std::span<const int64_t> blocks, Merge merge);

/// What a call of `scatter_nd` or `scatter_elements` writes, and where: the arguments of scatterBlocks() after the
/// data.
struct Scattering {
  Tensor updates;
  std::vector<int64_t> blocks;
  Merge merge;
};

Merge mergeOf(const Call& call);
/// It reads no element of the data.
Scattering scatteringOf(const Call& call);

}  // namespace relayscope
