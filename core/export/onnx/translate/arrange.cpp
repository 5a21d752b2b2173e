#include "core/export/onnx/translate/arrange.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/base/lists.h"
#include "core/export/onnx/translate/opsets.h"
#include "core/export/onnx/translate/rule.h"
#include "core/ops/loops/reduce.h"
#include "core/ops/loops/views.h"

namespace relayscope::to_onnx {
namespace {

Wire literalBeside(Wire x, const Tensor& value) { return x->sketch->literal(value.rowMajor()); }

Wire measured(Wire x) { return node("Shape", {x}, {std::ssize(x.shape())}, DType::Int64); }

/// Whether a constant shape with -1 for what is open says all.
bool canBeStated(const Shape& shape) {
  const auto open = std::ranges::count(shape, kAnyExtent);
  return open == 0 || (open == 1 && std::ranges::count(shape, 0) == 0);
}

/// Squeeze or Unsqueeze.
Wire withUnitAxes(const char* op, Wire x, const Ints& axes, const Shape& shape) {
  if (axes.empty()) return x;
  return isFoldable(x) ? reshape(x, shape) : node(op, {x, list(x, axes)}, shape);
}

}  // namespace

Ints numbers(size_t first, size_t last) {
  Ints values;
  for (size_t value = first; value < last; ++value) values.push_back(static_cast<int64_t>(value));
  return values;
}

Wire extent(Wire x, size_t axis) {
  const int64_t known = x.shape()[axis];
  return known != kAnyExtent ? list(x, known) : gather(measured(x), 0, list(x, static_cast<int64_t>(axis)));
}

Wires extents(Wire x, size_t first, size_t last) {
  Wires lengths;
  for (size_t axis = first; axis < std::min(last, x.rank()); ++axis) lengths.push_back(extent(x, axis));
  return lengths;
}

Wire volume(Wire x, size_t first, size_t last) {
  Wire product = list(x, 1);
  for (const Wire length : extents(x, first, last)) product = knownExtent(product) == 1 ? length : product * length;
  return product;
}

Wire shapeOf(Wire x) { return isStatic(x.shape()) ? list(x, x.shape()) : measured(x); }

int64_t knownExtent(Wire length) { return length.known() != nullptr ? knownIntegers(length)[0] : kAnyExtent; }

Wire positions(Wire length) {
  const int64_t count = knownExtent(length);
  if (count >= 0 && count <= int64_t{kFoldedElements}) return list(length, numbers(0, static_cast<size_t>(count)));
  return node("Range", {integerLike(length, 0), asScalar(length), integerLike(length, 1)}, {count});
}

Wire positionsAlong(Wire x, size_t axis) { return unsqueeze(positions(extent(x, axis)), numbers(1, x.rank() - axis)); }

Wire reshape(Wire x, const Shape& shape) {
  if (!canBeStated(shape)) refuse("with so many open extents");
  if (x.shape() == shape) return x;
  if (isFoldable(x) && isStatic(shape)) return literalBeside(x, x.known()->reshaped(shape));
  return node("Reshape", {x, list(x, shape)}, shape).withAny("allowzero", std::ranges::count(shape, 0) > 0 ? 1 : 0);
}

Wire reshape(Wire x, const Wires& lengths) {
  const Shape shape = mapped(lengths, knownExtent);
  return canBeStated(shape) ? reshape(x, shape) : reshape(x, concatenate(lengths, 0), shape);
}

Wire reshape(Wire x, Wire lengths, const Shape& shape) {
  if (lengths.known() != nullptr && isStatic(shape)) return reshape(x, shape);
  return node("Reshape", {x, lengths}, shape).withAny("allowzero", isAvailable(x, "allowzero") ? 1 : 0);
}

Wire regroup(Wire x, size_t first, size_t last, const Wires& lengths) {
  Wires all = extents(x, 0, first);
  for (const Wire length : lengths) all.push_back(length);
  for (const Wire length : extents(x, last)) all.push_back(length);
  return reshape(x, all);
}

Wire flatten(Wire x) { return reshape(x, Shape{elementCount(x.shape())}); }

Wire asScalar(Wire x) { return reshape(x, Shape()); }

Wire asList(Wire x) { return toInt64(flatten(x)); }

Wire alongAxis(Wire vector, size_t axis, size_t rank) {
  return elementCount(vector.shape()) == 1 ? asScalar(vector) : unsqueeze(flatten(vector), numbers(1, rank - axis));
}

Wire unsqueeze(Wire x, const Ints& axes) {
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return withUnitAxes("Unsqueeze", x, axes, shape);
}

Wire unsqueeze(Wire x, size_t axis) { return unsqueeze(x, numbers(axis, axis + 1)); }

Wire squeeze(Wire x, const Ints& axes) {
  return withUnitAxes("Squeeze", x, axes, reducedShape(x.shape(), axisSetOf(axes, x.rank()), false));
}

Wire transpose(Wire x, const Ints& order) {
  if (std::ranges::is_sorted(order)) return x;
  if (isFoldable(x)) return literalBeside(x, x.known()->transposed(order));
  return node("Transpose", {x}, permuted(x.shape(), order)).with("perm", order);
}

Wire moveAxis(Wire x, size_t from, size_t to) { return transpose(x, orderMovingAxis(x.rank(), from, to)); }

Wire concatenate(const Wires& parts, size_t axis) {
  const Wire first = parts[0];
  if (parts.size() == 1) return first;
  Shape shape = withExtent(first.shape(), axis, 0);
  for (const Wire part : parts) shape[axis] = addExtents(shape[axis], part.shape()[axis]);
  if (std::ranges::all_of(parts, isFoldable)) {
    const std::vector<Tensor> values = mapped(parts, [](Wire part) { return part.known()->rowMajor(); });
    return literalBeside(first, concatenateInto(Tensor::uninitialized(first.dtype(), shape), values, axis));
  }
  Sketch& sketch = *first->sketch;
  return sketch.addOutput(sketch.draft("Concat", parts), Type::tensor(first.dtype(), shape)).with("axis", axis);
}

Wire slice(Wire x, size_t axis, int64_t begin, int64_t end, int64_t step) {
  int64_t length = x.shape()[axis];
  if (step == 1 && begin == 0 && end >= (length == kAnyExtent ? INT64_MAX : length)) return x;
  if (length != kAnyExtent) {
    const Range range = sliceRange(length, begin, end, step);
    if (isFoldable(x)) return literalBeside(x, sliceAxis(*x.known(), axis, range));
    length = range.count;
  }
  // onnxruntime takes the greatest integers to mean "as far as it goes", even backwards.
  if (step < 0) end = std::min<int64_t>(end, INT32_MAX - 1);
  return node("Slice", {x, list(x, begin), list(x, end), list(x, axis), step == 1 ? Wire() : list(x, step)},
              withExtent(x.shape(), axis, length));
}

Wire slice(Wire x, size_t axis, Wire begin, Wire end) {
  if (begin.known() != nullptr && end.known() != nullptr) return slice(x, axis, knownExtent(begin), knownExtent(end));
  return node("Slice", {x, begin, end, list(x, axis)}, withExtent(x.shape(), axis, kAnyExtent));
}

Wire gather(Wire x, size_t axis, Wire indices) {
  const Shape shape = joinShapes(joinShapes(axesOf(x.shape(), 0, axis), indices.shape()), axesOf(x.shape(), axis + 1));
  return node("Gather", {x, indices}, shape).withAny("axis", axis);
}

Wire expandLike(Wire x, Wire like) {
  if (isStatic(x.shape()) && x.shape() == like.shape()) return x;
  return node("Expand", {x, shapeOf(like)}, broadcastTogether(x.shape(), like.shape()));
}

Wire pad(Wire x, const Ints& widths, Wire fill) {
  if (std::ranges::count(widths, 0) == std::ssize(widths)) return x;
  Shape shape = x.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != kAnyExtent) shape[axis] += widths[axis] + widths[shape.size() + axis];
  }
  return node("Pad", {x, list(x, widths), !fill || isAll(fill, 0) ? Wire() : fill}, shape);
}

