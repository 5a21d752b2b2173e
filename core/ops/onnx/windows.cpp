// Pools with ONNX's windows over any number of axes, and the inverse of cutting an image into patches.
#include "core/ops/onnx/windows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/ops/loops/scalar.h"
#include "core/ops/network/terms.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

/// Pads so that there is a window for each stride, the odd one out going to the end or the start.
void padToSame(WindowAxis& axis, bool upper) {
  if (axis.input == kAnyExtent) return;
  const int64_t windows = (axis.input + axis.stride - 1) / axis.stride;
  const int64_t total = std::max<int64_t>((windows - 1) * axis.stride + axis.span() - axis.input, 0);
  axis.before = upper ? total / 2 : total - total / 2;
  axis.after = total - axis.before;
}

Shape pooledShape(const Call& call) {
  const Window window = poolWindow(call);
  return shapeOf(axesOf(call.shape(0), 0, 2), window, &WindowAxis::output);
}

Type poolRule(const Call& call) { return Type::tensor(call.dtype(0), pooledShape(call)); }

Type maxPoolRule(const Call& call) {
  const Shape shape = pooledShape(call);
  return Type::tuple({Type::tensor(call.dtype(0), shape), Type::tensor(DType::Int64, shape)});
}

/// One window over one plane of the input.
struct Patch {
  const double* plane;
  size_t planeOffset;
  std::span<const Tap> taps;
  /// Its offset in a plane of the result, and in the whole result.
  size_t position;
  size_t target;
};

Tensor poolBy(const Call& call, Tensor result, const std::function<double(const Patch&)>& summarize) {
  if (result.size() == 0) return result;
  const std::vector<double> data = elementsOf<double>(call.tensor(0));
  const auto planes = static_cast<size_t>(elementCount(result.shape(), 0, 2));
  forEachWindowTile(poolWindow(call), [&](const WindowTile& tile) {
    for (size_t plane = 0; plane < planes; ++plane) {
      const size_t offset = plane * (data.size() / planes);
      for (size_t i = 0; i < tile.count(); ++i) {
        const size_t target = plane * (result.size() / planes) + tile.first + i;
        const double value = summarize({data.data() + offset, offset, tile[i], tile.first + i, target});
        writeElements<double>(result, target, {&value, 1});
      }
    }
  });
  return result;
}

/// The same place in a plane, counted with the first axis fastest.
int64_t columnMajor(int64_t offset, const Shape& data) {
  int64_t result = 0;
  for (size_t axis = data.size(); axis-- > 2;) {
    result = result * data[axis] + offset % data[axis];
    offset /= data[axis];
  }
  return result;
}

/// The offset in its plane of a window's first maximum, or -1 if the window holds only padding.
int64_t placeOfMaximum(const Patch& patch) {
  if (patch.taps.empty()) return -1;
  size_t best = patch.taps[0].input;
  for (const Tap& tap : patch.taps) {
    if (scalar::sortsBefore(patch.plane[best], patch.plane[tap.input])) best = tap.input;
  }
  return static_cast<int64_t>(best);
}

double maximumAt(const Patch& patch, int64_t place, DType dtype) {
  if (place >= 0) return patch.plane[place];
  return isFloat(dtype) ? -INFINITY : lowestValue(dtype);
}

Value maxPoolValues(const Call& call) {
  const DType dtype = call.dtype(0);
  return poolBy(call, call.allocate(),
                [&](const Patch& patch) { return maximumAt(patch, placeOfMaximum(patch), dtype); });
}

/// The maxima, and the flat index of each in the whole input.
Value maxPool(const Call& call) {
  const Tensor indices = call.allocate(1);
  const bool transposed = call.flag("column_major");
  const DType dtype = call.dtype(0);
  const Tensor values = poolBy(call, call.allocate(0), [&](const Patch& patch) {
    const int64_t place = placeOfMaximum(patch);
    const int64_t within = transposed && place >= 0 ? columnMajor(place, call.shape(0)) : place;
    indices.data<int64_t>()[patch.target] = place < 0 ? -1 : static_cast<int64_t>(patch.planeOffset) + within;
    return maximumAt(patch, place, dtype);
  });
  return Value::tuple(std::vector<Tensor>{values, indices});
}

/// The taps of the window at `position` that lie in the input or its declared padding.
double paddedTapCount(const Window& window, int64_t position) {
  double count = 1;
  for (size_t i = window.size(); i-- > 0;) {
    const WindowAxis& axis = window[i];
    const int64_t room = axis.before + axis.input + axis.after - position % axis.output * axis.stride;
    count *= static_cast<double>(std::min(axis.size, (room + axis.dilation - 1) / axis.dilation));
    position /= axis.output;
  }
  return count;
}

Value averagePool(const Call& call) {
  const Window window = poolWindow(call);
  const bool withPadding = call.flag("count_include_pad");
  return poolBy(call, call.allocate(), [&](const Patch& patch) {
    double total = 0;
    for (const Tap& tap : patch.taps) total += patch.plane[tap.input];
    if (withPadding) return total / paddedTapCount(window, static_cast<int64_t>(patch.position));
    return patch.taps.empty() ? 0 : total / static_cast<double>(patch.taps.size());
  });
}

Terms windowTerms(const Call& call, size_t element) {
  const std::optional<Pooling> pooling = onnxPooling(call);
  return pooling ? poolTerms(call, element, *pooling) : Terms();
}

Value normPool(const Call& call) {
  const auto power = static_cast<double>(call.extent("p", 1));
  return poolBy(call, call.allocate(), [&](const Patch& patch) {
    double total = 0;
    for (const Tap& tap : patch.taps) total += std::pow(std::abs(patch.plane[tap.input]), power);
    return std::pow(total, 1 / power);
  });
}

