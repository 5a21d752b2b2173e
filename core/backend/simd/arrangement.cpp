#include "core/backend/simd/arrangement.h"

#include <algorithm>

namespace relayscope::simd {

Arrangement::Arrangement(const Tensor& data, const AxisSet& reduced, bool innermost)
    : length(static_cast<size_t>(reducedCount(data.shape(), reduced))) {
  const bool isInRows = data.isRowMajor() && std::is_sorted(reduced.begin(), reduced.end());
  if (!isInRows) {
    order = axisOrderOf(data.strides());
    const auto isKept = [&](int64_t axis) {
      return !reduced[static_cast<size_t>(axis)] || data.shape()[static_cast<size_t>(axis)] == 1;
    };
    // Kept axes that lie inside all the reduced ones can stay there, as channels do.
    const auto inside = innermost ? order.end() : std::find_if_not(order.rbegin(), order.rend(), isKept).base();
    // The reduced axes go in their own order, which is then that of the terms.
    std::sort(std::stable_partition(order.begin(), inside, isKept), inside);
    inner =
        static_cast<size_t>(elementCount(permuted(data.shape(), order), static_cast<size_t>(inside - order.begin())));
  }
  dense = alike(data);
}

Tensor Arrangement::alike(const Tensor& tensor) const {
  return (order.empty() ? tensor : tensor.transposed(order)).rowMajor();
}

Tensor Arrangement::restored(const Tensor& result, const Shape& kept) const {
  return order.empty() ? result : result.view(kept, stridesInOrder(kept, order)).reshaped(result.shape());
}

}  // namespace relayscope::simd