Wire padAxis(Wire x, size_t axis, int64_t before, int64_t after, Wire fill) {
  Ints widths(2 * x.rank());
  widths[axis] = before;
  widths[x.rank() + axis] = after;
  return pad(x, widths, fill);
}

Wire spaceOut(Wire x, size_t axis, int64_t step, Wire fill) {
  if (step == 1) return x;
  const Wire spaced = padAxis(unsqueeze(x, axis + 1), axis + 1, 0, step - 1, fill);
  return slice(regroup(spaced, axis, axis + 2, {extent(x, axis) * step}), axis, 0, 1 - step);
}

Wire reduce(const char* op, Wire x, const Ints& axes, bool keepDims) {
  if (axes.empty()) return x;
  const Shape shape = reducedShape(x.shape(), axisSetOf(axes, x.rank()), keepDims);
  return node(op, {x, list(x, axes)}, shape).with("keepdims", keepDims);
}

Wire tapPositions(Wire count, int64_t size, int64_t stride, int64_t dilation) {
  return unsqueeze(positions(count) * stride, 1) + positions(list(count, size)) * dilation;
}

Wire windowsAlong(Wire x, size_t axis, int64_t size, int64_t stride, int64_t dilation) {
  const Wire count = (extent(x, axis) + (stride - 1 - (size - 1) * dilation)) / stride;
  return gather(x, axis, tapPositions(count, size, stride, dilation));
}

Wire toCanonical(Wire stored, const Layout& layout) {
  const Wire gathered = transpose(stored, layout.gatheringOrder());
  if (!layout.isBlocked() && stored.rank() == layout.canonicalRank()) return gathered;
  Wires lengths(layout.canonicalRank(), list(stored, 1));
  for (size_t axis = 0; axis < stored.rank(); ++axis) {
    Wire& length = lengths[layout.axes()[axis].place];
    length = length * extent(stored, axis);
  }
  return reshape(gathered, lengths);
}

Wire fromCanonical(Wire canonical, const Layout& layout) {
  const Ints order = layout.gatheringOrder();
  if (layout.isBlocked() || order.size() != canonical.rank()) {
    const Shape stored = layout.storedShape(canonical.shape());
    const Shape whole = layout.canonicalShape(stored);
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      canonical = padAxis(canonical, axis, 0, whole[axis] - canonical.shape()[axis]);
    }
    Wires lengths;
    for (const int64_t axis : order) {
      const auto [place, block] = layout.axes()[axis];
      const bool isOpen = stored[axis] == kAnyExtent;
      const bool isCut = std::ranges::count(layout.axes(), place, &Layout::Axis::place) > 1;
      if (isOpen && isCut) refuse("with blocks on an open axis");
      lengths.push_back(isOpen ? extent(canonical, place) : list(canonical, stored[axis]));
    }
    canonical = reshape(canonical, lengths);
  }
  return transpose(canonical, inverseOrder(order));
}

}  // namespace relayscope::to_onnx
