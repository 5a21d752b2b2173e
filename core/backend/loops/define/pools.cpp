// Maximum and average pools: windowed, adaptive and global.
#include <algorithm>
#include <cmath>

#include "core/backend/loops/define/windows.h"
#include "core/ops/network/pooling.h"
#include "core/ops/onnx/windows.h"

namespace relayscope::loops {
namespace {

Scalar ceilDivide(Scalar index, int64_t divisor) { return floorDivide(index + (divisor - 1), divisor); }

/// How many taps of the window at `position` count towards an average.
Scalar tapCount(const WindowAxis& axis, Scalar position, bool countsPadding) {
  if (axis.adaptive) return ceilDivide((position + 1) * axis.input, axis.output) - adaptiveStart(axis, position);
  ScalarPool& pool = *position->pool;
  const Scalar toStart = position * -axis.stride + axis.before;
  const Scalar toEnd = toStart + (axis.input + (countsPadding ? axis.after : 0));
  const Scalar end = binary(Op::Minimum, ceilDivide(toEnd, axis.dilation), pool.index(axis.size));
  const Scalar first =
      binary(Op::Maximum, countsPadding ? pool.index(0) : ceilDivide(toStart, axis.dilation), pool.index(0));
  return binary(Op::Maximum, end - first, pool.index(0));
}

int64_t widestWindow(const WindowAxis& axis) {
  if (!axis.adaptive) return axis.size;
  return axis.output == 0 ? 0 : std::min(axis.input, (axis.input - 1) / axis.output + 2);
}

/// The loops of a pool, and the element under them.
struct Windows {
  Windows(const Definition& definition, const Window& window, const Layout& layout, const OutputLayout& outputLayout,
          double padding, bool countsPadding)
      : d(definition),
        at(d.axes(outputLayout.shape)),
        canonical(canonicalIndices(outputLayout.layout, at)),
        count(d.pool.index(1)) {
    Scalar inside = d.pool.truth(true);
    for (const WindowAxis& axis : window) {
      const Scalar length = tapCount(axis, canonical[2 + taps.size()], countsPadding);
      taps.push_back(d.pool.variable(concat("rv", taps.size()), widestWindow(axis)));
      if (axis.adaptive) inside = binary(Op::And, inside, binary(Op::Less, taps.back(), length));
      count = count * length;
    }
    neutral = d.pool.number(d.input(0).dtype, padding);
    element = ifThenElse(inside, WindowReader(d, d.input(0), layout, window, neutral).read(canonical, taps), neutral);
  }

  const Array& maximum() const { return d.reduce("pool_max", at, taps, Op::Maximum, element, neutral); }
  Scalar sum(Scalar term) const { return load(d.reduce("pool_sum", at, taps, Op::Add, term), at); }

  const Array& average(DType sums) const {
    const Scalar divisor = cast(binary(Op::Maximum, count, d.pool.index(1)), sums);
    return d.compute("pool_avg", at, cast(sum(cast(element, sums)) / divisor, d.dtype()));
  }

  const Definition& d;
  Indices at;
  Indices canonical;
  Indices taps;
  Scalar count;
  Scalar neutral;
  Scalar element;
};

Arrays pool(const Definition& d) {
  const Pooling pooling(d.call);
  const Layout layout = Layout::of(d.call, "layout").withTrailingAxes(d.call.shape(0));
  const OutputLayout outputLayout(layout, pooling.outputShape());
  const bool averages = pooling.kind == PoolKind::Average;
  const Windows windows(d, pooling.window, layout, outputLayout, averages ? 0 : lowestValue(d.dtype()),
                        pooling.countIncludePad);
  if (!averages) return outputLayout.finish(d, windows.maximum());
  const DType sums = isFloat(d.dtype()) || pooling.wraps ? sumType(d.dtype(), windows.taps) : DType::Int64;
  return outputLayout.finish(d, windows.average(sums));
}

/// The row-major position in the whole input of each window's first maximum, or -1 for an empty window.
const Array& placesOf(const Array& maxima, const Windows& windows, const Window& window) {
  const Definition& d = windows.d;
  Indices source = windows.at;
  Scalar inside = d.pool.truth(true);
  for (size_t i = 0; i < window.size(); ++i) {
    source[2 + i] = source[2 + i] * window[i].stride + windows.taps[i] * window[i].dilation + -window[i].before;
    inside = andWithin(inside, source[2 + i], 0, window[i].input);
  }
  const Scalar x = windows.element;
  const Scalar found = binary(Op::Or, binary(Op::Equal, x, load(maxima, windows.at)), binary(Op::NotEqual, x, x));
  const Scalar place = cast(flatten(d.pool, source, d.input(0).shape), DType::Int64);
  const Scalar none = like(place, static_cast<double>(elementCount(d.input(0).shape)));
  const Scalar candidate = ifThenElse(binary(Op::And, inside, found), place, none);
  const Scalar first = load(d.reduce("pool_first", windows.at, windows.taps, Op::Minimum, candidate, none), windows.at);
  return d.compute("pool_indices", windows.at, ifThenElse(binary(Op::Equal, first, none), like(none, -1), first));
}

Arrays onnxPool(const Definition& d) {
  const bool isMaximum = d.is(Computation::Maximum);
  const bool hasIndices = d.call.result().isTuple();
  const bool averages = d.is(Computation::Mean);
  const Array& data = d.input(0);
  const std::string_view letters = std::string_view("NCDEFGHIJKLM").substr(0, data.shape.size());
  if (letters.size() < data.shape.size() || (hasIndices && d.call.flag("column_major"))) return {};
  const Layout layout(letters, letters);
  const Window window = poolWindow(d.call);
  const OutputLayout outputLayout(layout, shapeOf({data.shape[0], data.shape[1]}, window, &WindowAxis::output));
  const Windows windows(d, window, layout, outputLayout, isMaximum ? -INFINITY : 0,
                        averages && d.call.flag("count_include_pad"));
  if (isMaximum) {
    const Array& maxima = windows.maximum();
    if (!hasIndices) return {&maxima};
    return {&maxima, &placesOf(maxima, windows, window)};
  }
  const DType sums = isFloat(data.dtype) ? sumType(data.dtype, windows.taps) : DType::Float64;
  if (averages) return {&windows.average(sums)};
  const Scalar size = intrinsic("fabs", cast(windows.element, sums));
  const auto power = static_cast<double>(d.call.extent("p", 1));
  const Scalar norm = binary(Op::Power, windows.sum(binary(Op::Power, size, like(size, power))), like(size, 1 / power));
  return {&d.compute("pool_norm", windows.at, cast(norm, data.dtype))};
}

constexpr Row kRows[] = {
    {"nn.max_pool1d nn.max_pool2d nn.max_pool3d nn.avg_pool1d nn.avg_pool2d nn.avg_pool3d nn.adaptive_max_pool1d "
     "nn.adaptive_max_pool2d nn.adaptive_max_pool3d nn.adaptive_avg_pool1d nn.adaptive_avg_pool2d "
     "nn.adaptive_avg_pool3d "
     "nn.global_max_pool2d nn.global_avg_pool2d",
     pool},
    {"onnx.max_pool onnx.max_pool_values onnx.avg_pool onnx.lp_pool", onnxPool},
};

}  // namespace

std::span<const Row> poolRows() { return kRows; }

}  // namespace relayscope::loops
