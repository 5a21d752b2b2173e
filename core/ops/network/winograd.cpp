// Winograd's convolution, as optimised modules hold it: the weights are transformed apart from their use.
// With the matrices below, a tile of results is At ((G weights Gt) * (Bt data B)) A.
#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/network/convolution.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/products.h"

namespace relayscope {
namespace {

using Matrix = std::vector<std::vector<double>>;

/// The points at which TVM evaluates its polynomials, from 3 to 13 of them. Stored weights depend on their order.
std::vector<double> pointsOf(size_t count) {
  std::vector<double> points{0, -1, 1, 0.5, -2, -0.5};
  if (count > 6) points = {0, -1, 1, 0.5, -0.5, 2, -2, -0.25};
  if (count != 10) points.push_back(4);
  if (count == 13) points.insert(points.end(), {0.25, -0.75, 4.0 / 3, -4});
  points.insert(points.end(), {0.75, -4.0 / 3, 0.25});
  points.resize(count);
  return points;
}

/// The matrices for tiles of `tile` results and kernels of `size`. Each has a row for each point, then one for
/// infinity.
struct Transforms {
  Transforms(int64_t tile, int64_t size) {
    const std::vector<double> points = pointsOf(static_cast<size_t>(tile + size - 2));
    for (size_t i = 0; i < points.size(); ++i) {
      double scale = 1;
      for (size_t k = 0; k < points.size(); ++k) scale *= k == i ? 1 : points[i] - points[k];
      const double sign = i == 0 && scale < 0 ? -1 : 1;
      a.push_back(powers(points[i], tile, 1));
      g.push_back(powers(points[i], size, sign / scale));
      bt.push_back(vanishingPolynomial(points, i, sign));
    }
    a.emplace_back(static_cast<size_t>(tile)).back() = 1;
    g.emplace_back(static_cast<size_t>(size)).back() = 1;
    bt.push_back(vanishingPolynomial(points, points.size(), 1));
  }

  static std::vector<double> powers(double point, int64_t count, double factor) {
    std::vector<double> row;
    for (; std::ssize(row) < count; factor *= point) row.push_back(factor);
    return row;
  }

  /// The coefficients, lowest first, of `factor` times the product of (x - point) over all points but one.
  static std::vector<double> vanishingPolynomial(const std::vector<double>& points, size_t except, double factor) {
    std::vector<double> terms(points.size() + 1);
    terms[0] = factor;
    for (size_t k = 0; k < points.size(); ++k) {
      for (size_t j = terms.size(); k != except && j-- > 0;)
        terms[j] = (j > 0 ? terms[j - 1] : 0) - points[k] * terms[j];
    }
    return terms;
  }

