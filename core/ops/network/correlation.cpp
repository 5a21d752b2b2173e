// nn.correlation, from FlowNet: compares patches of one image with displaced patches of another.
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/window.h"

namespace relayscope {
namespace {

struct Correlation {
  explicit Correlation(const Call& call) : step(call.extent("stride2", 1)) {
    call.choice("layout", {"NCHW"});
    require(shapesAgree(call.shape(0, 4), call.shape(1)), "the images must have one shape, but have ", call.shape(0),
            " and ", call.shape(1));
    const int64_t size = call.extent("kernel_size", 1);
    if (size % 2 == 0) fail(ErrorCode::Attribute, "kernel_size must be odd, but is ", size);
    const int64_t margin = call.extent("max_displacement", 0);
    const std::vector<int64_t> padding = readPadding(call, 2);
    for (size_t i = 0; i < 2; ++i) {
      window.push_back({.input = call.shape(0)[2 + i],
                        .size = size,
                        .stride = call.extent("stride1", 1),
                        .before = padding[i] - margin,
                        .after = padding[2 + i] - margin});
      window.back().slide();
    }
    displacements = margin / step * 2 + 1;
  }

  /// The first image's patches.
  Window window;
  /// Between displacements, and their number along each axis.
  int64_t step;
  int64_t displacements;
};

Type correlationType(const Call& call) {
  const Correlation correlation(call);
  floatDType(call, 0);
  const int64_t channels = checkedMultiply(correlation.displacements, correlation.displacements);
  return Type::tensor(call.commonDType(0, 1),
                      shapeOf({call.shape(0)[0], channels}, correlation.window, &WindowAxis::output));
}

/// Where the two patches lie along one axis, at each tap where either is inside the image.
using Pairs = std::vector<std::pair<int64_t, int64_t>>;

Pairs pairsAt(WindowAxis axis, int64_t position, int64_t displacement) {
  Pairs pairs;
  const Reach first = axis.reach(position);
  for (int64_t i = first.firstInput; i < first.firstInput + first.count; ++i) pairs.emplace_back(i, i + displacement);
  axis.before -= displacement;
  const Reach second = axis.reach(position);
  for (int64_t i = second.firstInput; i < second.firstInput + second.count; ++i) {
    if (i < displacement || i - displacement >= axis.input) pairs.emplace_back(i - displacement, i);
  }
  return pairs;
}

/// One image of a batch, with zeros around it.
struct PaddedImage {
  double at(int64_t channel, int64_t y, int64_t x) const {
    const bool inside = y >= 0 && y < shape[2] && x >= 0 && x < shape[3];
    return inside ? values[static_cast<size_t>(((image * shape[1] + channel) * shape[2] + y) * shape[3] + x)] : 0;
  }

  const std::vector<double>& values;
  const Shape& shape;
  int64_t image;
};

double comparePatches(const PaddedImage& first, const PaddedImage& second, const Pairs& rows, const Pairs& columns,
                      bool multiply) {
  double sum = 0;
  for (int64_t channel = 0; channel < first.shape[1] && !rows.empty() && !columns.empty(); ++channel) {
    for (const auto& row : rows) {
      for (const auto& column : columns) {
        const double left = first.at(channel, row.first, column.first);
        const double right = second.at(channel, row.second, column.second);
        sum += multiply ? left * right : std::abs(left - right);
      }
    }
  }
  return sum;
}

Value correlationKernel(const Call& call) {
  const Tensor result = call.allocate();
  const Correlation correlation(call);
  const Window& window = correlation.window;
  const std::vector<double> first = elementsOf<double>(call.tensor(0));
  const std::vector<double> second = elementsOf<double>(call.tensor(1));
  const Shape& shape = call.shape(0);
  const bool multiply = call.flag("is_multiply");
  const double terms = static_cast<double>(window[0].size * window[1].size) * static_cast<double>(shape[1]);
  const int64_t count = correlation.displacements;
  std::vector<double> values(result.size());
  std::vector<int64_t> index(4, 0);
  for (size_t i = 0; i < values.size() && !first.empty(); ++i, nextIndex(index, result.shape())) {
    const Pairs rows = pairsAt(window[0], index[2], (index[1] / count - count / 2) * correlation.step);
    const Pairs columns = pairsAt(window[1], index[3], (index[1] % count - count / 2) * correlation.step);
    values[i] = comparePatches({first, shape, index[0]}, {second, shape, index[0]}, rows, columns, multiply) / terms;
  }
  writeElements<double>(result, 0, values);
  return result;
}

}  // namespace

void addCorrelationOperators(Registry& registry) {
  declare(registry, {"nn.correlation", "data data", traits::kOther.with(Fusion::OutputFusable),
                     "kernel_size: int = 1; max_displacement: int = 1; stride1: int = 1; stride2: int = 1;"
                     "padding: int[] = [0, 0]; is_multiply: bool = true; layout: string = NCHW",
                     correlationType, correlationKernel});
}

}  // namespace relayscope
