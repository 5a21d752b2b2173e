// MXNet's non-maximum suppression, on (batch, boxes, fields) with a class, a score and four corners among the fields.
// A box that is dropped becomes a row of -1.
#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"
#include "core/ops/network/vision/boxes.h"

namespace relayscope {
namespace {

/// An attribute that says where `count` of a box's fields begin.
size_t fieldIndex(const Call& call, std::string_view name, int64_t count = 1) {
  const int64_t index = call.extent(name, 0);
  const int64_t fields = call.shape(0, 3)[2];
  require(fields == kAnyExtent || index + count <= fields, name, " is ", index, ", but the boxes ", call.shape(0),
          " have only ", fields, " fields");
  return static_cast<size_t>(index);
}

/// Where the score and, if there is one, the class lie in a box.
struct Fields {
  explicit Fields(const Call& call) : score(fieldIndex(call, "score_index")) {
    if (call.integer("id_index") >= 0) id = fieldIndex(call, "id_index");
  }

  bool hasValidClass(const double* box) const { return !id || box[*id] >= 0; }

  size_t score;
  std::optional<size_t> id;
};

/// The boxes of a batch, and for each place in the result the box of its image that goes there, or -1.
struct Selection {
  explicit Selection(const Tensor& boxes)
      : tensor(boxes),
        values(elementsOf<double>(boxes)),
        images(static_cast<size_t>(boxes.shape()[0])),
        count(static_cast<size_t>(boxes.shape()[1])),
        width(static_cast<size_t>(boxes.shape()[2])) {}

  const double* box(size_t image, size_t index) const { return &values[(image * count + index) * width]; }

  /// Sets the next image's result, which is filled up with -1.
  void addImage(std::vector<int64_t> chosen) {
    counts.push_back(std::ssize(chosen));
    chosen.resize(count, -1);
    places.insert(places.end(), chosen.begin(), chosen.end());
  }

  Tensor indices() const { return tensorOf(DType::Int32, {tensor.shape()[0], tensor.shape()[1]}, places); }

  Tensor boxes() const {
    std::vector<double> rows(values.size(), -1);
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] >= 0) std::copy_n(box(i / count, static_cast<size_t>(places[i])), width, &rows[i * width]);
    }
    return tensorOf(tensor.dtype(), tensor.shape(), rows);
  }

  Tensor tensor;
  std::vector<double> values;
  size_t images;
  size_t count;
  size_t width;
  std::vector<int64_t> places;
  std::vector<int64_t> counts;
};

// vision.get_valid_counts moves the boxes above a score to the front.

Type validCountsType(const Call& call) {
  const Shape& shape = call.shape(0, 3);
  static_cast<void>(Fields(call));
  requireSingle(call, 1, "the score threshold");
  return Type::tuple({Type::tensor(DType::Int32, {shape[0]}), Type::tensor(floatDType(call, 0), shape),
                      Type::tensor(DType::Int32, {shape[0], shape[1]})});
}

Value validCounts(const Call& call) {
  const Fields fields(call);
  const auto threshold = elementAt<double>(call.tensor(1), 0);
  const Tensor counts = call.allocate(0);
  Selection selection(call.tensor(0));
  for (size_t image = 0; image < selection.images; ++image) {
    std::vector<int64_t> valid;
    for (size_t i = 0; i < selection.count; ++i) {
      const double* box = selection.box(image, i);
      if (box[fields.score] > threshold && fields.hasValidClass(box)) valid.push_back(static_cast<int64_t>(i));
    }
    selection.addImage(std::move(valid));
  }
  writeElements<int64_t>(counts, 0, selection.counts);
  return Value::tuple(std::vector<Tensor>{counts, selection.boxes(), selection.indices()});
}

// vision.non_max_suppression takes that operator's boxes, counts and indices, the most boxes to keep and the overlap
// that suppresses.

