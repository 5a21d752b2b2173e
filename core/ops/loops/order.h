// Ordering elements of any dtype as NumPy does: NaN is above every number, and the two zeros are equal.
#pragma once

#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// A key for each element, row-major. Keys of one dtype compare as their elements do, and need only one sort routine.
std::vector<uint64_t> orderKeys(const Tensor& tensor);

/// The int64 positions along `axis` of the first `count` elements in sorted order. Equal elements keep their order.
Tensor sortedPositions(const Tensor& input, size_t axis, int64_t count, bool descending);

}  // namespace relayscope
