// Warping images: image.affine_grid makes a grid of points from -1 to 1, and image.grid_sample reads an image at them.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/stencil.h"

namespace relayscope {
namespace {

Type affineGridType(const Call& call) {
  const Shape& matrices = call.shape(0, 3);
  require(shapesAgree(matrices, {kAnyExtent, 2, 3}), "the matrices must be (batch, 2, 3), but are ", matrices);
  const Shape size = call.extents("target_shape", 2, 2);
  return Type::tensor(floatDType(call, 0), {matrices[0], 2, size[0], size[1]});
}

Value affineGrid(const Call& call) {
  const Tensor result = call.allocate();
  const std::vector<double> rows = elementsOf<double>(call.tensor(0));
  const auto point = [&result](size_t axis, int64_t index) {
    return static_cast<double>(index) * (2 - 1e-7) / static_cast<double>(result.shape()[axis] - 1) - 1;
  };
  std::vector<double> values;
  for (size_t row = 0; row < rows.size(); row += 3) {
    for (int64_t y = 0; y < result.shape()[2]; ++y) {
      for (int64_t x = 0; x < result.shape()[3]; ++x) {
        values.push_back(rows[row] * point(3, x) + rows[row + 1] * point(2, y) + rows[row + 2]);
      }
    }
  }
  writeElements<double>(result, 0, values);
  return result;
}

class GridSampler {
 public:
  explicit GridSampler(const Call& call)
      : method_(static_cast<Method>(call.choice("method", {"bilinear", "nearest", "bicubic"}))),
        padding_(static_cast<Padding>(call.choice("padding_mode", {"zeros", "border", "reflection"}))),
        alignCorners_(call.flag("align_corners")),
        gridDType_(call.dtype(1)) {}

  AxisTaps tapsAt(double normalized, int64_t extent) const {
    const auto size = static_cast<double>(extent);
    const double fromEdge = rounded(rounded(normalized + 1) * length(size)) / 2;
    if (method_ == Method::Nearest) return AxisTaps::nearest(padded(fromEdge, size));
    if (method_ == Method::Linear) return AxisTaps::linear(padded(fromEdge, size));
    AxisTaps taps = AxisTaps::cubic(rounded(edge() + fromEdge), -0.75F);
    for (double& tap : taps.positions) tap = padded(tap - edge(), size);
    return taps;
  }

 private:
  enum class Method : uint8_t { Linear, Nearest, Cubic };
  enum class Padding : uint8_t { Zeros, Border, Reflection };

  /// Each step is rounded as in TVM, since the last bit decides which of two pixels is the nearest.
  double rounded(double value) const { return roundTo(gridDType_, value); }

  /// The position that -1 stands for, and the distance from there to 1.
  double edge() const { return alignCorners_ ? 0 : -0.5; }
  double length(double size) const { return alignCorners_ ? size - 1 : size; }

  /// The position to read for a point at some distance from the edge, which may lie in the padding.
  double padded(double fromEdge, double size) const {
    if (padding_ == Padding::Reflection && length(size) > 0) {
      const double phase = std::fmod(std::abs(fromEdge), 2 * length(size));
      fromEdge = rounded(std::min(phase, 2 * length(size) - phase));
    }
    const double position = rounded(edge() + fromEdge);
    return padding_ == Padding::Zeros ? position : std::min(std::max(position, 0.0), size - 1);
  }

  Method method_;
  Padding padding_;
  bool alignCorners_;
  DType gridDType_;
};

Type gridSampleType(const Call& call) {
  const size_t rank = 4 + call.choice("layout", {"NCHW", "NCDHW"});
  const Shape& data = call.shape(0, rank);
  Shape shape = call.shape(1, rank);
  floatDType(call, 1);
  static_cast<void>(GridSampler(call));
  require(extentsAgree(shape[0], data[0]) && extentsAgree(shape[1], static_cast<int64_t>(rank - 2)),
          "the grid must have the batch of the data ", data, " and ", rank - 2, " coordinates on axis 1, but is ",
          shape);
  shape[0] = refineExtent(shape[0], data[0]);
  shape[1] = data[1];
  return Type::tensor(floatDType(call, 0), shape);
}

Value gridSample(const Call& call) {
  const Tensor result = call.allocate();
  if (result.size() == 0) return result;
  const GridSampler sampler(call);
  const Shape& shape = call.shape(0);
  const size_t axes = shape.size() - 2;
  const auto channels = static_cast<size_t>(shape[1]);
  const auto points = static_cast<size_t>(elementCount(result.shape(), 2));
  const auto plane = static_cast<size_t>(elementCount(shape, 2));
  const std::vector<double> data = elementsOf<double>(call.tensor(0));
  const std::vector<double> grid = elementsOf<double>(call.tensor(1));
  std::vector<double> values(result.size());
  Stencil stencil;
  for (size_t image = 0; image < static_cast<size_t>(shape[0]); ++image) {
    for (size_t point = 0; point < points; ++point) {
      stencil.reset();
      for (size_t axis = 0; axis < axes; ++axis) {
        const double normalized = grid[(image * axes + axes - 1 - axis) * points + point];  // x comes first.
        stencil.addAxis(sampler.tapsAt(normalized, shape[2 + axis]), shape[2 + axis]);
      }
      for (size_t i = image * channels; i < (image + 1) * channels; ++i) {
        values[i * points + point] = stencil.apply(data.data() + i * plane);
      }
    }
  }
  writeElements<double>(result, 0, values);
  return result;
}

}  // namespace

void addGridSampleOperators(Registry& registry) {
  declare(registry, {"image.affine_grid", "data", traits::opaque(Family::Resampling).with(Fusion::Injective),
                     "target_shape: int[]", affineGridType, affineGrid});
  declare(registry, {"image.grid_sample", "data data", traits::kResample.with(QuantizationRule::None),
                     "method: string = bilinear; layout: string = NCHW; padding_mode: string = zeros;"
                     "align_corners: bool = true",
                     gridSampleType, gridSample});
}

}  // namespace relayscope
