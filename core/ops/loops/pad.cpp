#include "core/ops/loops/pad.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/base/limits.h"
#include "core/ir/call.h"
#include "core/ops/loops/memory_order.h"
#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

/// The position within an axis of `extent` that stands in for one outside it.
int64_t sourcePosition(int64_t position, int64_t extent, PadMode mode) {
  if (position >= 0 && position < extent) return position;
  if (mode == PadMode::Edge || extent == 1) return std::clamp<int64_t>(position, 0, extent - 1);
  const int64_t period = mode == PadMode::Wrap ? extent : mode == PadMode::Reflect ? 2 * extent - 2 : 2 * extent;
  const int64_t phase = (position % period + period) % period;
  if (phase < extent) return phase;
  return period - phase - (mode == PadMode::Symmetric ? 1 : 0);
}

Tensor padWithConstant(Tensor input, const std::vector<PadWidth>& widths, const Shape& shape, const Tensor& value) {
  Tensor result = allocateInOrder(input.dtype(), shape, orderLike(input));
  const Tensor element = castTensor(value, input.dtype());
  const auto fill = [&](const Tensor& part) {
    copyElements(element.view(part.shape(), Strides(shape.size(), 0)), part);
  };
  Tensor inside = result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (widths[axis].before == 0 && widths[axis].after == 0) continue;
    const int64_t cropped = std::max<int64_t>(-widths[axis].before, 0);
    const int64_t added = std::max<int64_t>(widths[axis].before, 0);
    const int64_t count = std::min(input.shape()[axis] - cropped, shape[axis] - added);
    if (count <= 0) {
      fill(inside);
      return result;
    }
    fill(sliceAxis(inside, axis, {0, added}));
    fill(sliceAxis(inside, axis, {added + count, shape[axis] - added - count}));
    input = sliceAxis(input, axis, {cropped, count});
    inside = sliceAxis(inside, axis, {added, count});
  }
  copyElements(input, inside);
  return result;
}

Tensor extendAxis(const Tensor& input, size_t axis, PadWidth width, PadMode mode) {
  Shape shape = input.shape();
  shape[axis] += width.before + width.after;
  // This refuses a result that is too large, before any table is made for it.
  Tensor::uninitialized(input.dtype(), shape);
  std::vector<int64_t> positions(static_cast<size_t>(shape[axis]));
  for (size_t i = 0; i < positions.size(); ++i) {
    positions[i] = sourcePosition(static_cast<int64_t>(i) - width.before, input.shape()[axis], mode);
  }
  return pickAlongAxis(input, axis, positions);
}

}  // namespace

Shape paddedShape(const Shape& shape, const std::vector<PadWidth>& widths, PadMode mode) {
  require(widths.size() == shape.size(), "the padding must have a pair for each axis of ", shape, ", but has ",
          widths.size());
  Shape result = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const PadWidth width = widths[axis];
    if (std::min(width.before, width.after) < -limits::kExtent ||
        std::max(width.before, width.after) > limits::kExtent) {
      fail(ErrorCode::Limit, "the padding (", width.before, ", ", width.after, ") is too large for a tensor");
    }
    if (shape[axis] == kAnyExtent) continue;
    result[axis] += width.before + width.after;
    require(result[axis] >= 0, "the padding (", width.before, ", ", width.after, ") crops more than all of axis ", axis,
            " of ", shape);
    require(mode == PadMode::Constant || shape[axis] > 0 || result[axis] == 0, "axis ", axis, " of ", shape,
            " is empty, so only a constant can pad it");
  }
  return result;
}

Tensor padTensor(const Tensor& input, const std::vector<PadWidth>& widths, PadMode mode, const Tensor& value) {
  const Shape shape = paddedShape(input.shape(), widths, mode);
  checkShape(shape);
  if (elementCount(shape) == 0) return Tensor::uninitialized(input.dtype(), shape);
  if (mode == PadMode::Constant) return padWithConstant(input, widths, shape, value);
  Tensor result = input;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (widths[axis].before != 0 || widths[axis].after != 0) result = extendAxis(result, axis, widths[axis], mode);
  }
  return result;
}

}  // namespace relayscope
