// Dot products, a few at a time so that each loaded element is used more than once.
#include "core/ops/network/dot_products.h"

#include <cstring>

namespace relayscope {
namespace {

/// Even and odd terms are summed apart, in every block shape, so a result does not depend on its neighbours.
template <class T, size_t kLeft, size_t kRight>
void dotBlock(const T* left, const T* right, size_t depth, T* results, size_t stride) {
  typedef T Pair __attribute__((vector_size(2 * sizeof(T))));  // GCC ignores the attribute on an alias.
  const auto load = [](const T* first) {
    Pair pair;
    std::memcpy(&pair, first, sizeof pair);
    return pair;
  };
  Pair sums[kLeft][kRight] = {};
  for (size_t k = 0; k + 1 < depth; k += 2) {
    for (size_t i = 0; i < kLeft; ++i) {
      for (size_t j = 0; j < kRight; ++j) sums[i][j] += load(left + i * depth + k) * load(right + j * depth + k);
    }
  }
  for (size_t i = 0; i < kLeft; ++i) {
    for (size_t j = 0; j < kRight; ++j) {
      const T last = depth % 2 == 0 ? T{} : left[(i + 1) * depth - 1] * right[(j + 1) * depth - 1];
      results[i * stride + j] = sums[i][j][0] + sums[i][j][1] + last;
    }
  }
}

template <class T, size_t kLeft>
void dotBand(const T* left, Rows<T> right, size_t depth, T* results, size_t stride) {
  size_t j = 0;
  for (; j + 4 <= right.count; j += 4) dotBlock<T, kLeft, 4>(left, right.first + j * depth, depth, results + j, stride);
  for (; j < right.count; ++j) dotBlock<T, kLeft, 1>(left, right.first + j * depth, depth, results + j, stride);
}

}  // namespace

template <class T>
void dotProducts(Rows<T> left, Rows<T> right, size_t depth, T* results, size_t stride) {
  size_t i = 0;
  for (; i + 2 <= left.count; i += 2) dotBand<T, 2>(left.first + i * depth, right, depth, results + i * stride, stride);
  if (i < left.count) dotBand<T, 1>(left.first + i * depth, right, depth, results + i * stride, stride);
}

template void dotProducts<double>(Rows<double>, Rows<double>, size_t, double*, size_t);
template void dotProducts<uint64_t>(Rows<uint64_t>, Rows<uint64_t>, size_t, uint64_t*, size_t);

Tensor asFactor(const Tensor& operand, DType result) {
  // Integers that wrap at the end give the same as integers that wrap at the start.
  return isInteger(operand.dtype()) && isInteger(result) ? operand : castTensor(operand, result);
}

bool sumsInDouble(DType left, DType right, int64_t depth) {
  if (isFloat(left)) return true;
  return (highestValue(left) + 1) * (highestValue(right) + 1) * static_cast<double>(depth) < 0x1p53;
}

}  // namespace relayscope
