// The inner loop of the plain convolutions and matrix products.
#pragma once

#include "core/base/elements.h"

namespace relayscope {

/// Rows of equal length, laid end to end.
template <class T>
struct Rows {
  const T* first;
  size_t count;
};

/// `results[i * stride + j]` becomes the dot product of `left`'s row i and `right`'s row j, each `depth` long.
/// T is double, or uint64_t, which wraps.
template <class T>
void dotProducts(Rows<T> left, Rows<T> right, size_t depth, T* results, size_t stride);

/// A factor as TVM multiplies it: cast to the result's dtype, where that can change the result.
Tensor asFactor(const Tensor& operand, DType result);

/// Whether double can add up `depth` products of such factors: floats, or integers that stay exact in it.
bool sumsInDouble(DType left, DType right, int64_t depth);

/// Calls `body(T{})` with the type in which to add up the products.
template <class Body>
Tensor withSumType(const Tensor& left, const Tensor& right, int64_t depth, Body&& body) {
  return sumsInDouble(left.dtype(), right.dtype(), depth) ? body(double{}) : body(uint64_t{});
}

}  // namespace relayscope
