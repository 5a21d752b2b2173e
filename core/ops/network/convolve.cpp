// The plain convolution kernel: dot products over a tile of windows at a time.
#include <algorithm>

#include "core/ops/network/convolution.h"
#include "core/ops/network/dot_products.h"

namespace relayscope {
namespace {

/// A convolution's extents, with the spatial axes flattened. None is zero but `inputPlane`.
struct Sizes {
  explicit Sizes(const ConvolutionGeometry& geometry)
      : groups(static_cast<size_t>(geometry.groups)),
        parts(static_cast<size_t>(geometry.batch) * groups),
        inputs(static_cast<size_t>(geometry.inputChannels) / groups),
        outputs(static_cast<size_t>(geometry.outputChannels) / groups),
        inputPlane(static_cast<size_t>(volume(geometry.window, &WindowAxis::input))),
        outputPlane(static_cast<size_t>(volume(geometry.window, &WindowAxis::output))),
        taps(static_cast<size_t>(volume(geometry.window, &WindowAxis::size))) {}

  size_t groups;
  /// One for each group of each image.
  size_t parts;
  /// Channels of one group.
  size_t inputs;
  size_t outputs;
  size_t inputPlane;
  size_t outputPlane;
  size_t taps;
};

/// Each output is the dot product of its filter and a copy of its window.
template <class T>
void gather(const ConvolutionGeometry& geometry, const Tensor& data, const Tensor& weights, std::vector<T>& sums) {
  const Sizes sizes(geometry);
  const std::vector<T> values = elementsOf<T>(data);
  const std::vector<T> filters = elementsOf<T>(weights);
  const size_t depth = sizes.inputs * sizes.taps;
  std::vector<T> patches;
  forEachWindowTile(geometry.window, [&](const WindowTile& tile) {
    patches.clear();
    for (size_t i = 0; i < tile.count(); ++i) patches.insert(patches.end(), depth, T{});
    for (size_t part = 0; part < sizes.parts; ++part) {
      for (size_t channel = 0; channel < sizes.inputs; ++channel) {
        const T* plane = values.data() + (part * sizes.inputs + channel) * sizes.inputPlane;
        for (size_t i = 0; i < tile.count(); ++i) {
          T* patch = &patches[i * depth + channel * sizes.taps];
          for (const Tap& tap : tile[i]) patch[tap.kernel] = plane[tap.input];
        }
      }
      dotProducts<T>({&filters[part % sizes.groups * sizes.outputs * depth], sizes.outputs},
                     {patches.data(), tile.count()}, depth,
                     &sums[part * sizes.outputs * sizes.outputPlane + tile.first], sizes.outputPlane);
    }
  });
}

/// (count, rows, columns) as (count, columns, rows).
template <class T>
std::vector<T> transposedElements(const Tensor& tensor, size_t count, size_t rows, size_t columns) {
  const Shape shape{static_cast<int64_t>(count), static_cast<int64_t>(rows), static_cast<int64_t>(columns)};
  return elementsOf<T>(tensor.reshaped(shape).transposed({0, 2, 1}));
}

/// Transposed: the windows slide over the output, and each input adds its share to every tap.
template <class T>
void scatter(const ConvolutionGeometry& geometry, const Tensor& data, const Tensor& weights, std::vector<T>& sums) {
  const Sizes sizes(geometry);
  const std::vector<T> pixels = transposedElements<T>(data, sizes.parts, sizes.inputs, sizes.inputPlane);
  const std::vector<T> filters = transposedElements<T>(weights, sizes.groups * sizes.outputs, sizes.inputs, sizes.taps);
  Window window = geometry.window;
  for (WindowAxis& axis : window) std::swap(axis.input, axis.output);
  const size_t width = sizes.outputs * sizes.taps;
  std::vector<T> shares;
  forEachWindowTile(window, [&](const WindowTile& tile) {
    shares.clear();
    for (size_t i = 0; i < tile.count(); ++i) shares.insert(shares.end(), width, T{});
    for (size_t part = 0; part < sizes.parts; ++part) {
      dotProducts<T>({&pixels[(part * sizes.inputPlane + tile.first) * sizes.inputs], tile.count()},
                     {&filters[part % sizes.groups * width * sizes.inputs], width}, sizes.inputs, shares.data(), width);
      for (size_t channel = 0; channel < sizes.outputs; ++channel) {
        T* plane = &sums[(part * sizes.outputs + channel) * sizes.outputPlane];
        for (size_t i = 0; i < tile.count(); ++i) {
          for (const Tap& tap : tile[i]) plane[tap.input] += shares[i * width + channel * sizes.taps + tap.kernel];
        }
      }
    }
  });
}

}  // namespace

Tensor convolve(const ConvolutionGeometry& geometry, const Tensor& data, const Tensor& weights) {
  Tensor result = Tensor::zeros(geometry.dtype, geometry.outputShape());
  if (result.size() == 0 || data.size() == 0) return result;
  const Tensor left = asFactor(data, geometry.dtype);
  const Tensor right = asFactor(weights, geometry.dtype);
  return withSumType(left, right, elementCount(weights.shape(), 1), [&]<class T>(T) {
    std::vector<T> sums(result.size());
    (geometry.transposed ? scatter<T> : gather<T>)(geometry, left, right, sums);
    writeElements<T>(result, 0, sums);
    return result;
  });
}

}  // namespace relayscope
