// Slices and padding.
#include <algorithm>
#include <utility>

#include "core/base/lists.h"
#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/rule.h"
#include "core/ops/loops/pad.h"

namespace relayscope::to_onnx {
namespace {

/// The `i`th entry of begin, end or strides (`which`), or null if there is none.
Wire boundOf(const Site& c, size_t which, size_t i) {
  if (c.count() == 1) {
    const auto& items = c.attribute(which == 0 ? "begin" : which == 1 ? "end" : "strides").items;
    return i < items.size() && !items[i].isNone() ? list(c[0], items[i].whole) : Wire();
  }
  const Wire bounds = asList(c[c.count() - 3 + which]);
  if (bounds.shape()[0] == kAnyExtent) refuse("with an open number of bounds");
  return std::cmp_less(i, bounds.shape()[0]) ? slice(bounds, 0, i, i + 1) : Wire();
}

/// Python's slice, where ONNX would move a start that lies before the axis onto it.
Wire sliceByStep(Wire x, size_t axis, Wire begin, Wire end, Wire step) {
  if (isAll(step, 1)) return slice(x, axis, begin, end);
  const Wire length = extent(x, axis);
  if (!isAll(step > 0, 1) && !isAll(begin < -1, 0)) end = where((step < 0) & (begin < -length), 0, end);
  if (begin.known() != nullptr && end.known() != nullptr && step.known() != nullptr) {
    return slice(x, axis, knownExtent(begin), knownExtent(end), knownExtent(step));
  }
  return node("Slice", {x, begin, minimum(end, length), list(x, axis), step}, withExtent(x.shape(), axis, kAnyExtent));
}

/// `backEnd` is where a backward slice without an end stops.
Wire sliceByBounds(const Site& c, Wire x, int64_t backEnd) {
  const Wire last = list(x, INT64_MAX);
  const Ints axes = c.count() == 1 && c.has("axes") ? c.integers("axes") : numbers(0, x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = normalizeAxis(axes[i], x.rank());
    Wire begin = boundOf(c, 0, i);
    Wire end = boundOf(c, 1, i);
    Wire step = c.says("slice_mode", "size") ? Wire() : boundOf(c, 2, i);
    if (!step) step = list(x, 1);
    if (!begin) begin = where(step > 0, 0, last);
    if (!end) {
      end = where(step > 0, last, list(x, backEnd));
    } else if (c.says("slice_mode", "size")) {
      if (!isAll(begin < 0, 0)) begin = where(begin < 0, maximum(begin + extent(x, axis), 0), begin);
      end = where(end < 0, last, minimum(begin, INT32_MAX) + minimum(end, INT32_MAX));
    }
    x = sliceByStep(x, axis, begin, end, step);
  }
  return x;
}

Wire sliceLike(const Site& c) {
  Wire x = c[0];
  for (const int64_t given : c.has("axes") ? c.integers("axes") : numbers(0, std::min(c.rank(0), c.rank(1)))) {
    const size_t axis = normalizeAxis(given, c.rank(0));
    x = slice(x, axis, list(x, 0), extent(c[1], axis));
  }
  return x;
}

Wire stridedSet(const Site& c) {
  const Wire places = sliceByBounds(c, reshape(positions(volume(c[0])), extents(c[0])), INT64_MIN);
  Wire values = c[1];
  for (size_t axis = 0; axis < values.rank(); ++axis)
    values = slice(values, axis, list(values, 0), extent(places, axis));
  const Wire flat = flatten(c[0]);
  return reshape(node("ScatterElements", {flat, flatten(places), flatten(values)}, flat.shape()), extents(c[0]));
}

Wire optionalList(Wire x) { return x ? asList(x) : x; }

Wire onnxSlice(const Site& c) {
  const Wire steps = c[4] && !isAll(c[4], 1) ? asList(c[4]) : Wire();
  return c.give("Slice", {c[0], asList(c[1]), asList(c[2]), optionalList(c[3]), steps});
}

/// Padding from an axis's own elements, however wide it is.
Wire extendAxis(Wire x, size_t axis, Wire before, Wire after, PadMode mode) {
  if (isAll(before, 0) && isAll(after, 0)) return x;
  const Wire length = extent(x, axis);
  const Wire places = positions(length + before + after) - before;
  if (mode == PadMode::Edge) return gather(x, axis, minimum(maximum(places, 0), length - 1));
  const Wire period = maximum(length * 2 - (mode == PadMode::Reflect ? 2 : 0), 1);
  const Wire phase = floorMod(places, period);
  return gather(x, axis, where(phase < length, phase, period - phase - (mode == PadMode::Symmetric ? 1 : 0)));
}

Wire padWidths(const Site& c) {
  if (c.count() == 3) return asList(transpose(c[1], {1, 0}));
  Ints widths;
  for (size_t side = 0; side < 2; ++side) {
    for (const Ints& pair : c.integerRows("pad_width")) widths.push_back(pair[side]);
  }
  return list(c[0], widths);
}

Wire padByMode(const Site& c) {
  Wire x = c[0];
  const Wire widths = padWidths(c);
  if (c.says("pad_mode", "constant")) {
    Wire fill = c[c.count() - 1];
    fill = cast(fill.rank() == 0 ? fill : asScalar(slice(flatten(fill), 0, 0, 1)), x.dtype());
    return widths.known() != nullptr ? pad(x, knownIntegers(widths), fill) : c.give("Pad", {x, widths, fill});
  }
  const PadMode mode = c.says("pad_mode", "edge")    ? PadMode::Edge
                       : c.says("mode", "SYMMETRIC") ? PadMode::Symmetric
                                                     : PadMode::Reflect;
  // Engines crop first, and reflect only once.
  const Wire limits =
      list(x, mapped(joinShapes(x.shape(), x.shape()), [](int64_t each) { return each < 0 ? INT64_MAX : each; }));
  if (mode != PadMode::Symmetric && isAll(widths < 0, 0) && isAll(widths < limits, 1) && x.rank() > 0) {
    return c.give("Pad", {x, widths}).withText("mode", mode == PadMode::Edge ? "edge" : "reflect");
  }
  const auto width = [&](size_t i) { return slice(widths, 0, i, i + 1); };
  for (size_t axis = 0; axis < x.rank(); ++axis) x = extendAxis(x, axis, width(axis), width(x.rank() + axis), mode);
  return x;
}

Wire onnxPad(const Site& c) {
  if (c.rank(0) == 0) return c[0];
  return c.give("Pad", {c[0], asList(c[1]), cast(asScalar(c[2]), c.dtype(0)), optionalList(c[3])})
      .withText("mode", c.text("mode"));
}

Wire dilate(const Site& c) {
  Wire x = c[0];
  const Ints steps = c.extents("strides", x.rank(), 1);
  for (size_t axis = 0; axis < steps.size(); ++axis) {
    x = spaceOut(x, axis, steps[axis], scalarLike(x, c.real("dilation_value")));
  }
  return x;
}

constexpr Rule kRules[] = {
    {"strided_slice dyn.strided_slice", [](const Site& c) { return sliceByBounds(c, c[0], 0); }},
    {"slice_like", sliceLike},
    {"strided_set", stridedSet},
    {"onnx.slice", onnxSlice},
    {"nn.pad dyn.nn.pad nn.mirror_pad", padByMode},
    {"onnx.pad", onnxPad},
    {"nn.dilate", dilate},
};

}  // namespace

Rules slicingRules() { return kRules; }

}  // namespace relayscope::to_onnx
