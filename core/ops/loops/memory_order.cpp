#include "core/ops/loops/memory_order.h"

#include <cstdlib>

#include "core/base/elements.h"
#include "core/ops/loops/indexing.h"

namespace relayscope {

AxisOrder axisOrderOf(const Strides& strides) {
  AxisOrder order;
  order.reserve(strides.size());
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    const auto finer = [&](int64_t other) {
      return std::abs(strides[static_cast<size_t>(other)]) < std::abs(strides[axis]);
    };
    order.insert(std::find_if(order.begin(), order.end(), finer), static_cast<int64_t>(axis));
  }
  return order;
}

AxisOrder orderLike(const Tensor& tensor) {
  if (tensor.isRowMajor()) return {};
  bool descends = true;
  int64_t outer = INT64_MAX;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape()[axis] == 1) continue;
    const int64_t stride = std::abs(tensor.strides()[axis]);
    if (stride == 0) return {};
    descends = descends && stride <= outer;
    outer = stride;
  }
  return descends ? AxisOrder() : axisOrderOf(tensor.strides());
}

Strides stridesInOrder(const Shape& shape, const AxisOrder& order) {
  if (order.empty()) return rowMajorStrides(shape);
  Strides strides(shape.size());
  int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[static_cast<size_t>(*axis)] = stride;
    stride *= shape[static_cast<size_t>(*axis)];
  }
  return strides;
}

Tensor allocateInOrder(DType dtype, const Shape& shape, const AxisOrder& order) {
  const Tensor dense = Tensor::uninitialized(dtype, shape);
  return order.empty() ? dense : dense.view(shape, stridesInOrder(shape, order));
}

Tensor castInOrder(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  return changeAlongAxis(tensor, 0, [dtype](const Tensor& dense, size_t) { return castTensor(dense, dtype); });
}

Tensor pickAlongAxis(const Tensor& tensor, size_t axis, std::span<const int64_t> positions) {
  return changeAlongAxis(tensor, axis, [positions](const Tensor& dense, size_t position) {
    Shape shape = dense.shape();
    shape[position] = std::ssize(positions);
    return takeAlongAxis(Tensor::uninitialized(dense.dtype(), std::move(shape)), dense, position, positions);
  });
}

}  // namespace relayscope
