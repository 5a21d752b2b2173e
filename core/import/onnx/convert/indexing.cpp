// Gathering, scattering, searching and sorting.
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

Term gatherElements(Node& node) {
  const Term data = node.input(0);
  const int64_t axis = node.integer("axis", 0);
  return call("gather", {data, checkedIndices(node.input(1), data, axis)}, {{"axis", axis}});
}

/// ONNX has the coordinates on the last axis of the indices, and Relay on the first.
Term coordinatesFirst(Term indices, Term data, int64_t firstAxis) {
  return moveAxis(call("onnx.indices", {indices, data}, {{"axis", firstAxis}, {"coordinates", true}}), -1, 0);
}

Term gatherNd(Node& node) {
  const int64_t batchAxes = node.extent("batch_dims", 0, 0);
  const Term data = node.input(0);
  return call("gather_nd", {data, coordinatesFirst(node.input(1), data, batchAxes)}, {{"batch_dims", batchAxes}});
}

std::string_view reductionOf(Node& node) {
  return node.choice("reduction", {"none", "add", "mul", "min", "max", "mean"}) == 0 ? "update"
                                                                                     : node.text("reduction");
}

/// Relay's "mean" halves at each update. ONNX's weighs all alike, so it gathers the place of each from this tensor.
Term placesIn(Term data) {
  return reshapeTo(countTo(call("ndarray_size", {data}, {{"dtype", DType::Int64}})), shapeOf(data));
}

Term scatterElements(Node& node) {
  const Term data = node.input(0);
  const int64_t axis = node.integer("axis", 0);
  const Term indices = checkedIndices(node.input(1), data, axis);
  if (reductionOf(node) == "mean")
    return call("onnx.scatter_mean",
                {data, call("gather", {placesIn(data), indices}, {{"axis", axis}}), node.input(2)});
  return call("scatter_elements", {data, indices, node.input(2)}, {{"axis", axis}, {"reduction", reductionOf(node)}});
}

Term scatterNd(Node& node) {
  const Term data = node.input(0);
  const Term indices = coordinatesFirst(node.input(1), data, 0);
  if (reductionOf(node) == "mean")
    return call("onnx.scatter_mean", {data, call("gather_nd", {placesIn(data), indices}), node.input(2)});
  return call("scatter_nd", {data, indices, node.input(2)}, {{"mode", reductionOf(node)}});
}

Term tensorScatter(Node& node) {
  const Term cache = node.input(0);
  const Term update = node.input(1);
  const Term starts = node.optional(2);
  const int64_t axis = cache.axis(node.integer("axis", -2));
  Term places = plusOptional(positionsAlong(update, axis), starts ? alongAxis(starts, 0, cache.rank()) : Term());
  if (node.choice("mode", {"linear", "circular"}) == 1) places = call("floor_mod", {places, extentOf(cache, axis)});
  return call("scatter_elements", {cache, expand(places, shapeOf(update)), update}, {{"axis", axis}});
}

/// A row of coordinates for each element that is not zero. A NaN is not zero.
Term nonZeroPlaces(Term data) {
  const bool isBool = data.isTyped() && data.dtype() == DType::Bool;
  return cast(call("argwhere", {isBool ? data : call("logical_not", {withNumber("equal", data, 0)})}), DType::Int64);
}

Term nonZero(Node& node) {
  const Term data = node.input(0);
  return transpose(nonZeroPlaces(data.isTyped() && data.rank() == 0 ? unsqueeze(data, 0) : data), {1, 0});
}

Term compress(Node& node) {
  const Term data = node.has("axis") ? node.input(0) : reshape(node.input(0), {-1});
  const int64_t axis = node.integer("axis", 0);
  const Term condition = slice(node.input(1), 0, node.build().integer(0), extentOf(data, axis));
  return gather(data, squeeze(nonZeroPlaces(condition), 1), axis);
}

Terms topK(Node& node) {
  const Term data = node.input(0);
  const Term count = node.opset() < 10 ? node.build().integer(node.integer("k")) : asScalar(node.input(1));
  const int64_t axis = node.integer("axis", -1);
  const bool ascending = !node.flag("largest", true);
  node.ignore({"sorted"});
  require(count.knownInteger().value_or(0) >= 0, "k cannot be negative");
  if (count.knownInteger() > 0) {
    return fields(
        call("topk", {data},
             {{"k", *count.knownInteger()}, {"axis", axis}, {"is_ascend", ascending}, {"dtype", DType::Int64}}),
        2);
  }
  // To Relay a k of 0 means all.
  Terms parts =
      fields(call("dyn.topk", {data, count}, {{"axis", axis}, {"is_ascend", ascending}, {"dtype", DType::Int64}}), 2);
  for (Term& part : parts) part = slice(part, axis, node.build().integer(0), count);
  return parts;
}

Terms unique(Node& node) {
  const Attribute axis = node.has("axis") ? Attribute::integer(node.integer("axis")) : Attribute();
  return fields(call("onnx.unique", {node.input(0)}, {{"axis", axis}, {"sorted", node.flag("sorted", true)}}), 4);
}

Term trilu(Node& node) {
  const Term offset = node.optional(1) ? asScalar(node.input(1)) : node.build().integer(0);
  return call("trilu", {node.input(0), offset}, {{"upper", node.flag("upper", true)}});
}

Term reverseSequence(Node& node) {
  return call("reverse_sequence", {node.input(0), node.input(1)},
              {{"seq_axis", node.integer("time_axis", 0)}, {"batch_axis", node.integer("batch_axis", 1)}});
}

constexpr Converter kConverters[] = {
    {"Compress", compress},
    {"Gather", [](Node& node) { return gather(node.input(0), node.input(1), node.integer("axis", 0)); }},
    {"GatherElements", gatherElements},
    {"GatherND", gatherNd},
    {"NonZero", nonZero},
    {"ReverseSequence", reverseSequence},
    {"Scatter", scatterElements},
    {"ScatterElements", scatterElements},
    {"ScatterND", scatterNd},
    {"TensorScatter", tensorScatter},
    {"TopK", topK},
    {"Trilu", trilu},
    {"Unique", unique},
};

}  // namespace

Converters indexingConverters() { return kConverters; }

}  // namespace relayscope::onnx
