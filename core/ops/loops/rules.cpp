#include "core/ops/loops/rules.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/base/limits.h"

namespace relayscope {
namespace {

Shape checkedExtents(Shape shape) {
  for (const int64_t extent : shape) require(extent >= 0, "an extent cannot be negative, but one is ", extent);
  checkShape(shape);
  return shape;
}

}  // namespace

Type sameAsFirst(const Call& call) {
  call.shape(0);
  return call.type(0);
}

Type sameAlongAxis(const Call& call) {
  call.axis("axis", call.rank(0));
  return call.type(0);
}

Shape broadcastTogether(const Shape& left, const Shape& right) {
  std::optional<Shape> shape = broadcastShapes(left, right);
  require(shape.has_value(), "the shapes ", left, " and ", right,
          " cannot be broadcast together: from the last axis back, extents must be equal or 1");
  return std::move(*shape);
}

Type broadcastRule(const Call& call) {
  const DType dtype = call.commonDType(0, 1);
  if (call.rank(1) == 0 || call.shape(0) == call.shape(1)) return call.type(0);
  return Type::tensor(dtype, broadcastTogether(call.shape(0), call.shape(1)));
}

void requireBroadcastsTo(const Shape& shape, const Shape& target) {
  const auto fits = [](int64_t extent, int64_t wanted) { return extent == 1 || extentsAgree(extent, wanted); };
  require(shape.size() <= target.size() && std::equal(shape.rbegin(), shape.rend(), target.rbegin(), fits),
          "the shape ", shape, " cannot be broadcast to ", target);
}

bool fitsWithin(const Shape& inner, const Shape& outer) {
  const auto fits = [](int64_t extent, int64_t room) { return room == kAnyExtent || extent <= room; };
  return std::equal(inner.begin(), inner.end(), outer.begin(), outer.end(), fits);
}

void requireWithinOtherAxes(const Shape& indices, const Shape& data, size_t axis) {
  require(fitsWithin(indices, withExtent(data, axis, kAnyExtent)), "the indices ", indices,
          " must have the rank of the data ", data, " and be no longer on any axis but axis ", axis);
}

void requireIntegers(const Call& call, size_t operand, std::string_view role) {
  require(isInteger(call.dtype(operand)), role, " must have an integer dtype, not ", call.dtype(operand));
}

void requireFloats(const Call& call, size_t operand, std::string_view role) {
  require(isFloat(call.dtype(operand)), role, " must have a float dtype, not ", call.dtype(operand));
}

void requireSingle(const Call& call, size_t operand, std::string_view role) {
  const Shape& shape = call.shape(operand);
  require(shapesAgree(shape, Shape(shape.size(), 1)), role, " must be a scalar, but has the shape ", shape);
}

Shape axesOf(const Shape& shape, size_t first, size_t last) {
  return {shape.begin() + std::min(first, shape.size()), shape.begin() + std::min(last, shape.size())};
}

Shape joinShapes(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Shape withExtent(Shape shape, size_t axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

size_t insertionAxis(int64_t axis, size_t rank) {
  const auto last = static_cast<int64_t>(rank);
  require(axis >= -last - 1 && axis <= last, "axis ", axis, " is out of range: a new axis of a tensor of rank ", rank,
          " goes from ", -last - 1, " to ", last);
  return static_cast<size_t>(axis < 0 ? axis + last + 1 : axis);
}

Shape shapeAttribute(const Call& call, std::string_view name) { return checkedExtents(call.integers(name)); }

std::optional<size_t> listLength(const Call& call, size_t operand) {
  const Shape& shape = call.shape(operand);
  require(shape.size() <= 1, "argument ", operand + 1, " must be a list of rank 1, but its shape is ", shape);
  const int64_t length = elementCount(shape);
  if (length == kAnyExtent) return std::nullopt;
  if (length > int64_t{limits::kRank}) {
    fail(ErrorCode::Limit, "argument ", operand + 1, " lists ", length, " axes, beyond the limit of ", limits::kRank);
  }
  return static_cast<size_t>(length);
}

std::optional<std::vector<int64_t>> knownList(const Call& call, size_t operand) {
  const Tensor* list = call.known(operand);
  if (!listLength(call, operand) || list == nullptr) return std::nullopt;
  return elementsOf<int64_t>(*list);
}

std::optional<int64_t> knownInteger(const Call& call, size_t operand, std::string_view role) {
  requireSingle(call, operand, role);
  const Tensor* value = call.known(operand);
  return value != nullptr ? std::optional(elementAt<int64_t>(*value, 0)) : std::nullopt;
}

std::optional<Shape> shapeOperand(const Call& call, size_t operand) {
  if (auto extents = knownList(call, operand)) return checkedExtents(std::move(*extents));
  const std::optional<size_t> rank = listLength(call, operand);
  return rank ? std::optional(Shape(*rank, kAnyExtent)) : std::nullopt;
}

Value reshapeToResult(const Call& call) { return call.tensor(0).reshaped(call.result().shape()); }

}  // namespace relayscope
