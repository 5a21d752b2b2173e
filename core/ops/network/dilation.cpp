// image.dilation2d: greyscale morphological dilation, the greatest of pixel plus weight over a window.
#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/network/families.h"
#include "core/ops/network/layout.h"
#include "core/ops/network/window.h"

namespace relayscope {
namespace {

struct Dilation {
  explicit Dilation(const Call& call)
      : dataLayout(Layout::of(call, "data_layout")), weightLayout(Layout::of(call, "kernel_layout")) {
    const Shape data = dataLayout.canonicalShape(call.shape(0));
    const Shape weights = weightLayout.canonicalShape(call.shape(1));
    require(extentsAgree(data[1], weights[0]), "the data ", call.shape(0), " has ", data[1],
            " channels, but the weights ", call.shape(1), " have ", weights[0]);
    window = readWindow(call, data, {weights[1], weights[2]}, "dilations");
    for (WindowAxis& axis : window) axis.slide();
    output = shapeOf({data[0], refineExtent(data[1], weights[0])}, window, &WindowAxis::output);
  }

  Layout dataLayout;
  Layout weightLayout;
  Window window;
  Shape output;
};

Type dilationType(const Call& call) {
  const Dilation dilation(call);
  return Type::tensor(call.dtypeAttribute("out_dtype", call.dtype(0)),
                      dilation.dataLayout.storedShape(dilation.output));
}

double greatestSum(std::span<const double> sums, DType dtype) {
  double best = lowestValue(dtype);
  for (const double sum : sums) best = scalar::maximum(best, roundTo(dtype, sum));
  return best;
}

/// As in TVM, and unlike TensorFlow, the padding takes part as zeros.
Value dilationKernel(const Call& call) {
  if (Tensor result = call.allocate(); result.size() == 0) return result;
  const Dilation dilation(call);
  const DType dtype = call.result().dtype();
  const std::vector<double> data =
      elementsOf<double>(castTensor(dilation.dataLayout.toCanonical(call.tensor(0)), dtype));
  const std::vector<double> weights =
      elementsOf<double>(castTensor(dilation.weightLayout.toCanonical(call.tensor(1)), dtype));
  const auto channels = static_cast<size_t>(dilation.output[1]);
  const size_t planes = static_cast<size_t>(dilation.output[0]) * channels;
  std::vector<double> values(static_cast<size_t>(elementCount(dilation.output)));
  std::vector<double> sums(weights.size() / channels);
  forEachWindowTile(dilation.window, [&](const WindowTile& tile) {
    for (size_t plane = 0; plane < planes; ++plane) {
      for (size_t i = 0; i < tile.count(); ++i) {
        std::copy_n(&weights[plane % channels * sums.size()], sums.size(), sums.begin());
        for (const Tap& tap : tile[i]) sums[tap.kernel] += data[data.size() / planes * plane + tap.input];
        values[values.size() / planes * plane + tile.first + i] = greatestSum(sums, dtype);
      }
    }
  });
  return dilation.dataLayout.fromCanonical(tensorOf(dtype, dilation.output, values)).rowMajor();
}

}  // namespace

void addDilationOperators(Registry& registry) {
  declare(registry, {"image.dilation2d", "data weight",
                     traits::pooling(Computation::Maximum, CostRule::Unknown).with(QuantizationRule::None),
                     "strides: int[] = [1, 1]; padding: int[] = [0, 0]; dilations: int[] = [1, 1];"
                     "data_layout: string = NCHW; kernel_layout: string = IHW; out_dtype: dtype = ''",
                     dilationType, dilationKernel});
}

}  // namespace relayscope