/// (columns, image shape, block shape), the columns being (N, C * block, windows). Nothing while shapes are not known.
std::optional<Window> patchWindow(const Call& call) {
  const std::optional<Shape> image = shapeOperand(call, 1);
  const std::optional<Shape> block = shapeOperand(call, 2);
  if (!image || !block || !isStatic(*image) || !isStatic(*block)) return std::nullopt;
  require(!image->empty() && image->size() == block->size() && elementCount(*block) > 0, "blocks of ", *block,
          " do not fit an image of ", *image);
  Window window = readWindow(call, joinShapes({1, 1}, *image), *block);
  for (WindowAxis& axis : window) axis.slide();
  return window;
}

Type columnsRule(const Call& call) {
  requireFloats(call, 0, "the columns");
  const Shape& columns = call.shape(0, 3);
  const std::optional<Window> window = patchWindow(call);
  const std::optional<Shape> image = shapeOperand(call, 1);
  if (!window) return image ? Type::tensor(call.dtype(0), joinShapes({columns[0], kAnyExtent}, *image)) : Type();
  const int64_t block = volume(*window, &WindowAxis::size);
  const int64_t channels = columns[1] == kAnyExtent ? kAnyExtent : columns[1] / block;
  const Shape windows = shapeOf({}, *window, &WindowAxis::output);
  checkShape(windows);
  requireShape(call, 0, {kAnyExtent, multiplyExtents(channels, block), elementCount(windows)}, "the columns");
  return Type::tensor(call.dtype(0), joinShapes({columns[0], channels}, *image));
}

Value columnsToImage(const Call& call) {
  const Tensor image = Tensor::zeros(DType::Float64, call.result().shape());
  if (image.size() == 0) return call.allocate();
  const std::vector<double> columns = elementsOf<double>(call.tensor(0));
  const auto planes = static_cast<size_t>(elementCount(image.shape(), 0, 2));
  const auto windows = static_cast<size_t>(call.shape(0)[2]);
  forEachWindowTile(*patchWindow(call), [&](const WindowTile& tile) {
    for (size_t plane = 0; plane < planes; ++plane) {
      double* target = image.data<double>() + plane * (image.size() / planes);
      const double* source = columns.data() + plane * (columns.size() / planes) + tile.first;
      for (size_t i = 0; i < tile.count(); ++i) {
        for (const Tap& tap : tile[i]) target[tap.input] += source[tap.kernel * windows + i];
      }
    }
  });
  return castTensor(image, call.dtype(0));
}

#define WINDOW "strides: int[] = [1]; dilation: int[] = [1]; padding: int[] = [0]"
#define POOL "pool_size: int[]; " WINDOW "; auto_pad: string = NOTSET; ceil_mode: bool = false"

constexpr Declaration kOperators[] = {
    {"onnx.max_pool", "data", traits::pooling(Computation::Maximum).with(Fusion::Opaque),
     POOL "; column_major: bool = false", maxPoolRule, maxPool, nullptr, windowTerms},
    {"onnx.max_pool_values", "data", traits::pooling(Computation::Maximum), POOL, poolRule, maxPoolValues, nullptr,
     windowTerms},
    {"onnx.avg_pool", "data", traits::pooling(Computation::Mean).with(Fusion::Opaque),
     POOL "; count_include_pad: bool = false; count_overhang: bool = false", poolRule, averagePool, nullptr,
     windowTerms},
    {"onnx.lp_pool", "data", traits::pooling(Computation::Other).with(QuantizationRule::None).with(Fusion::Opaque),
     POOL "; p: int = 2", poolRule, normPool},
    {"onnx.col2im", "data shape shape", traits::kScatter.with(AxisRule::Other), WINDOW, columnsRule, columnsToImage},
};

}  // namespace

Window poolWindow(const Call& call) {
  require(call.rank(0) > 2, "the data must have batch, channel and spatial axes, but its shape is ", call.shape(0));
  Window window = readWindow(call, call.shape(0), call.extents("pool_size", call.rank(0) - 2, 1));
  const size_t autoPad = call.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER"});
  const bool countsOverhang = call.op().findSpec("count_overhang") != nullptr && call.flag("count_overhang");
  for (WindowAxis& axis : window) {
    if (autoPad != 0) padToSame(axis, autoPad == 1);
    // ONNX's shape inference and onnxruntime round the number of strides towards zero, so a window that is too large
    // by less than a stride is kept.
    const bool tooLarge = axis.input > 0 && axis.before + axis.input + axis.after < axis.span();
    axis.slide(call.flag("ceil_mode") || tooLarge);
    if (countsOverhang) axis.after += std::exchange(axis.overhang, 0);
    // Unlike Relay, ONNX drops a last window that would start in the padding.
    const bool startsOutside = (axis.output - 1) * axis.stride >= axis.input + axis.before;
    if (call.flag("ceil_mode") && axis.output > 0 && startsOutside) --axis.output;
  }
  return window;
}

std::optional<Pooling> onnxPooling(const Call& call) {
  const Shape& data = call.shape(0);
  const std::string_view letters = std::string_view("NCDHW").substr(0, data.size());
  if (letters.size() < data.size()) return std::nullopt;
  const bool averages = is(&call.op(), Computation::Mean);
  return Pooling({.kind = averages ? PoolKind::Average : PoolKind::Maximum,
                  .batch = data[0],
                  .channels = data[1],
                  .window = poolWindow(call),
                  .countIncludePad = averages && call.flag("count_include_pad"),
                  .fromInfinity = true},
                 Layout(letters, letters));
}

OnnxFamily onnxWindowOperators() { return kOperators; }

}  // namespace relayscope
