// Pieces that the shape rules of many operators share.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/ir/call.h"

namespace relayscope {

/// The rule of an operator whose result is like its first operand, a tensor.
Type sameAsFirst(const Call& call);

/// The same for an operator that works along its attribute `axis`.
Type sameAlongAxis(const Call& call);

/// NumPy's broadcast of two shapes, or an error that gives them.
Shape broadcastTogether(const Shape& left, const Shape& right);

/// The rule of arithmetic: two operands of one dtype, broadcast together.
Type broadcastRule(const Call& call);

/// Fails unless `shape` can be broadcast to `target` without changing it.
void requireBroadcastsTo(const Shape& shape, const Shape& target);

/// Whether the shapes have one rank, and no extent of `inner` is known to be above that of `outer`.
bool fitsWithin(const Shape& inner, const Shape& outer);

/// Fails unless `indices` has the rank of `data`, and is no longer than it on any axis but `axis`.
void requireWithinOtherAxes(const Shape& indices, const Shape& data, size_t axis);

/// `role` names the operand in the error: "the indices".
void requireIntegers(const Call& call, size_t operand, std::string_view role);
void requireFloats(const Call& call, size_t operand, std::string_view role);
/// Fails unless the operand has one element, whatever its rank.
void requireSingle(const Call& call, size_t operand, std::string_view role);

/// The extents of the axes in [first, last).
Shape axesOf(const Shape& shape, size_t first, size_t last = SIZE_MAX);
Shape joinShapes(Shape front, const Shape& back);
Shape withExtent(Shape shape, size_t axis, int64_t extent);

/// Whichever of two extents that agree says more.
constexpr int64_t refineExtent(int64_t left, int64_t right) { return left == kAnyExtent ? right : left; }

/// Where new axes go among `rank` old ones: from 0 to `rank`, or counted from the end, where -1 is `rank`.
size_t insertionAxis(int64_t axis, size_t rank);

/// An attribute that lists extents.
Shape shapeAttribute(const Call& call, std::string_view name);

/// The length of an operand that has a value for each of some axes, or nothing if that is not known yet.
std::optional<size_t> listLength(const Call& call, size_t operand);

/// The elements of such an operand, or nothing if they are not known yet.
std::optional<std::vector<int64_t>> knownList(const Call& call, size_t operand);

/// The one element of an operand, or nothing if it is not known yet.
std::optional<int64_t> knownInteger(const Call& call, size_t operand, std::string_view role);

/// The shape that an operand lists: all `?` while its elements are not known, and nothing while its length is not.
std::optional<Shape> shapeOperand(const Call& call, size_t operand);

/// The kernel of an operator that changes only the shape. It goes with Reads::Views.
Value reshapeToResult(const Call& call);

}  // namespace relayscope
