#include "core/export/onnx/translate/pooling.h"

#include <algorithm>
#include <cmath>

#include "core/export/onnx/translate.h"
#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/opsets.h"
#include "core/export/onnx/translate/window.h"
#include "core/ops/network/pooling.h"
#include "core/ops/onnx/windows.h"

namespace relayscope::to_onnx {
namespace {

/// Whether ONNX has the same windows along an axis, and engines read them alike.
bool isOrdinary(const WindowAxis& axis, const PoolingGeometry& pooling, bool ceilMode) {
  if (axis.adaptive || std::max(axis.before, axis.after) >= axis.size) return false;
  if (pooling.kind == PoolKind::Average && axis.dilation != 1) return false;
  if (axis.input == kAnyExtent) {
    return !ceilMode || axis.stride == 1 || (axis.after + axis.stride <= axis.span() && !pooling.countIncludePad);
  }
  if (axis.overhang > 0 && pooling.countIncludePad) return false;
  const int64_t room = axis.before + axis.input + axis.after - axis.span();
  if (room < 0 || (room + (ceilMode ? axis.stride - 1 : 0)) / axis.stride + 1 != axis.output) return false;
  for (int64_t position = 0; position < axis.output; ++position) {
    if (axis.reach(position).count == 0) return false;
  }
  return true;
}

/// The positions of an axis's taps, (windows, taps), and where each window's counted taps end.
struct Taps {
  Wire places;
  Wire end;
};

Taps tapsOf(const WindowAxis& axis, Wire length, bool ceilMode) {
  if (!axis.adaptive) {
    const int64_t spare = axis.before + axis.after - axis.span() + axis.stride + (ceilMode ? axis.stride - 1 : 0);
    const Wire count = axis.output != kAnyExtent ? list(length, axis.output) : (length + spare) / axis.stride;
    return {tapPositions(count, axis.size, axis.stride, axis.dilation) - axis.before, length};
  }
  const Wire count = axis.output == kAnyExtent ? length : list(length, axis.output);
  const Wire window = unsqueeze(positions(count), 1);
  return {window * length / count + positions(length / count + 2), ((window + 1) * length + count - 1) / count};
}

/// Any pool, an axis at a time: its windows are gathered, masked and reduced.
Wire poolByTaps(const PoolingGeometry& pooling, Wire data, bool ceilMode) {
  const bool averages = pooling.kind == PoolKind::Average;
  const DType dtype = data.dtype();
  const Wire neutral = scalarLike(data, averages                                 ? 0
                                        : pooling.fromInfinity && isFloat(dtype) ? -HUGE_VAL
                                                                                 : lowestValue(dtype));
  Wire x = !averages || dtype == DType::Float64 ? data : isFloat(dtype) ? toFloat(data) : toInt64(data);
  Wire divisor = list(x, 1);
  for (size_t i = 0; i < pooling.window.size(); ++i) {
    const WindowAxis& axis = pooling.window[i];
    const Wire length = extent(x, 2 + i);
    const Taps taps = tapsOf(axis, length, ceilMode);
    const Ints trailing = numbers(2, x.rank() - 1 - i);
    const Wire isInside = unsqueeze((taps.places > -1) & (taps.places < taps.end), trailing);
    const Wire gathered = gather(x, 2 + i, minimum(maximum(taps.places, 0), length - 1));
    const Wire masked = isAll(isInside, 1) ? gathered : where(isInside, gathered, cast(neutral, x.dtype()));
    const Ints along = numbers(3 + i, 4 + i);
    x = averages ? reduce("ReduceSum", masked, along) : reduceToExtreme(true, masked, along);
    const Wire isCounted = pooling.countIncludePad ? unsqueeze(taps.places < length + axis.after, trailing) : isInside;
    divisor = divisor * reduce("ReduceSum", toInt64(isCounted), {1});
  }
  if (!averages) return x;
  const auto wrapped = [&](Wire value) { return cast(pooling.wraps ? cast(value, dtype) : value, x.dtype()); };
  return apply("Div", wrapped(x), wrapped(maximum(divisor, 1)));
}

Wire poolCanonical(const PoolingGeometry& pooling, Wire x, bool ceilMode) {
  const bool averages = pooling.kind == PoolKind::Average;
  const Window& window = pooling.window;
  const bool isNative = averages ? isFloat(x.dtype()) && x.dtype() != DType::Float64
                                 : isFloat(x.dtype()) || bytesPerElement(x.dtype()) < 4;
  const Shape shape = pooling.outputShape();
  if (!isNative ||
      !std::ranges::all_of(window, [&](const WindowAxis& axis) { return isOrdinary(axis, pooling, ceilMode); })) {
    return poolByTaps(pooling, x, ceilMode);
  }
  const bool overhangs =
      std::ranges::any_of(window, [](const WindowAxis& axis) { return axis.overhang > 0 || axis.input == kAnyExtent; });
  return withWindow(node(averages ? "AveragePool" : "MaxPool", {x}, shape), window)
      .withAny("ceil_mode", ceilMode && overhangs)
      .withAny("count_include_pad", pooling.countIncludePad);
}

/// max_pool_values, avg_pool, lp_pool and max_pool.
Wire onnxPool(const Site& c) {
  const Window window = poolWindow(c);
  const bool ceilMode = c.flag("ceil_mode");
  const bool countsPadding = c.variant == 1 && c.flag("count_include_pad");
  const Shape shape = shapeOf(axesOf(c.shape(0), 0, 2), window, &WindowAxis::output);
  const bool isFixed = isStatic(axesOf(shape, 2));
  const bool roundsUp = std::ranges::any_of(window, [](const WindowAxis& axis) {
    return (axis.output - 1) * axis.stride + axis.span() > axis.before + axis.input + axis.after;
  });
  if (c.variant < 2 && isFixed) {
    const PoolKind kind = c.variant == 0 ? PoolKind::Maximum : PoolKind::Average;
    // With the count of windows that ONNX gives, which poolByTaps takes as it is.
    const PoolingGeometry pooling{kind, shape[0], shape[1], window, countsPadding, false, true};
    return poolCanonical(pooling, c[0], roundsUp);
  }
  if (countsPadding && ceilMode && c.flag("count_overhang")) refuse("with count_overhang and ceil_mode on open axes");
  if (countsPadding && c.flag("count_overhang") != (c.sketch.opset < kFirstWithoutOverhang)) {
    if (!c.flag("count_overhang")) throw NeedsOpset{kFirstWithoutOverhang};
    refuse("with count_overhang on open axes in this opset");
  }
  constexpr const char* kNames[] = {"MaxPool", "AveragePool", "LpPool", "MaxPool"};
  const Wire result = withWindow(node(kNames[c.variant], {c[0]}, shape), window);
  if (!isFixed && !c.says("auto_pad", "NOTSET")) {
    // onnxruntime leaves the dilation out, and pads by a negative amount, of which only a maximum pool survives one.
    const int64_t gap = c.variant == 0 || c.variant == 3 ? 1 : 0;
    const auto isSparse = [&](const WindowAxis& axis) { return axis.stride > axis.size + gap || axis.dilation != 1; };
    if (!c.says("auto_pad", "VALID") && std::ranges::any_of(window, isSparse)) {
      refuse("with auto_pad on open axes, and gaps in or between its windows");
    }
    result->maker->node.attributes.back() = Attribute::text("auto_pad", c.text("auto_pad"));
  }
  result.withAny("ceil_mode", isFixed ? roundsUp : ceilMode).withAny("count_include_pad", countsPadding);
  if (c.variant == 2) result.with("p", c.integer("p"));
  if (c.variant != 3) return result;
  return c.sketch.tuple(
      {result.withAny("storage_order", c.flag("column_major")), nextOutput(result, shape, DType::Int64)});
}

Wire columnsToImage(const Site& c) {
  const size_t rank = c.resultShape().size() - 2;
  return withWindow(c.give("Col2Im", {c[0], asList(c[1]), asList(c[2])}),
                    readWindow(c, c.resultShape(), Shape(rank, 1)));
}

/// As in TVM, the padding takes part as zeros.
Wire dilate(const Site& c) {
  const Layout layout = Layout::of(c, "data_layout");
  Wire x = cast(toCanonical(c[0], layout), c.resultDType());
  const Wire weights = cast(toCanonical(c[1], Layout::of(c, "kernel_layout")), x.dtype());
  if (!isStatic(axesOf(weights.shape(), 1))) refuse("with an open kernel");
  const Window window = readWindow(c, x.shape(), axesOf(weights.shape(), 1), "dilations");
  for (size_t i = 2; i-- > 0;) x = windowsAlong(x, 2 + i, window[i]);
  return fromCanonical(
      maximum(reduceToExtreme(true, x + unsqueeze(weights, Ints{1, 3}), {3, 5}), lowestValue(x.dtype())), layout);
}

constexpr Rule kRules[] = {
    {"image.dilation2d", dilate},
    {"nn.max_pool1d nn.max_pool2d nn.max_pool3d nn.avg_pool1d nn.avg_pool2d nn.avg_pool3d nn.global_max_pool2d "
     "nn.global_avg_pool2d nn.adaptive_max_pool1d nn.adaptive_max_pool2d nn.adaptive_max_pool3d nn.adaptive_avg_pool1d "
     "nn.adaptive_avg_pool2d nn.adaptive_avg_pool3d",
     [](const Site& c) { return pool(c, c[0]); }},
    {"onnx.max_pool_values onnx.avg_pool onnx.lp_pool onnx.max_pool", onnxPool},
    {"onnx.col2im", columnsToImage},
};

}  // namespace

Wire pool(const Site& c, Wire stored) {
  Pooling pooling(c);
  pooling.wraps = pooling.wraps || (isInteger(stored.dtype()) && bytesPerElement(stored.dtype()) >= 4);
  const Wire x = toCanonical(stored, pooling.layout());
  const Shape shape = pooling.outputShape();
  const bool isGlobal =
      !c.has("pool_size") && elementCount(shape, 2) == 1 && isFloat(x.dtype()) && x.dtype() != DType::Float64;
  const Wire result = isGlobal
                          ? node(pooling.kind == PoolKind::Average ? "GlobalAveragePool" : "GlobalMaxPool", {x}, shape)
                          : poolCanonical(pooling, x, c.has("ceil_mode") && c.flag("ceil_mode"));
  return fromCanonical(result, pooling.layout());
}

Rules poolingRules() { return kRules; }

}  // namespace relayscope::to_onnx
