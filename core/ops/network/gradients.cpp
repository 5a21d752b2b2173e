// The gradients of convolution and pooling that have operators of their own. Each takes the result's gradient, then
// the data.

#include "core/base/elements.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/network/convolution.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/pooling.h"

namespace relayscope {
namespace {

/// The weights' gradient is itself a convolution of the data with the result's gradient, in which the batch and the
/// channels change places, as do strides and dilation.
struct WeightGradient : ConvolutionGeometry {
  explicit WeightGradient(const Call& call)
      : gradientLayout(Layout::of(call, "data_layout")),
        dataLayout(call.text("kernel_layout"), "NCHW"),
        resultLayout(call.has("out_layout") ? call.text("out_layout") : "OIHW", "OIHW") {
    const Shape gradient = gradientLayout.canonicalShape(call.shape(0));
    const Shape data = dataLayout.canonicalShape(call.shape(1));
    groups = call.extent("groups", 1);
    for (const int64_t channels : {gradient[1], data[1]}) {
      require(channels == kAnyExtent || channels % groups == 0, channels, " channels do not divide into ", groups,
              " groups");
    }
    window = readWindow(call, data, call.extents("kernel_size", 2, 1));
    for (WindowAxis& axis : window) axis.slide();
    const Shape forward = shapeOf({data[0], gradient[1]}, window, &WindowAxis::output);
    require(shapesAgree(gradient, forward), "the gradient must have the shape ", gradientLayout.storedShape(forward),
            " of the convolution's result, but has ", call.shape(0));
    for (WindowAxis& axis : window) {
      std::swap(axis.size, axis.output);
      std::swap(axis.stride, axis.dilation);
    }
    batch = data[1] == kAnyExtent ? kAnyExtent : data[1] / groups;
    inputChannels = multiplyExtents(data[0], groups);
    outputChannels = gradient[1];
    dtype = call.dtypeAttribute("out_dtype", call.dtype(0));
  }

  Layout gradientLayout;
  Layout dataLayout;
  Layout resultLayout;
};

Type weightGradientType(const Call& call) {
  const WeightGradient geometry(call);
  return Type::tensor(geometry.dtype,
                      geometry.resultLayout.storedShape(permuted(geometry.outputShape(), {1, 0, 2, 3})));
}

Value weightGradient(const Call& call) {
  const WeightGradient geometry(call);
  if (call.tensor(0).size() == 0) return Tensor::zeros(geometry.dtype, call.result().shape());
  const Tensor data = geometry.dataLayout.toCanonical(call.tensor(1));
  const Shape& shape = data.shape();
  const Tensor images = data.reshaped({shape[0], geometry.groups, geometry.batch, shape[2], shape[3]})
                            .transposed({2, 1, 0, 3, 4})
                            .reshaped({geometry.batch, geometry.inputChannels, shape[2], shape[3]});
  const Tensor filters = geometry.gradientLayout.toCanonical(call.tensor(0)).transposed({1, 0, 2, 3});
  return geometry.resultLayout.fromCanonical(convolve(geometry, images, filters).transposed({1, 0, 2, 3})).rowMajor();
}

Type poolGradientType(const Call& call) {
  const Shape forward = Pooling(call, 1).storedShape();
  require(shapesAgree(call.shape(0), forward), "the gradient must have the shape ", forward,
          " of the pool's result, but has ", call.shape(0));
  floatDType(call, 1);
  return Type::tensor(call.commonDType(0, 1), call.shape(1));
}

/// The first of the greatest, or the first NaN.
const Tap& greatestTap(const double* plane, std::span<const Tap> taps) {
  const Tap* best = taps.data();
  for (const Tap& tap : taps) {
    if (scalar::sortsBefore(plane[best->input], plane[tap.input])) best = &tap;
  }
  return *best;
}

Value poolGradient(const Call& call) {
  if (call.tensor(1).size() == 0) return call.tensor(1);
  const Pooling pooling(call, 1);
  const Tensor data = pooling.canonicalData(call.tensor(1));
  const std::vector<double> values = elementsOf<double>(data);
  const std::vector<double> gradient = elementsOf<double>(pooling.canonicalData(call.tensor(0)));
  const auto planes = static_cast<size_t>(pooling.batch * pooling.channels);
  std::vector<double> sums(values.size());
  forEachWindowTile(pooling.window, [&](const WindowTile& tile) {
    for (size_t i = 0; i < tile.count(); ++i) {
      // Unlike the pool itself, TVM's gradient counts the overhang as padding.
      const auto divisor = static_cast<double>(pooling.countIncludePad ? pooling.window[0].size * pooling.window[1].size
                                                                       : averageDivisor(pooling, tile.first + i));
      for (size_t plane = 0; plane < planes && !tile[i].empty(); ++plane) {
        const size_t origin = values.size() / planes * plane;
        const double share = gradient[gradient.size() / planes * plane + tile.first + i];
        if (pooling.kind == PoolKind::Maximum) {
          sums[origin + greatestTap(&values[origin], tile[i]).input] += share;
        } else {
          for (const Tap& tap : tile[i]) sums[origin + tap.input] += share / divisor;
        }
      }
    }
  });
  return pooling.storedOutput(tensorOf(data.dtype(), data.shape(), sums)).rowMajor();
}

}  // namespace

void addGradientOperators(Registry& registry) {
  declare(registry, {"nn.conv2d_backward_weight", "data data",
                     traits::opaque(Family::Other, Computation::SumOfProducts).with(Fusion::OutputFusable),
                     convolutionAttributes(2), weightGradientType, weightGradient});
  declare(registry, {"nn.max_pool2d_grad", "data data",
                     traits::opaque(Family::Other, Computation::Maximum).with(Fusion::OutputFusable),
                     poolAttributes(PoolKind::Maximum, 2), poolGradientType, poolGradient});
  declare(registry, {"nn.avg_pool2d_grad", "data like",
                     traits::opaque(Family::Other, Computation::Mean).with(Fusion::OutputFusable),
                     poolAttributes(PoolKind::Average, 2), poolGradientType, poolGradient});
}

}  // namespace relayscope
