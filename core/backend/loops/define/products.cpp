// Convolutions and matrix products.
#include "core/ops/network/products.h"

#include "core/backend/loops/define/windows.h"
#include "core/ops/loops/rules.h"
#include "core/ops/network/convolution.h"

namespace relayscope::loops {
namespace {

/// An operand in the dtype that it is multiplied in. TVM first casts it to the result's.
const Array& factor(const Definition& d, size_t operand) {
  const Array& input = d.input(operand);
  return d.converted(d.converted(input, d.dtype()), workingType(d.dtype()));
}

/// The letter of the `i`th of the `count` spatial axes, of which the last is x.
char spatialLetter(size_t i, size_t count) { return static_cast<char>('x' + count - 1 - i); }

/// nn, ff, yy and xx for NCHW, and ff4 for a block of four channels.
Indices outputAxes(const Definition& d, const OutputLayout& outputLayout) {
  const Layout& layout = outputLayout.layout;
  Indices axes;
  for (const auto [place, block] : layout.axes()) {
    const std::string name(2, place < 2 ? "nf"[place] : spatialLetter(place, layout.canonicalRank()));
    axes.push_back(d.pool.variable(block == 0 ? name : concat(name, axes.size()), outputLayout.shape[axes.size()]));
  }
  return axes;
}

/// A convolution's weights. Some layouts, such as a depthwise one, divide the filters otherwise between the leading
/// axes.
struct Weights {
  Scalar at(Scalar outer, Scalar inner, int64_t innerExtent, const Indices& taps) const {
    const Shape shape = layout.canonicalShape(array.shape);
    const Shape extents = axesOf(shape, 0, shape.size() - taps.size());
    const bool asGiven = extents.size() == 2 && extents[1] == innerExtent;
    const Indices leading = asGiven ? Indices{outer, inner} : unflatten(outer * innerExtent + inner, extents);
    return load(array, storedIndices(layout, joined(leading, taps)));
  }

  const Array& array;
  const Layout& layout;
};

struct ConvolutionParts {
  ConvolutionParts(const Definition& definition, const Convolution& convolution)
      : d(definition),
        geometry(convolution),
        data(factor(d, 0)),
        weights{factor(d, 1), geometry.weightLayout()},
        inputs(geometry.inputChannels / geometry.groups),
        outputs(geometry.outputChannels / geometry.groups),
        name(d.name().substr(d.name().rfind("conv"))),
        outputLayout(geometry.outputLayout(), geometry.outputShape()),
        at(outputAxes(d, outputLayout)),
        channel(d.pool.variable("rc", inputs)) {
    for (const WindowAxis& axis : geometry.window) {
      taps.push_back(d.pool.variable({'r', spatialLetter(taps.size(), geometry.window.size())}, axis.size));
    }
  }

  Scalar inputChannel(Scalar output) const { return floorDivide(output, outputs) * inputs + channel; }

  const Array& direct() const {
    Indices place = canonicalIndices(outputLayout.layout, at);
    const Scalar weight = weights.at(place[1], channel, inputs, taps);
    place[1] = inputChannel(place[1]);
    const WindowReader reader(d, data, geometry.dataLayout(), geometry.window, like(weight, 0));
    return d.reduce(name, at, joined({channel}, taps), Op::Add, reader.read(place, taps) * weight);
  }

  /// First what each input gives through each tap, then the sum of what lands on each output. TVM spreads zeros
  /// between the inputs instead, which an infinite weight would turn into NaN.
  const Array& transposed() const {
    const Indices image = d.axes({geometry.batch, geometry.outputChannels});
    const Indices ownTaps = d.axes(extentsOf(taps), "tap");
    const Indices source = d.axes(shapeOf({}, geometry.window, &WindowAxis::input), "i");
    const Scalar from = inputChannel(image[1]);
    const Scalar product = load(data, storedIndices(geometry.dataLayout(), joined({image[0], from}, source))) *
                           weights.at(from, floorRemainder(image[1], outputs), outputs, ownTaps);
    const Array& shares = d.reduce("T_shares", joined(joined(image, ownTaps), source), {channel}, Op::Add, product);

    const Indices place = canonicalIndices(outputLayout.layout, at);
    Indices share = joined({place[0], place[1]}, taps);
    Scalar lands = d.pool.truth(true);
    for (size_t i = 0; i < taps.size(); ++i) {
      const WindowAxis& axis = geometry.window[i];
      const Scalar start = place[2 + i] + axis.before - taps[i] * axis.dilation;
      share.push_back(floorDivide(start, axis.stride));
      lands = andWithin(andWithin(lands, floorRemainder(start, axis.stride), 0, 1), share.back(), 0, axis.input);
    }
    return d.reduce(name, at, taps, Op::Add, ifThenElse(lands, load(shares, share), like(product, 0)));
  }

  const Definition& d;
  const Convolution& geometry;
  const Array& data;
  Weights weights;
  /// Channels of one group.
  int64_t inputs;
  int64_t outputs;
  std::string name;
  OutputLayout outputLayout;
  Indices at;
  Scalar channel;
  Indices taps;
};

Arrays convolution(const Definition& d) {
  const Convolution geometry(d.call);
  const ConvolutionParts parts(d, geometry);
  return parts.outputLayout.finish(d,
                                   d.converted(geometry.transposed ? parts.transposed() : parts.direct(), d.dtype()));
}

Arrays product(const Definition& d) {
  const Product geometry(d.call);
  const Array& first = factor(d, 0);
  const Array& second = factor(d, 1);
  const Indices at = d.axes(d.shape(), "i");
  const Scalar k = d.pool.variable("k", geometry.depth);
  Indices left = at;
  left.back() = k;
  if (geometry.transposesLeft()) std::swap(left.back(), left[left.size() - 2]);
  Indices right = geometry.transposesRight() ? Indices{at.back(), k} : Indices{k, at.back()};
  if (geometry.packing()) right = storedIndices(*geometry.packing(), right);
  if (geometry.isBatched()) right = joined({at[0]}, right);
  const std::string name = concat(geometry.isBatched() ? "T_batch_matmul_" : "T_matmul_",
                                  geometry.transposesLeft() ? "T" : "N", geometry.transposesRight() ? "T" : "N");
  const Scalar term = loadBroadcast(first, left) * loadBroadcast(second, right);
  return {&d.converted(d.reduce(name, at, {k}, Op::Add, term), d.dtype())};
}

constexpr Row kRows[] = {
    {"nn.conv1d nn.conv2d nn.conv3d nn.conv1d_transpose nn.conv2d_transpose nn.conv3d_transpose "
     "nn.contrib_conv2d_NCHWc nn.contrib_depthwise_conv2d_NCHWc",
     convolution},
    {"nn.dense nn.matmul nn.batch_matmul nn.contrib_dense_pack", product},
};

}  // namespace

std::span<const Row> productRows() { return kRows; }

}  // namespace relayscope::loops
