// Maximum and average pools: windowed, adaptive and global.
#include <algorithm>

#include "core/lower/define/windows.h"
#include "core/ops/network/pooling.h"

namespace relayscope::lower {
namespace {

Scalar ceilDivide(Scalar index, int64_t divisor) { return floorDivide(index + (divisor - 1), divisor); }

Scalar adaptiveStart(const WindowAxis& axis, Scalar position) {
  return floorDivide(position * axis.input, axis.output);
}

/// How many taps of the window at `position` count towards an average.
Scalar tapCount(const WindowAxis& axis, Scalar position, bool countsPadding) {
  if (axis.adaptive) return ceilDivide((position + 1) * axis.input, axis.output) - adaptiveStart(axis, position);
  Pool& pool = *position->pool;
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

Arrays pool(const Definition& d) {
  const Pooling pooling(d.call);
  const Layout layout = Layout::of(d.call, "layout");
  if (layout.canonicalShape(d.shape()) != pooling.outputShape()) return {};
  const bool averages = pooling.kind == PoolKind::Average;
  const Scalar neutral = d.pool.number(d.dtype(), averages ? 0 : lowestValue(d.dtype()));
  const Indices at = d.axes(d.shape());
  const Indices canonical = canonicalIndices(layout, at);
  Indices taps;
  Scalar inside = d.pool.truth(true);
  Scalar count = d.pool.index(1);
  for (const WindowAxis& axis : pooling.window) {
    const Scalar length = tapCount(axis, canonical[2 + taps.size()], pooling.countIncludePad);
    taps.push_back(d.pool.variable(concat("rv", taps.size()), widestWindow(axis)));
    if (axis.adaptive) inside = binary(Op::And, inside, binary(Op::Less, taps.back(), length));
    count = count * length;
  }
  const WindowReader reader(d, d.input(0), layout, pooling.window, neutral);
  const Scalar x = ifThenElse(inside, reader.read(canonical, taps), neutral);
  if (!averages) return {&d.reduce("pool_max", at, taps, Op::Maximum, x)};

  const DType dtype = isFloat(d.dtype()) || pooling.wraps ? sumType(d.dtype(), taps) : DType::Int64;
  const Array& sum = d.reduce("pool_sum", at, taps, Op::Add, cast(x, dtype));
  const Scalar divisor = cast(binary(Op::Maximum, count, d.pool.index(1)), dtype);
  return {&d.compute("pool_avg", at, cast(load(sum, at) / divisor, d.dtype()))};
}

constexpr Row kRows[] = {
    {"nn.max_pool1d nn.max_pool2d nn.max_pool3d nn.avg_pool1d nn.avg_pool2d nn.avg_pool3d nn.adaptive_max_pool1d "
     "nn.adaptive_max_pool2d nn.adaptive_max_pool3d nn.adaptive_avg_pool1d nn.adaptive_avg_pool2d "
     "nn.adaptive_avg_pool3d "
     "nn.global_max_pool2d nn.global_avg_pool2d",
     pool},
};

}  // namespace

WindowReader::WindowReader(const Definition& definition, const Array& data, const Layout& layout, const Window& window,
                           Scalar padding)
    : window_(window), layout_(layout), source_(&data) {
  const auto isSpatialBlock = [](const Layout::Axis& axis) { return axis.place >= 2 && axis.block != 0; };
  if (std::any_of(layout.axes().begin(), layout.axes().end(), isSpatialBlock)) {
    const Indices at = definition.axes(layout.canonicalShape(data.shape));
    source_ = &definition.compute("T_unpack", at, load(data, storedIndices(layout, at)));
    layout_ = Layout(layout.canonicalLetters(), layout.canonicalLetters());
  }
  Shape before;
  Shape after;
  for (const Layout::Axis& stored : layout_.axes()) {
    const WindowAxis axis = stored.place >= 2 ? window[stored.place - 2] : WindowAxis{};
    before.push_back(axis.before);
    after.push_back(axis.after + axis.overhang);
  }
  source_ = &padded(definition, "pad_temp", *source_, before, after, padding);
}

Scalar WindowReader::read(Indices at, const Indices& taps) const {
  for (size_t i = 0; i < taps.size(); ++i) {
    const WindowAxis& axis = window_[i];
    at[2 + i] = (axis.adaptive ? adaptiveStart(axis, at[2 + i]) : at[2 + i] * axis.stride) + taps[i] * axis.dilation;
  }
  return load(*source_, storedIndices(layout_, at));
}

std::span<const Row> poolRows() { return kRows; }

}  // namespace relayscope::lower