  Matrix a;
  Matrix g;
  Matrix bt;
};

/// The (1, rows², columns²) tensor that applies a matrix along both axes of a flattened square.
Tensor alongBothAxes(const Matrix& matrix) {
  std::vector<double> values;
  for (const std::vector<double>& vertical : matrix) {
    for (const std::vector<double>& horizontal : matrix) {
      for (const double y : vertical) {
        for (const double x : horizontal) values.push_back(y * x);
      }
    }
  }
  const int64_t rows = std::ssize(matrix) * std::ssize(matrix);
  return tensorOf(DType::Float64, {1, rows, std::ssize(values) / rows}, values);
}

/// The side of a transformed kernel.
int64_t transformedSize(const Call& call, const Shape& kernel) {
  const int64_t tile = call.extent("tile_size", 2);
  if (tile > 8) fail(ErrorCode::Attribute, "tile_size must be at most 8, but is ", tile);
  if (!isStatic(kernel)) return kAnyExtent;
  require(kernel[0] == kernel[1] && kernel[0] >= 3 && kernel[0] <= 7, "the kernel must be a square of 3 to 7, but is ",
          kernel);
  return tile + kernel[0] - 1;
}

Type transformType(const Call& call) {
  const Shape& weights = call.shape(0, 4);
  const int64_t side = transformedSize(call, {weights[2], weights[3]});
  return Type::tensor(floatDType(call, 0), {side, side, weights[0], weights[1]});
}

Value transformKernel(const Call& call) {
  const Shape& shape = call.shape(0);
  const Tensor kernels = call.tensor(0).reshaped({1, shape[0] * shape[1], shape[2] * shape[3]}).transposed({0, 2, 1});
  const Tensor g = alongBothAxes(Transforms(call.integer("tile_size"), shape[2]).g);
  return castTensor(multiplyMatrices(g, kernels, DType::Float64), call.dtype(0)).reshaped(call.result().shape());
}

/// No attribute says how transformed weights are laid out. Each target has its way: Arm blocks the outputs, GPUs put
/// the inputs first, and the generic schedule, which is for NHWC only, keeps the outputs first.
Layout transformedLayout(const Call& call) {
  const Shape& shape = call.shape(1);
  if (shape.size() == 5) return {concat("HWOI", std::max<int64_t>(shape[4], 1), "o"), "HWOI"};
  const bool generic =
      call.text("data_layout") == "NHWC" && extentsAgree(call.shape(1, 4)[2], call.integer("channels"));
  if (generic && shape[2] == shape[3] && shape[2] > 1) {
    fail(ErrorCode::Operator, "nothing tells whether the weights ", shape,
         " have their inputs or their outputs first; use the module from before AlterOpLayout");
  }
  return {generic ? "HWOI" : "HWIO", "HWOI"};
}

Convolution convolutionOf(const Call& call) {
  if (!call.has("channels") || !call.has("kernel_size"))
    fail(ErrorCode::Attribute, "channels and kernel_size must be given");
  return {call, call.shape(0), convolutionWeightType(call, 1).shape()};
}

Type winogradType(const Call& call) {
  floatDType(call, 0);
  const Convolution convolution = convolutionOf(call);
  for (const WindowAxis& axis : convolution.window) {
    if (axis.stride == 1 && axis.dilation == 1 && convolution.groups == 1) continue;
    fail(ErrorCode::Attribute, "strides, dilation and groups must be 1");
  }
  const int64_t side = transformedSize(call, call.extents("kernel_size", 2, 1));
  const Layout layout = transformedLayout(call);
  const Shape expected{side, side, convolution.outputChannels, convolution.inputChannels};

  const bool blockUnknown = call.rank(1) == 5 && call.shape(1)[4] == kAnyExtent;
  require(blockUnknown || shapesAgree(layout.canonicalShape(call.shape(1)), expected),
          "the transformed weights must have the shape ", layout.storedShape(expected), ", but have ", call.shape(1));
  return convolution.resultType();
}

/// Bt data B for every tile, as (side², channels, batch, tiles down, tiles across).
Tensor transformTiles(const Tensor& data, const Window& window, const Transforms& transforms, int64_t tile) {
  const Shape& shape = data.shape();
  const int64_t side = std::ssize(transforms.bt);
  ConvolutionGeometry tiling{.batch = shape[0] * shape[1], .outputChannels = side * side, .dtype = DType::Float64};
  for (const WindowAxis& axis : window) {
    const int64_t tiles = (axis.output + tile - 1) / tile;
    tiling.window.push_back(
        {.input = axis.input, .output = tiles, .size = side, .stride = tile, .before = axis.before});
  }
  const Tensor planes = data.reshaped({tiling.batch, 1, shape[2], shape[3]});
  return convolve(tiling, planes, alongBothAxes(transforms.bt).reshaped(tiling.weightShape()))
      .reshaped(shapeOf({shape[0], shape[1], side * side}, tiling.window, &WindowAxis::output))
      .transposed({2, 1, 0, 3, 4});
}

Value winogradKernel(const Call& call) {
  if (Tensor result = call.allocate(); result.size() == 0) return result;
  const Convolution convolution = convolutionOf(call);
  const int64_t tile = call.integer("tile_size");
  const int64_t outputs = convolution.outputChannels;
  const Transforms transforms(tile, convolution.window[0].size);
  const Tensor data = transformTiles(convolution.canonicalData(call.tensor(0)), convolution.window, transforms, tile);
  const Shape& shape = data.shape();
  const int64_t tiles = elementCount(shape, 2);
  const Tensor weights = transformedLayout(call).toCanonical(call.tensor(1)).reshaped({shape[0], outputs, shape[1]});
  const Tensor products = multiplyMatrices(weights, data.reshaped({shape[0], shape[1], tiles}), DType::Float64);
  const Tensor at = alongBothAxes(transforms.a).transposed({0, 2, 1});
  const Tensor whole = multiplyMatrices(at, products.reshaped({1, shape[0], outputs * tiles}), DType::Float64)
                           .reshaped({tile, tile, outputs, shape[2], shape[3], shape[4]})
                           .transposed({3, 2, 4, 0, 5, 1})
                           .reshaped({shape[2], outputs, shape[3] * tile, shape[4] * tile});
  const Tensor result = whole.view(convolution.outputShape(), whole.strides());
  return castTensor(convolution.storedOutput(result), convolution.dtype).rowMajor();
}

}  // namespace

void addWinogradOperators(Registry& registry) {
  declare(registry, {"nn.contrib_conv2d_winograd_weight_transform", "weight",
                     traits::kOther.with(Fusion::OutputFusable), "tile_size: int", transformType, transformKernel});
  declare(registry, {"nn.contrib_conv2d_winograd_without_weight_transform", "data weight",
                     traits::kConvolution.with(CostRule::Winograd),
                     concat("tile_size: int; ", convolutionAttributes(2)), winogradType, winogradKernel});
}

}  // namespace relayscope
