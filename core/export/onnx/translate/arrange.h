// Shapes, and the moves that rules are made of. An extent is an int64 list of one, which is a constant if it is known,
// so that one rule serves for fixed and for open shapes.
#pragma once

#include "core/export/onnx/translate/nodes.h"
#include "core/ops/loops/rules.h"
#include "core/ops/network/layout.h"

namespace relayscope::to_onnx {

/// The numbers in [first, last).
Ints numbers(size_t first, size_t last);

Wire extent(Wire x, size_t axis);
/// Those of the axes in [first, last).
Wires extents(Wire x, size_t first = 0, size_t last = SIZE_MAX);
/// Their product.
Wire volume(Wire x, size_t first = 0, size_t last = SIZE_MAX);
Wire shapeOf(Wire x);
/// The value of an extent, or kAnyExtent.
int64_t knownExtent(Wire length);
/// The int64 positions below a length.
Wire positions(Wire length);
/// The same for an axis of `x`, shaped to be broadcast along that axis.
Wire positionsAlong(Wire x, size_t axis);

/// One extent may be kAnyExtent if no other is 0.
Wire reshape(Wire x, const Shape& shape);
Wire reshape(Wire x, const Wires& lengths);
/// To a shape that is a list. `shape` is what is known of it.
Wire reshape(Wire x, Wire lengths, const Shape& shape);
/// With the axes in [first, last) replaced by others.
Wire regroup(Wire x, size_t first, size_t last, const Wires& lengths);
Wire flatten(Wire x);
/// Of a tensor with one element.
Wire asScalar(Wire x);
/// An int64 list of its elements.
Wire asList(Wire x);
/// A vector, shaped to be broadcast along an axis of a tensor of `rank`. A single value becomes a scalar.
Wire alongAxis(Wire vector, size_t axis, size_t rank);
/// The axes are the result's, and rise.
Wire unsqueeze(Wire x, const Ints& axes);
Wire unsqueeze(Wire x, size_t axis);
Wire squeeze(Wire x, const Ints& axes);
Wire transpose(Wire x, const Ints& order);
Wire moveAxis(Wire x, size_t from, size_t to);
Wire concatenate(const Wires& parts, size_t axis);
/// With Python's bounds.
Wire slice(Wire x, size_t axis, int64_t begin, int64_t end, int64_t step = 1);
Wire slice(Wire x, size_t axis, Wire begin, Wire end);
Wire gather(Wire x, size_t axis, Wire indices);
/// To the shape of `like`, broadcast with its own.
Wire expandLike(Wire x, Wire like);
/// All the widths before, and then all those after. A negative one crops. A null `fill` is 0.
Wire pad(Wire x, const Ints& widths, Wire fill = {});
Wire padAxis(Wire x, size_t axis, int64_t before, int64_t after, Wire fill = {});
/// With `step - 1` of `fill` between neighbours.
Wire spaceOut(Wire x, size_t axis, int64_t step, Wire fill = {});
/// No axes leave it as it is.
Wire reduce(const char* op, Wire x, const Ints& axes, bool keepDims = false);
/// The positions of each tap of `count` windows: (count, size).
Wire tapPositions(Wire count, int64_t size, int64_t stride, int64_t dilation = 1);
/// With an axis replaced by one that counts the windows that fit it, and one for their taps.
Wire windowsAlong(Wire x, size_t axis, int64_t size, int64_t stride, int64_t dilation = 1);

Wire toCanonical(Wire stored, const Layout& layout);
Wire fromCanonical(Wire canonical, const Layout& layout);

}  // namespace relayscope::to_onnx
