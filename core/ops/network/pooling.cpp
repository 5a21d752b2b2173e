// Maximum and average pools: windowed, adaptive and global.
#include "core/ops/network/pooling.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/network/families.h"
#include "core/ops/network/terms.h"

namespace relayscope {
namespace {

std::string layoutAttributes(size_t rank) {
  return concat("layout: string = NC", std::string_view("DHW").substr(3 - rank), "; out_layout: string = ''");
}

Window adaptiveWindow(const Shape& data, const Shape& outputs) {
  Window window;
  for (size_t i = 0; i < outputs.size(); ++i) {
    WindowAxis axis{.input = data[2 + i], .output = outputs[i]};
    axis.adaptive = axis.input <= 0 || axis.output <= 0 || axis.input % axis.output != 0;
    if (!axis.adaptive) axis.size = axis.stride = axis.input / axis.output;
    window.push_back(axis);
  }
  return window;
}

template <Wide T>
T maximumOf(const T* plane, std::span<const Tap> taps, T best) {
  for (const Tap& tap : taps) best = scalar::maximum(best, plane[tap.input]);
  return best;
}

template <Wide T>
T averageOf(const T* plane, std::span<const Tap> taps, int64_t count, std::optional<DType> wrapping) {
  T sum = 0;
  for (const Tap& tap : taps) sum = scalar::add(sum, plane[tap.input]);
  if (!wrapping) return sum / static_cast<T>(count);
  const T divisor = scalar::narrowed(*wrapping, static_cast<T>(count));
  if (divisor == 0)
    fail(ErrorCode::Evaluation, "the divisor ", count, " wraps to 0 in ", *wrapping, "; cast to a wider dtype first");
  return scalar::divide(scalar::narrowed(*wrapping, sum), divisor);
}

template <Wide T>
std::vector<T> poolPlanes(const PoolingGeometry& geometry, const Tensor& data, size_t resultSize) {
  const std::vector<T> values = elementsOf<T>(data);
  const auto planes = static_cast<size_t>(geometry.batch * geometry.channels);
  const size_t inputPlane = values.size() / planes;
  const size_t outputPlane = resultSize / planes;
  const T lowest = static_cast<T>(lowestValue(data.dtype()));
  const bool average = geometry.kind == PoolKind::Average;
  const auto wrapping = geometry.wraps ? std::optional(data.dtype()) : std::nullopt;
  std::vector<T> results(resultSize);
  std::vector<int64_t> divisors(WindowTile::kMostWindows);
  forEachWindowTile(geometry.window, [&](const WindowTile& tile) {
    for (size_t i = 0; average && i < tile.count(); ++i) divisors[i] = averageDivisor(geometry, tile.first + i);
    for (size_t plane = 0; plane < planes; ++plane) {
      const T* source = values.data() + plane * inputPlane;
      T* target = &results[plane * outputPlane + tile.first];
      for (size_t i = 0; i < tile.count(); ++i) {
        target[i] = average ? averageOf(source, tile[i], divisors[i], wrapping) : maximumOf(source, tile[i], lowest);
      }
    }
  });
  return results;
}

Type poolType(const Call& call) {
  Shape shape = Pooling(call).storedShape();
  // An open trailing axis leaves the count of all channels open, but not the extent of C itself.
  const Layout layout = Layout::of(call, "layout");
  for (size_t i = 0; i < layout.axes().size(); ++i) {
    if (layout.axes()[i].place == 1 && shape[i] == kAnyExtent) shape[i] = call.shape(0)[i];
  }
  return Type::tensor(call.dtype(0), shape);
}

Value poolKernel(const Call& call) {
  const Pooling pooling(call);
  return pooling.storedOutput(pool(pooling, pooling.canonicalData(call.tensor(0)))).rowMajor();
}

void addPool(Registry& registry, std::string_view name, DeclaredTraits traits, std::string_view attributes) {
  declare(registry, {name, "data", traits, attributes, poolType, poolKernel, nullptr,
                     [](const Call& call, size_t element) { return poolTerms(call, element, Pooling(call)); }});
}

}  // namespace

Pooling::Pooling(const Call& call, size_t operand)
    : layout_(Layout::of(call, "layout").withTrailingAxes(call.shape(operand))) {
  const Shape data = layout_.canonicalShape(call.shape(operand));
  const size_t rank = data.size() - 2;
  const Operator& op = call.op();
  kind = is(&op, Computation::Maximum) ? PoolKind::Maximum : PoolKind::Average;
  batch = data[0];
  channels = data[1];
  const bool windowed = op.findSpec("pool_size") != nullptr;
  const DType dtype = call.dtype(operand);
  wraps = isInteger(dtype) && (!windowed || bytesPerElement(dtype) >= 4);
  if (windowed) {
    window = readWindow(call, data, call.extents("pool_size", rank, 1));
    for (WindowAxis& axis : window) axis.slide(call.flag("ceil_mode"));
    countIncludePad = kind == PoolKind::Average && call.flag("count_include_pad");
  } else if (op.findSpec("output_size") == nullptr) {
    window = adaptiveWindow(data, Shape(rank, 1));
  } else if (!call.has("output_size") || call.integers("output_size").empty()) {
    window = adaptiveWindow(data, Shape(data.begin() + 2, data.end()));
  } else {
    window = adaptiveWindow(data, call.extents("output_size", rank, 0));
  }
}

std::string poolAttributes(PoolKind kind, size_t rank) {
  const std::string ones = join(std::vector<std::string>(rank, "1"), ", ");
  const std::string zeros = join(std::vector<std::string>(rank, "0"), ", ");
  return concat("pool_size: int[]; strides: int[] = [", ones, "]; dilation: int[] = [", ones, "]; padding: int[] = [",
                zeros, "]; ", layoutAttributes(rank), "; ceil_mode: bool = false",
                kind == PoolKind::Average ? "; count_include_pad: bool = false" : "");
}

int64_t averageDivisor(const PoolingGeometry& geometry, size_t position) {
  int64_t divisor = 1;
  for (size_t i = geometry.window.size(); i-- > 0;) {
    WindowAxis axis = geometry.window[i];
    if (geometry.countIncludePad) {
      axis.input += axis.before + axis.after;
      axis.before = 0;
    }
    const auto outputs = static_cast<size_t>(axis.output);
    divisor = checkedMultiply(divisor, axis.reach(static_cast<int64_t>(position % outputs)).count);
    position /= outputs;
  }
  return std::max<int64_t>(divisor, 1);
}

Tensor pool(const PoolingGeometry& geometry, const Tensor& data) {
  Tensor result = Tensor::uninitialized(data.dtype(), geometry.outputShape());
  if (result.size() == 0) return result;
  withWideType(data.dtype(),
               [&]<class T>(T) { writeElements<T>(result, 0, poolPlanes<T>(geometry, data, result.size())); });
  return result;
}

void addPoolingOperators(Registry& registry) {
  for (const PoolKind kind : {PoolKind::Maximum, PoolKind::Average}) {
    const char* word = kind == PoolKind::Maximum ? "max" : "avg";
    const auto windowed = traits::pooling(kind == PoolKind::Maximum ? Computation::Maximum : Computation::Mean);
    const auto whole = windowed.with(CostRule::PerOperand);
    for (size_t rank = 1; rank <= 3; ++rank) {
      addPool(registry, concat("nn.", word, "_pool", rank, "d"), windowed, poolAttributes(kind, rank));
      addPool(registry, concat("nn.adaptive_", word, "_pool", rank, "d"), whole,
              concat("output_size: int[] = []; ", layoutAttributes(rank)));
    }
    addPool(registry, concat("nn.global_", word, "_pool2d"), whole, layoutAttributes(2));
  }
}

}  // namespace relayscope
