// Non-maximum suppression of boxes (batch, boxes, 4) that have a score for every class. Unused results are zero.
#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/vision/boxes.h"

namespace relayscope {
namespace {

struct Detection {
  int64_t category;
  size_t box;
  double score;
};

/// `boxAxis` is where the scores count the boxes.
void checkBoxesAndScores(const Call& call, size_t boxAxis) {
  const Shape& scores = call.shape(1, 3);
  floatDType(call, 0);
  floatDType(call, 1);
  require(shapesAgree(call.shape(0), {scores[0], scores[boxAxis], 4}), "scores of shape ", scores,
          " need boxes of shape ", Shape{scores[0], scores[boxAxis], 4}, ", but those are ", call.shape(0));
}

std::vector<double> slice(const Tensor& tensor, int64_t index, int64_t length) {
  std::vector<double> values(static_cast<size_t>(length));
  readElements<double>(tensor, static_cast<size_t>(index * length), values);
  return values;
}

template <Wide T>
void writeAt(const Tensor& tensor, int64_t first, std::initializer_list<T> values) {
  writeElements<T>(tensor, static_cast<size_t>(first), {values.begin(), values.size()});
}

std::vector<Tensor> zeroedResults(const Call& call) {
  std::vector<Tensor> results;
  for (const Type& part : call.result().parts()) results.push_back(Tensor::zeros(part.dtype(), part.shape()));
  return results;
}

// vision.all_class_non_max_suppression takes boxes, scores (batch, classes, boxes), the most boxes for a class, and
// thresholds for the overlap and the score.

bool isOnnxFormat(const Call& call) { return call.choice("output_format", {"onnx", "tensorflow"}) == 0; }

Type allClassType(const Call& call) {
  checkBoxesAndScores(call, 2);
  requireSingle(call, 2, "the most boxes for a class");
  requireSingle(call, 3, "the overlap threshold");
  requireSingle(call, 4, "the score threshold");
  const Shape& scores = call.shape(1);
  if (isOnnxFormat(call)) {
    return Type::tuple({Type::tensor(DType::Int64, {elementCount(scores), 3}), Type::tensor(DType::Int64, {1})});
  }
  const int64_t places = elementCount(scores, 1);
  return Type::tuple({Type::tensor(DType::Int64, {scores[0], places, 2}),
                      Type::tensor(DType::Float32, {scores[0], places}), Type::tensor(DType::Int64, {scores[0]})});
}

std::vector<Detection> detectInAllClasses(const Call& call, int64_t image) {
  const Shape& shape = call.shape(1);
  const auto most = elementAt<int64_t>(call.tensor(2), 0);
  const auto threshold = static_cast<float>(elementAt<double>(call.tensor(3), 0));
  // TVM marks a suppressed box with the score -1, and only compares boxes whose scores are positive.
  const double least = std::max(elementAt<double>(call.tensor(4), 0), -1.0);
  const std::vector<double> boxes = slice(call.tensor(0), image, shape[2] * 4);
  std::vector<Detection> detections;
  for (int64_t category = 0; threshold > 0 && category < shape[1]; ++category) {
    const std::vector<double> scores = slice(call.tensor(1), image * shape[1] + category, shape[2]);
    std::vector<size_t> order = descendingOrder(scores);
    std::erase_if(order, [&](size_t box) { return !(scores[box] > least); });
    const auto suppresses = [&](size_t taken, size_t box) {
      return scores[box] > 0 &&
             overlap(Box::at(&boxes[4 * taken]).upright(), Box::at(&boxes[4 * box]).upright()) >= threshold;
    };
    for (const size_t box : chooseGreedily(order, most > 0 ? most : INT64_MAX, suppresses)) {
      detections.push_back({category, box, scores[box]});
    }
  }
  return detections;
}

Value allClassSuppression(const Call& call) {
  const std::vector<Tensor> results = zeroedResults(call);
  if (call.tensor(1).size() == 0) return Value::tuple(results);
  const bool onnx = isOnnxFormat(call);
  int64_t place = 0;
  for (int64_t image = 0; image < call.shape(1)[0]; ++image) {
    const std::vector<Detection> detections = detectInAllClasses(call, image);
    if (!onnx) place = image * elementCount(call.shape(1), 1);
    for (const Detection& detection : detections) {
      const auto box = static_cast<int64_t>(detection.box);
      if (onnx) {
        writeAt(results[0], 3 * place, {image, detection.category, box});
      } else {
        writeAt(results[0], 2 * place, {detection.category, box});
        writeAt(results[1], place, {detection.score});
      }
      ++place;
    }
    writeAt<int64_t>(results.back(), onnx ? 0 : image, {onnx ? place : std::ssize(detections)});
  }
  return Value::tuple(results);
}

// vision.regular_non_max_suppression is TFLite's. Its scores are (batch, boxes, classes), backgrounds first.

Type regularType(const Call& call) {
  checkBoxesAndScores(call, 1);
  const Shape& scores = call.shape(1);
  const int64_t classes = call.extent("num_classes", 0);
  require(scores[2] == kAnyExtent || classes <= scores[2], "num_classes is ", classes, ", but the scores are ", scores);
  const int64_t most = call.extent("max_detections", 0);
  const Type each = Type::tensor(DType::Float32, {scores[0], most});
  return Type::tuple(
      {Type::tensor(DType::Float32, {scores[0], most, 4}), each, each, Type::tensor(DType::Int32, {scores[0]})});
}

/// The best of an image's detections, the best first.
std::vector<Detection> detectRegularly(const Call& call, const Tensor& scoresByClass, const std::vector<double>& boxes,
                                       int64_t image) {
  const Shape& shape = scoresByClass.shape();
  const int64_t classes = call.integer("num_classes");
  const auto threshold = static_cast<float>(call.real("iou_threshold"));
  const auto least = static_cast<float>(call.real("score_threshold"));
  const auto suppresses = [&](size_t taken, size_t box) {
    return overlap(Box::at(&boxes[4 * taken]), Box::at(&boxes[4 * box])) > threshold;
  };
  std::vector<Detection> detections;
  for (int64_t category = 0; category < classes; ++category) {
    const std::vector<double> scores = slice(scoresByClass, (image + 1) * shape[1] - classes + category, shape[2]);
    std::vector<size_t> order = descendingOrder(scores);
    std::erase_if(order, [&](size_t box) { return !(scores[box] >= least); });
    for (const size_t box : chooseGreedily(order, call.integer("max_detections_per_class"), suppresses)) {
      detections.push_back({category, box, scores[box]});
    }
  }
  std::vector<double> scores;
  for (const Detection& detection : detections) scores.push_back(detection.score);
  std::vector<Detection> best;
  for (const size_t index : descendingOrder(scores)) {
    if (std::ssize(best) < call.integer("max_detections")) best.push_back(detections[index]);
  }
  return best;
}

Value regularSuppression(const Call& call) {
  const std::vector<Tensor> results = zeroedResults(call);
  const Tensor scoresByClass = call.tensor(1).transposed({0, 2, 1}).rowMajor();
  for (int64_t image = 0; scoresByClass.size() > 0 && image < call.shape(1)[0]; ++image) {
    const std::vector<double> boxes = slice(call.tensor(0), image, call.shape(0)[1] * 4);
    const std::vector<Detection> detections = detectRegularly(call, scoresByClass, boxes, image);
    int64_t place = image * call.integer("max_detections");
    for (const Detection& detection : detections) {
      writeElements<double>(results[0], static_cast<size_t>(4 * place), {&boxes[4 * detection.box], 4});
      writeAt(results[1], place, {detection.category});
      writeAt(results[2], place++, {detection.score});
    }
    writeAt<int64_t>(results[3], image, {std::ssize(detections)});
  }
  return Value::tuple(results);
}

}  // namespace

void addClassSuppressionOperators(Registry& registry) {
  declare(registry, {"vision.all_class_non_max_suppression", "data data setting setting setting", traits::kDetection,
                     "output_format: string = onnx", allClassType, allClassSuppression});
  declare(registry, {"vision.regular_non_max_suppression", "data data", traits::kDetection,
                     "max_detections_per_class: int; max_detections: int; num_classes: int; iou_threshold: float;"
                     "score_threshold: float",
                     regularType, regularSuppression});
}

}  // namespace relayscope
