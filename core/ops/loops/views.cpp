#include "core/ops/loops/views.h"

#include <algorithm>
#include <numeric>

#include "core/base/elements.h"

namespace relayscope {

Range sliceRange(int64_t extent, int64_t begin, int64_t end, int64_t step) {
  const int64_t lowest = step < 0 ? -1 : 0;
  const auto place = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, lowest, extent + lowest);
  };
  const int64_t first = place(begin);
  const int64_t distance = step < 0 ? first - place(end) : place(end) - first;
  if (distance <= 0) return {};
  step = std::clamp(step, -extent, extent);  // A longer step picks the same one element, and could overflow a stride.
  return {first, (distance - 1) / std::abs(step) + 1, step};
}

Tensor sliceAxis(const Tensor& tensor, size_t axis, Range range) {
  Shape shape = tensor.shape();
  Strides strides = tensor.strides();
  const int64_t offset = range.first * strides[axis];
  shape[axis] = range.count;
  if (range.count > 1) strides[axis] *= range.step;
  return tensor.view(std::move(shape), std::move(strides), offset);
}

Tensor broadcastView(const Tensor& tensor, const Shape& shape) {
  return tensor.view(shape, broadcastStrides(tensor.shape(), tensor.strides(), shape.size()));
}

Tensor filledWith(const Tensor& value, DType dtype, const Shape& shape) {
  return copyOf(castTensor(value, dtype).view(shape, Strides(shape.size(), 0)));
}

Tensor copyOf(const Tensor& tensor) {
  Tensor copy = Tensor::uninitialized(tensor.dtype(), tensor.shape());
  copyElements(tensor, copy);
  return copy;
}

Tensor concatenateInto(Tensor result, const std::vector<Tensor>& parts, size_t axis) {
  int64_t first = 0;
  for (const Tensor& part : parts) {
    copyElements(part, sliceAxis(result, axis, {first, part.shape()[axis]}));
    first += part.shape()[axis];
  }
  return result;
}

std::vector<int64_t> inverseOrder(const std::vector<int64_t>& order) {
  std::vector<int64_t> inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[static_cast<size_t>(order[i])] = static_cast<int64_t>(i);
  return inverse;
}

std::vector<int64_t> orderMovingAxis(size_t rank, size_t from, size_t to) {
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, static_cast<int64_t>(from));
  return order;
}

}  // namespace relayscope
