#include "core/run/growth.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

/// How a buffer with spare room is laid out. Any other has no `shape`.
struct Room {
  DType dtype = DType::Float32;
  Shape shape;
  size_t axis = 0;
  /// The positions on the axis that are in use.
  int64_t begin = 0;
  int64_t end = 0;
};

/// Kept with the buffer, so that every view of it finds the same.
Room& roomOf(const Tensor& tensor) {
  struct Form {
    mutable Room room;
  };
  const auto form = tensor.buffer().derivedForm({}, [] { return std::make_shared<const Form>(); });
  return static_cast<const Form*>(form.get())->room;
}

int64_t extentOf(std::span<const Tensor> parts, size_t axis) {
  int64_t extent = 0;
  for (const Tensor& part : parts) extent += part.shape()[axis];
  return extent;
}

/// Where the tensor begins on the room's axis, if it is a slice of the buffer along that axis alone.
std::optional<int64_t> startIn(const Room& room, const Tensor& tensor) {
  if (room.dtype != tensor.dtype() || room.shape.size() != tensor.rank()) return std::nullopt;
  const Strides strides = rowMajorStrides(room.shape);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (axis != room.axis && tensor.shape()[axis] != room.shape[axis]) return std::nullopt;
    if (tensor.shape()[axis] > 1 && tensor.strides()[axis] != strides[axis]) return std::nullopt;
  }
  const int64_t offset = tensor.data() - tensor.buffer().data();
  const int64_t step = strides[room.axis] * static_cast<int64_t>(bytesPerElement(room.dtype));
  return offset % step == 0 ? std::optional(offset / step) : std::nullopt;
}

}  // namespace

Tensor joinInPlace(const std::vector<Tensor>& parts, size_t base, size_t axis, std::optional<Edit>& edit) {
  const Tensor& old = parts[base];
  Room& room = roomOf(old);
  const std::optional<int64_t> start = room.axis == axis ? startIn(room, old) : std::nullopt;
  if (!start) return {};
  const int64_t stop = *start + old.shape()[axis];
  const int64_t begin = *start - extentOf(std::span(parts).first(base), axis);
  const int64_t end = begin + extentOf(parts, axis);
  const bool isFree = (begin == *start || *start == room.begin) && (end == stop || stop == room.end);
  if (!isFree || begin < 0 || end > room.shape[axis]) return {};
  room.begin = std::min(room.begin, begin);
  room.end = std::max(room.end, end);

  const Strides strides = rowMajorStrides(room.shape);
  Tensor result = old.view(withExtent(old.shape(), axis, end - begin), strides, (begin - *start) * strides[axis]);
  edit = {old, {}, parts, {old.shape(), axis, *start - begin}};
  edit->added.erase(edit->added.begin() + base);
  int64_t first = 0;
  for (size_t i = 0; i < parts.size(); first += parts[i++].shape()[axis]) {
    if (i != base) copyElements(parts[i], sliceAxis(result, axis, {first, parts[i].shape()[axis]}));
  }
  return result;
}

Tensor joinWithRoom(const std::vector<Tensor>& parts, size_t base, size_t axis) {
  const Tensor& old = parts[base];
  const int64_t extent = extentOf(parts, axis);
  const int64_t most = limits::kTensorBytes / (static_cast<int64_t>(old.byteSize()) / old.shape()[axis]);
  const int64_t spare = std::max<int64_t>(0, std::min(extent / 2, (most - extent) / 2));
  const int64_t before = base > 0 ? spare : 0;
  const Shape shape = withExtent(old.shape(), axis, before + extent + (base + 1 < parts.size() ? spare : 0));
  const Tensor whole = Tensor::uninitialized(old.dtype(), shape);
  roomOf(whole) = {old.dtype(), shape, axis, before, before + extent};
  return concatenateInto(sliceAxis(whole, axis, {before, extent}), parts, axis);
}

}  // namespace relayscope
