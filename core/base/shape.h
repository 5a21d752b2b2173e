// Shapes, strides, and arithmetic on extents that may be unknown and cannot overflow.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace relayscope {

using Shape = std::vector<int64_t>;
/// Steps between neighbours along each axis, in elements.
using Strides = std::vector<int64_t>;

/// Relay's `?`: an extent that is known only at run time.
inline constexpr int64_t kAnyExtent = -1;

bool isStatic(const Shape& shape);

/// Refuses a negative extent other than kAnyExtent, and a shape beyond the limits. The extents of a shape that passes
/// can be multiplied together without overflow.
void checkShape(const Shape& shape);

/// The product of the extents in [first, last), or kAnyExtent if one of them is.
int64_t elementCount(const Shape& shape, size_t first = 0, size_t last = SIZE_MAX);

/// These fail on overflow.
int64_t checkedAdd(int64_t left, int64_t right);
int64_t checkedMultiply(int64_t left, int64_t right);

/// The same for extents: the result is kAnyExtent if an operand is.
int64_t addExtents(int64_t left, int64_t right);
int64_t multiplyExtents(int64_t left, int64_t right);

/// Whether they could be equal at run time.
constexpr bool extentsAgree(int64_t left, int64_t right) {
  return left == right || left == kAnyExtent || right == kAnyExtent;
}
bool shapesAgree(const Shape& left, const Shape& right);

/// NumPy's rule, or nothing if the shapes cannot be broadcast together.
std::optional<Shape> broadcastShapes(const Shape& left, const Shape& right);

Strides rowMajorStrides(const Shape& shape);

/// The strides that read an array of `shape` and `strides` as one broadcast to `rank` axes.
Strides broadcastStrides(const Shape& shape, const Strides& strides, size_t rank);

/// `values[order[0]], values[order[1]]...`
std::vector<int64_t> permuted(const std::vector<int64_t>& values, const std::vector<int64_t>& order);

/// Steps `index` to the next position in row-major order. After the last it is all zeros again and the result is false.
inline bool nextIndex(std::vector<int64_t>& index, const Shape& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

}  // namespace relayscope
