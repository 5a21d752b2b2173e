// Slices, broadcasts and joins, all by way of strided views. Inputs may have any strides.
#pragma once

#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// The positions `first`, `first + step`... of an axis.
struct Range {
  int64_t first = 0;
  int64_t count = 0;
  int64_t step = 1;
};

/// Python's `begin:end:step` on an axis of `extent`: negative bounds wrap once, then all are clamped. The step is not
/// 0.
Range sliceRange(int64_t extent, int64_t begin, int64_t end, int64_t step);

/// A view of a range that lies within the axis.
Tensor sliceAxis(const Tensor& tensor, size_t axis, Range range);

/// A view that repeats elements. `shape` is one that the tensor can be broadcast to.
Tensor broadcastView(const Tensor& tensor, const Shape& shape);

/// A row-major tensor that holds the single element of `value`, cast to the type's dtype, everywhere.
Tensor filledWith(const Tensor& value, DType dtype, const Shape& shape);

/// A row-major copy, which its maker may go on to change.
Tensor copyOf(const Tensor& tensor);

/// Fills `result` with the parts, laid end to end along `axis`, and gives it back.
Tensor concatenateInto(Tensor result, const std::vector<Tensor>& parts, size_t axis);

/// The order for Tensor::transposed() that undoes `order`.
std::vector<int64_t> inverseOrder(const std::vector<int64_t>& order);

/// The order for Tensor::transposed() that takes axis `from` to position `to` and keeps the others in order.
std::vector<int64_t> orderMovingAxis(size_t rank, size_t from, size_t to);

/// Calls `body(T{})` with the unsigned integer type that is as wide as `dtype`. Moving elements takes one loop a width.
template <class Body>
void withSameWidth(DType dtype, Body&& body) {
  switch (bytesPerElement(dtype)) {
    case 1:
      return body(uint8_t{});
    case 2:
      return body(uint16_t{});
    case 4:
      return body(uint32_t{});
    default:
      return body(uint64_t{});
  }
}

}  // namespace relayscope
