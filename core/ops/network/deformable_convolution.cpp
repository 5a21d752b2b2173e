// nn.deformable_conv2d: a convolution whose every tap is moved by an offset of its own.
#include "core/base/elements.h"
#include "core/ops/network/convolution.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/products.h"
#include "core/ops/network/stencil.h"

namespace relayscope {
namespace {

// The operands are data, offsets and weights. The offsets' channels are (deformable group, tap, y or x).
Convolution convolutionOf(const Call& call) { return {call, call.shape(0), call.shape(2)}; }

Type deformableType(const Call& call) {
  const Convolution convolution = convolutionOf(call);
  for (size_t operand = 0; operand < 3; ++operand) floatDType(call, operand);
  const int64_t groups = call.extent("deformable_groups", 1);
  require(convolution.inputChannels == kAnyExtent || convolution.inputChannels % groups == 0, convolution.inputChannels,
          " channels do not divide into ", groups, " deformable groups");
  const int64_t channels = elementCount(shapeOf({2, groups}, convolution.window, &WindowAxis::size));
  const Shape offsets =
      Layout::of(call, "data_layout")
          .storedShape(shapeOf({convolution.batch, channels}, convolution.window, &WindowAxis::output));
  require(shapesAgree(call.shape(1), offsets), "the offsets must have the shape ", offsets, ", but have ",
          call.shape(1));
  return convolution.resultType();
}

/// A tap that starts outside the image reads nothing, even of the pixels next to it.
AxisTaps displacedTap(const WindowAxis& axis, int64_t position, int64_t tap, double offset, DType dtype) {
  const int64_t regular = position * axis.stride - axis.before + tap * axis.dilation;
  const double moved = roundTo(dtype, static_cast<double>(regular) + offset);
  return moved < 0 ? AxisTaps{} : AxisTaps::linear(moved);
}

/// What each tap reads in one image, as (channels, taps, positions).
void readPatches(const Convolution& convolution, int64_t groups, const double* image, const double* offsets,
                 const Tensor& patches) {
  const WindowAxis& rows = convolution.window[0];
  const WindowAxis& columns = convolution.window[1];
  const int64_t taps = rows.size * columns.size;
  const int64_t positions = rows.output * columns.output;
  const int64_t channels = convolution.inputChannels / groups;
  std::vector<double> values(patches.size());
  Stencil stencil;
  for (int64_t groupTap = 0; groupTap < groups * taps; ++groupTap, offsets += 2 * positions) {
    const int64_t tap = groupTap % taps;
    for (int64_t i = 0; i < positions; ++i) {
      stencil.reset();
      stencil.addAxis(displacedTap(rows, i / columns.output, tap / columns.size, offsets[i], patches.dtype()),
                      rows.input);
      stencil.addAxis(
          displacedTap(columns, i % columns.output, tap % columns.size, offsets[positions + i], patches.dtype()),
          columns.input);
      for (int64_t j = 0, channel = groupTap / taps * channels; j < channels; ++j, ++channel) {
        values[static_cast<size_t>((channel * taps + tap) * positions + i)] =
            stencil.apply(image + channel * rows.input * columns.input);
      }
    }
  }
  writeElements<double>(patches, 0, values);
}

Value deformableKernel(const Call& call) {
  const Convolution convolution = convolutionOf(call);
  const Tensor result = Tensor::uninitialized(convolution.dtype, convolution.outputShape());
  if (result.size() == 0) return call.allocate();
  const std::vector<double> data = elementsOf<double>(convolution.canonicalData(call.tensor(0)));
  const std::vector<double> offsets = elementsOf<double>(convolution.canonicalData(call.tensor(1)));
  const int64_t groups = convolution.groups;
  const int64_t depth = elementCount(convolution.weightShape(), 1);
  const Tensor filters =
      convolution.canonicalWeights(call.tensor(2)).reshaped({groups, convolution.outputChannels / groups, depth});
  const Tensor patches = Tensor::uninitialized(call.dtype(0), {groups, depth, elementCount(result.shape(), 2)});
  const auto batch = static_cast<size_t>(convolution.batch);
  for (size_t image = 0; image < batch; ++image) {
    readPatches(convolution, call.integer("deformable_groups"), data.data() + data.size() / batch * image,
                offsets.data() + offsets.size() / batch * image, patches);
    const Tensor product = multiplyMatrices(filters, patches, result.dtype());
    copyElements(product, result.view(product.shape(), product.strides(),
                                      static_cast<int64_t>(image) * elementCount(product.shape())));
  }
  return convolution.storedOutput(result).rowMajor();
}

}  // namespace

void addDeformableConvolutionOperators(Registry& registry) {
  std::string attributes = convolutionAttributes(2);
  attributes.insert(attributes.find("groups"), "deformable_groups: int = 1; ");
  declare(registry, {"nn.deformable_conv2d", "data data weight", traits::kConvolution, attributes, deformableType,
                     deformableKernel, convolutionWeightType});
}

}  // namespace relayscope
