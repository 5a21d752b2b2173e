// The loop that writes at computed places.
#pragma once

#include <span>

#include "core/base/tensor.h"

namespace relayscope {

/// How an update meets the element that is already there. `Mean` is the mean of those two.
enum class Merge : uint8_t { Replace, Add, Multiply, Minimum, Maximum, Mean };

/// A copy of `data` into which equal blocks of `updates`, which is row-major, are merged in order, one for each of
/// `blocks`, which counts in blocks.
Tensor scatterBlocks(const Tensor& data, const Tensor& updates, std::span<const int64_t> blocks, Merge merge);

}  // namespace relayscope
