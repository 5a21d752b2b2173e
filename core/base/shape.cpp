#include "core/base/shape.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/lists.h"

namespace relayscope {

bool isStatic(const Shape& shape) { return std::find(shape.begin(), shape.end(), kAnyExtent) == shape.end(); }

void checkShape(const Shape& shape) {
  if (shape.size() > limits::kRank) {
    fail(ErrorCode::Limit, "a tensor of rank ", shape.size(), " is beyond the limit of ", limits::kRank, " axes");
  }
  int64_t product = 1;
  for (const int64_t extent : shape) {
    if (extent < kAnyExtent) fail(ErrorCode::Type, "the shape ", shape, " has a negative extent");
    if (extent > limits::kExtent || __builtin_mul_overflow(product, std::max<int64_t>(extent, 1), &product) ||
        product > limits::kElements) {
      fail(ErrorCode::Limit, "the shape ", shape, " is too large for a tensor");
    }
  }
}

int64_t elementCount(const Shape& shape, size_t first, size_t last) {
  int64_t count = 1;
  for (size_t axis = first; axis < std::min(last, shape.size()); ++axis) count = multiplyExtents(count, shape[axis]);
  return count;
}

int64_t checkedAdd(int64_t left, int64_t right) {
  int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) fail(ErrorCode::Limit, "the size ", left, " + ", right, " overflows");
  return sum;
}

int64_t checkedMultiply(int64_t left, int64_t right) {
  constexpr int64_t kSafe = INT32_MAX;  // WebAssembly has no overflow flag, so the general test is a slow call.
  if (left >= 0 && right >= 0 && left <= kSafe && right <= kSafe) return left * right;
  int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) {
    fail(ErrorCode::Limit, "the size ", left, " x ", right, " overflows");
  }
  return product;
}

int64_t addExtents(int64_t left, int64_t right) {
  return left == kAnyExtent || right == kAnyExtent ? kAnyExtent : checkedAdd(left, right);
}

int64_t multiplyExtents(int64_t left, int64_t right) {
  return left == kAnyExtent || right == kAnyExtent ? kAnyExtent : checkedMultiply(left, right);
}

bool shapesAgree(const Shape& left, const Shape& right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(), extentsAgree);
}

std::optional<Shape> broadcastShapes(const Shape& left, const Shape& right) {
  const Shape& shorter = left.size() < right.size() ? left : right;
  Shape result = left.size() < right.size() ? right : left;
  const size_t skipped = result.size() - shorter.size();
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    int64_t& extent = result[skipped + axis];
    const int64_t other = shorter[axis];
    if (extent == 1 || (extent == kAnyExtent && other != 1)) {
      extent = other;
    } else if (other != 1 && !extentsAgree(extent, other)) {
      return std::nullopt;
    }
  }
  return result;
}

Strides rowMajorStrides(const Shape& shape) {
  Strides strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
  return strides;
}

Strides broadcastStrides(const Shape& shape, const Strides& strides, size_t rank) {
  Strides result(rank, 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) result[rank - shape.size() + axis] = strides[axis];
  }
  return result;
}

std::vector<int64_t> permuted(const std::vector<int64_t>& values, const std::vector<int64_t>& order) {
  return mapped(order, [&](int64_t position) { return values[static_cast<size_t>(position)]; });
}

}  // namespace relayscope
