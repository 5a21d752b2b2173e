// SSD's anchor boxes: laying them out, and moving them by a network's predictions.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

std::vector<double> realsOf(const Call& call, std::string_view name, size_t least) {
  std::vector<double> values = call.reals(name);
  if (values.size() < least) {
    fail(ErrorCode::Attribute, name, " needs ", countOf(least, "value"), ", but is ", call.attribute(name));
  }
  return values;
}

void appendBox(std::vector<double>& values, double x, double y, double width, double height, bool clip) {
  for (const double edge : {x - width / 2, y - height / 2, x + width / 2, y + height / 2}) {
    values.push_back(clip ? std::clamp(edge, 0.0, 1.0) : edge);
  }
}

/// The width and height of a cell's anchors, in image heights: a square of each size, then the first size in each
/// further ratio.
std::vector<std::pair<double, double>> anchorSizes(const Call& call) {
  const std::vector<double> sizes = realsOf(call, "sizes", 1);
  const std::vector<double> ratios = realsOf(call, "ratios", 1);
  std::vector<std::pair<double, double>> anchors;
  for (const double size : sizes) anchors.emplace_back(size, size);
  for (size_t i = 1; i < ratios.size(); ++i)
    anchors.emplace_back(sizes[0] * std::sqrt(ratios[i]), sizes[0] / std::sqrt(ratios[i]));
  return anchors;
}

Type priorType(const Call& call) {
  realsOf(call, "steps", 2);
  realsOf(call, "offsets", 2);
  const int64_t cells = elementCount(call.shape(0, 4), 2);
  return Type::tensor(floatDType(call, 0), {1, multiplyExtents(cells, std::ssize(anchorSizes(call))), 4});
}

Value priorKernel(const Call& call) {
  const Tensor result = call.allocate();
  const Shape& shape = call.shape(0);
  const std::vector<double> steps = call.reals("steps");
  const std::vector<double> offsets = call.reals("offsets");
  const auto center = [&](size_t axis, int64_t cell) {
    const double step = steps[axis] > 0 ? steps[axis] : 1 / static_cast<double>(shape[2 + axis]);
    return (static_cast<double>(cell) + offsets[axis]) * step;
  };
  const double aspect = static_cast<double>(shape[2]) / static_cast<double>(shape[3]);
  const auto anchors = anchorSizes(call);
  const bool clip = call.flag("clip");
  std::vector<double> values;
  for (int64_t cell = 0; cell < shape[2] * shape[3]; ++cell) {
    for (const auto& [width, height] : anchors) {
      appendBox(values, center(1, cell % shape[3]), center(0, cell / shape[3]), width * aspect, height, clip);
    }
  }
  writeElements<double>(result, 0, values);
  return result;
}

// vision.multibox_transform_loc takes probabilities (batch, classes, anchors), moves (batch, 4 * anchors) and the
// anchors.

Type transformType(const Call& call) {
  const Shape& scores = call.shape(0, 3);
  realsOf(call, "variances", 4);
  const Shape moves{scores[0], multiplyExtents(scores[2], 4)};
  require(shapesAgree(call.shape(1), moves) && shapesAgree(call.shape(2), {kAnyExtent, scores[2], 4}) &&
              call.shape(2)[0] != 0,
          "probabilities of shape ", scores, " need locations ", moves, " and anchors ", Shape{1, scores[2], 4},
          ", but those are ", call.shape(1), " and ", call.shape(2));
  return Type::tuple(
      {Type::tensor(floatDType(call, 0), {scores[0], scores[2], 6}), Type::tensor(DType::Int32, {scores[0]})});
}

/// A class, its score and a box for each anchor of an image that is not background.
std::vector<double> detectionsIn(const Call& call, size_t image, const std::vector<double>& anchors) {
  const auto classes = static_cast<size_t>(call.shape(0)[1]);
  const auto count = static_cast<size_t>(call.shape(0)[2]);
  const size_t firstClass = call.flag("keep_background") ? 0 : 1;
  const auto threshold = static_cast<float>(call.real("threshold"));
  const std::vector<double> variances = call.reals("variances");
  std::vector<double> rows;
  for (size_t i = 0; i < count; ++i) {
    size_t best = 0;
    double bestScore = -1;
    for (size_t category = firstClass; category < classes; ++category) {
      const auto score = elementAt<double>(call.tensor(0), (image * classes + category) * count + i);
      if (!(score > bestScore) && !std::isnan(score)) continue;
      best = category;
      bestScore = score;
    }
    if (bestScore < threshold) best = 0;
    if (best < firstClass) continue;
    rows.insert(rows.end(), {static_cast<double>(best - firstClass), bestScore});
    const auto move = [&](size_t j) {
      return elementAt<double>(call.tensor(1), (image * count + i) * 4 + j) * variances[j];
    };
    const double* anchor = &anchors[4 * i];
    const double width = anchor[2] - anchor[0];
    const double height = anchor[3] - anchor[1];
    appendBox(rows, anchor[0] + (0.5 + move(0)) * width, anchor[1] + (0.5 + move(1)) * height,
              std::exp(move(2)) * width, std::exp(move(3)) * height, call.flag("clip"));
  }
  return rows;
}

/// The rows after an image's count, which TVM leaves undefined, are zero.
Value transformKernel(const Call& call) {
  const Tensor detections = Tensor::zeros(call.dtype(0), call.result().parts()[0].shape());
  const Tensor counts = call.allocate(1);
  const std::vector<double> anchors = elementsOf<double>(call.tensor(2));
  for (size_t image = 0; image < counts.size(); ++image) {
    const std::vector<double> rows = detectionsIn(call, image, anchors);
    writeElements<double>(detections, detections.size() / counts.size() * image, rows);
    counts.data<int32_t>()[image] = static_cast<int32_t>(rows.size() / 6);
  }
  return Value::tuple(std::vector<Tensor>{detections, counts});
}

}  // namespace

void addMultiboxOperators(Registry& registry) {
  declare(registry, {"vision.multibox_prior", "like", traits::kDetection.with(CostRule::Free).with(Reads::Types),
                     "sizes: float[] = [1]; ratios: float[] = [1]; steps: float[] = [-1, -1];"
                     "offsets: float[] = [0.5, 0.5]; clip: bool = false",
                     priorType, priorKernel});
  declare(registry, {"vision.multibox_transform_loc", "data data data", traits::kDetection,
                     "clip: bool = true; threshold: float = 0.01; variances: float[] = [0.1, 0.1, 0.2, 0.2];"
                     "keep_background: bool = false",
                     transformType, transformKernel});
}

}  // namespace relayscope
