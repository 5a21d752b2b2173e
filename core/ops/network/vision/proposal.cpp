// vision.proposal, Faster R-CNN's choice of regions. It takes scores (batch, 2 * anchors, height, width), moves
// (batch, 4 * anchors, height, width) and each image's height, width and scale. Edges count as inside a box.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/vision/boxes.h"

namespace relayscope {
namespace {

/// Those of the first cell: each scale of each ratio.
std::vector<Box> anchorsOf(const Call& call) {
  const auto base = static_cast<double>(call.integer("feature_stride"));
  std::vector<Box> anchors;
  for (const double ratio : call.reals("ratios")) {
    const double width = std::floor(std::sqrt(std::floor(base * base / ratio)) + 0.5);
    const double height = std::floor(width * ratio + 0.5);
    for (const double scale : call.reals("scales")) {
      const double corners[] = {(base - width * scale) / 2, (base - height * scale) / 2, (base + width * scale) / 2 - 1,
                                (base + height * scale) / 2 - 1};
      anchors.push_back(Box::at(corners));
    }
  }
  return anchors;
}

Type proposalType(const Call& call) {
  const Shape& scores = call.shape(0, 4);
  const int64_t anchors = checkedMultiply(std::ssize(call.reals("ratios")), std::ssize(call.reals("scales")));
  call.extent("feature_stride", 1);
  require(extentsAgree(scores[1], 2 * anchors) &&
              shapesAgree(call.shape(1), {scores[0], 4 * anchors, scores[2], scores[3]}) &&
              shapesAgree(call.shape(2), {scores[0], 3}),
          anchors,
          " anchors need 2 scores and 4 moves each for every cell, and each image 3 numbers, but the shapes are ",
          scores, ", ", call.shape(1), " and ", call.shape(2));
  return Type::tensor(floatDType(call, 0), {multiplyExtents(scores[0], call.extent("rpn_post_nms_top_n", 0)), 5});
}

/// Moves an interval's centre by a share of its length, and scales its length by an exponential.
std::pair<float, float> regress(float low, float high, float shift, float growth) {
  const float length = high - low + 1;
  const float center = shift * length + (low + 0.5F * (length - 1));
  const float reach = 0.5F * (std::exp(growth) * length - 1);
  return {center - reach, center + reach};
}

Box moved(const Box& box, const Box& by, bool additive) {
  if (additive) return {box.left + by.left, box.top + by.top, box.right + by.right, box.bottom + by.bottom};
  const auto [left, right] = regress(box.left, box.right, by.left, by.right);
  const auto [top, bottom] = regress(box.top, box.bottom, by.top, by.bottom);
  return {left, top, right, bottom};
}

Box clipped(const Box& box, float width, float height) {
  const auto clip = [](float edge, float extent) { return std::max(std::min(edge, extent - 1), 0.0F); };
  return {clip(box.left, width), clip(box.top, height), clip(box.right, width), clip(box.bottom, height)};
}

struct Candidates {
  std::vector<Box> boxes;
  std::vector<double> scores;
};

/// A box for each anchor of each cell. Those beyond the image, or too small, score -1.
Candidates candidatesIn(const Call& call, size_t image) {
  const std::vector<Box> anchors = anchorsOf(call);
  const auto columns = static_cast<size_t>(call.shape(0)[3]);
  const size_t cells = static_cast<size_t>(call.shape(0)[2]) * columns;
  const auto at = [&call](size_t operand, size_t index) {
    return static_cast<float>(elementAt<double>(call.tensor(operand), index));
  };
  const float height = at(2, 3 * image);
  const float width = at(2, 3 * image + 1);
  const float least = at(2, 3 * image + 2) * static_cast<float>(call.integer("rpn_min_size"));
  const auto stride = static_cast<float>(call.integer("feature_stride"));
  const bool additive = call.flag("iou_loss");
  Candidates candidates;
  for (size_t i = 0; i < cells * anchors.size(); ++i) {
    const size_t cell = i / anchors.size();
    const size_t anchor = i % anchors.size();
    const size_t row = cell / columns;
    const auto y = static_cast<float>(row);
    const auto x = static_cast<float>(cell % columns);
    const auto move = [&](size_t j) { return at(1, ((image * anchors.size() + anchor) * 4 + j) * cells + cell); };
    const Box placed = moved(anchors[anchor], {x * stride, y * stride, x * stride, y * stride}, true);
    const Box box = clipped(moved(placed, {move(0), move(1), move(2), move(3)}, additive), width, height);
    const bool small = box.right - box.left + 1 < least || box.bottom - box.top + 1 < least;
    const bool beyond = y >= std::trunc(scalar::divideByConstant(height, stride)) ||
                        x >= std::trunc(scalar::divideByConstant(width, stride));
    candidates.boxes.push_back(small ? moved(box, {-least / 2, -least / 2, least / 2, least / 2}, true) : box);
    candidates.scores.push_back(small || beyond ? -1
                                                : at(0, ((2 * image + 1) * anchors.size() + anchor) * cells + cell));
  }
  return candidates;
}

/// Each image gets `rpn_post_nms_top_n` regions; if fewer survive, they repeat.
Value proposalKernel(const Call& call) {
  const Tensor result = Tensor::zeros(call.dtype(0), call.result().shape());
  if (result.size() == 0 || call.tensor(0).size() == 0) return result;
  const auto wanted = static_cast<size_t>(call.integer("rpn_post_nms_top_n"));
  const int64_t considered = call.integer("rpn_pre_nms_top_n");
  const auto threshold = static_cast<float>(call.real("threshold"));
  for (size_t image = 0; image < static_cast<size_t>(call.shape(0)[0]); ++image) {
    const Candidates candidates = candidatesIn(call, image);
    std::vector<size_t> order = descendingOrder(candidates.scores);
    if (considered > 0 && considered < std::ssize(order)) order.resize(static_cast<size_t>(considered));
    const std::vector<size_t> chosen =
        chooseGreedily(order, static_cast<int64_t>(wanted), [&](size_t taken, size_t box) {
          return overlap(candidates.boxes[taken], candidates.boxes[box], 1) > threshold;
        });
    for (size_t i = 0; i < wanted; ++i) {
      const Box& box = candidates.boxes[chosen[i % chosen.size()]];
      const double region[] = {static_cast<double>(image), box.left, box.top, box.right, box.bottom};
      writeElements<double>(result, (image * wanted + i) * 5, region);
    }
  }
  return result;
}

}  // namespace

void addProposalOperators(Registry& registry) {
  declare(registry, {"vision.proposal", "data data data", traits::kDetection,
                     "scales: float[] = [4, 8, 16, 32]; ratios: float[] = [0.5, 1, 2]; feature_stride: int = 16;"
                     "threshold: float = 0.7; rpn_pre_nms_top_n: int = 6000; rpn_post_nms_top_n: int = 300;"
                     "rpn_min_size: int = 16; iou_loss: bool = false",
                     proposalType, proposalKernel});
}

}  // namespace relayscope