Type suppressionType(const Call& call) {
  const Shape& shape = call.shape(0, 3);
  static_cast<void>(Fields(call));
  fieldIndex(call, "coord_start", 4);
  require(shapesAgree(call.shape(1), {shape[0]}), "the boxes ", shape,
          " need a count for each image, but argument 2 is ", call.shape(1));
  requireSingle(call, 3, "the most boxes to keep");
  requireSingle(call, 4, "the overlap threshold");
  floatDType(call, 0);
  if (!call.flag("return_indices")) return call.type(0);
  require(shapesAgree(call.shape(2), {shape[0], shape[1]}), "the boxes ", shape,
          " need an index each, but argument 3 is ", call.shape(2));
  return Type::tuple({Type::tensor(DType::Int32, {shape[0], shape[1]}), Type::tensor(DType::Int32, {shape[0], 1})});
}

/// The first `valid` boxes of an image from the best down, with -1 in place of those that are suppressed.
std::vector<int64_t> suppressInImage(const Call& call, const Selection& selection, size_t image, size_t valid) {
  const Fields fields(call);
  const size_t corners = fieldIndex(call, "coord_start", 4);
  const auto most = elementAt<int64_t>(call.tensor(3), 0);
  const auto threshold = static_cast<float>(elementAt<double>(call.tensor(4), 0));
  const bool acrossClasses = call.flag("force_suppress") || !fields.id;
  std::vector<double> scores(valid, 0);
  for (size_t i = 0; threshold > 0 && i < valid; ++i) scores[i] = selection.box(image, i)[fields.score];
  const std::vector<size_t> order = descendingOrder(scores);
  std::vector<int64_t> places(order.begin(), order.end());
  if (!(threshold > 0)) return places;
  if (const int64_t best = call.integer("top_k"); best > 0 && best < std::ssize(places))
    places.resize(static_cast<size_t>(best));
  std::vector<const double*> kept;
  for (int64_t& place : places) {
    const double* box = selection.box(image, static_cast<size_t>(place));
    const auto suppresses = [&](const double* other) {
      return fields.hasValidClass(other) && (acrossClasses || other[*fields.id] == box[*fields.id]) &&
             overlap(Box::at(box + corners).upright(), Box::at(other + corners).upright()) >= threshold;
    };
    const bool scored = box[fields.score] > 0;  // TVM leaves the others where they are.
    if (std::ssize(kept) == most || (scored && std::any_of(kept.begin(), kept.end(), suppresses))) {
      place = -1;
    } else if (scored) {
      kept.push_back(box);
    }
  }
  return places;
}

Value suppression(const Call& call) {
  const bool asIndices = call.flag("return_indices");
  Selection selection(call.tensor(0));
  for (size_t image = 0; image < selection.images; ++image) {
    const auto valid = elementAt<int64_t>(call.tensor(1), image);
    if (valid < 0 || valid > call.shape(0)[1]) {
      fail(ErrorCode::Evaluation, "image ", image, " is said to have ", valid, " valid boxes of ", selection.count);
    }
    std::vector<int64_t> places = suppressInImage(call, selection, image, static_cast<size_t>(valid));
    if (asIndices) {
      for (int64_t& place : places) {
        if (place >= 0)
          place = elementAt<int64_t>(call.tensor(2), image * selection.count + static_cast<size_t>(place));
      }
      std::erase_if(places, [](int64_t place) { return place < 0; });
    } else if (call.flag("invalid_to_bottom")) {
      std::erase_if(places,
                    [&](int64_t place) { return place < 0 || *selection.box(image, static_cast<size_t>(place)) < 0; });
    }
    selection.addImage(std::move(places));
  }
  if (!asIndices) return selection.boxes();
  return Value::tuple(
      std::vector<Tensor>{selection.indices(), tensorOf(DType::Int32, {call.shape(0)[0], 1}, selection.counts)});
}

}  // namespace

void addSuppressionOperators(Registry& registry) {
  declare(registry, {"vision.get_valid_counts", "data setting", traits::kDetection,
                     "score_threshold: any; id_index: int = 0; score_index: int = 1", validCountsType, validCounts});
  declare(registry, {"vision.non_max_suppression", "data setting indices setting setting", traits::kDetection,
                     "force_suppress: bool = false; top_k: int = -1; coord_start: int = 2; score_index: int = 1;"
                     "id_index: int = 0; return_indices: bool = true; invalid_to_bottom: bool = false",
                     suppressionType, suppression});
}

}  // namespace relayscope
