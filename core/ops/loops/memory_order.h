// Working on a tensor in the order in which it lies in memory, so that channels that are last stay last.
#pragma once

#include <algorithm>
#include <vector>

#include "core/base/tensor.h"
#include "core/ops/loops/views.h"

namespace relayscope {

/// A tensor's axes from the outermost in memory to the innermost. An empty order stands for row-major.
using AxisOrder = std::vector<int64_t>;

AxisOrder axisOrderOf(const Strides& strides);
/// The order for a result that should lie as `tensor` does. It is empty if that is row-major, or is a broadcast.
AxisOrder orderLike(const Tensor& tensor);

/// The strides of a dense tensor of that shape and order.
Strides stridesInOrder(const Shape& shape, const AxisOrder& order);
/// A dense, uninitialised tensor.
Tensor allocateInOrder(DType dtype, const Shape& shape, const AxisOrder& order);

/// Like castTensor(), but the result lies as the tensor does.
Tensor castInOrder(const Tensor& tensor, DType dtype);

/// Calls `change(dense, position)`, where `dense` is row-major with the tensor's axes in their order in memory, and has
/// `axis` at `position`. Gives the result with its axes put back.
template <class Change>
Tensor changeAlongAxis(const Tensor& tensor, size_t axis, const Change& change) {
  const AxisOrder order = orderLike(tensor);
  if (order.empty()) return change(tensor.rowMajor(), axis);
  const auto position = std::find(order.begin(), order.end(), static_cast<int64_t>(axis)) - order.begin();
  return change(tensor.transposed(order).rowMajor(), static_cast<size_t>(position)).transposed(inverseOrder(order));
}

/// The slices at `positions` along `axis`, lying as the tensor does.
Tensor pickAlongAxis(const Tensor& tensor, size_t axis, std::span<const int64_t> positions);

}  // namespace relayscope
