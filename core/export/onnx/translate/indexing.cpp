// Reading and writing at computed indices, masks, sorting and searching.
#include <algorithm>

#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {
namespace {

Wire take(const Site& c) {
  const Wire x = c.has("axis") ? c[0] : flatten(c[0]);
  const size_t axis = c.has("axis") ? c.axis() : 0;
  const Wire length = asScalar(extent(x, axis));
  Wire indices = toInt64(c[1]);
  if (c.says("mode", "wrap")) indices = floorMod(indices, length);
  if (c.says("mode", "clip")) indices = minimum(maximum(indices, 0), length - 1);
  const int64_t given = c.has("axis") ? c.integer("batch_dims") : 0;
  const auto batches = static_cast<size_t>(given < 0 ? given + std::ssize(c.shape(1)) : given);
  if (batches == 0) return gather(x, axis, indices);
  const Wire data = moveAxis(x, axis, batches);
  const size_t rank = indices.rank();
  const Shape shape = joinShapes(indices.shape(), axesOf(data.shape(), batches + 1));
  const Wire taken = node("GatherND", {data, unsqueeze(indices, rank)}, shape).with("batch_dims", batches);
  // The data's axes between the batches and `axis` go back before those of the indices.
  Ints order = numbers(0, shape.size());
  std::rotate(order.begin() + batches, order.begin() + rank, order.begin() + (rank + axis - batches));
  return transpose(taken, order);
}

/// Relay has the coordinates on the first axis, and ONNX on the last.
Wire coordinatesLast(Wire indices) { return moveAxis(toInt64(indices), 0, indices.rank() - 1); }

Wire advancedIndex(const Site& c) {
  const Wires& fields = c[0]->fields;
  Wire whole = toInt64(fields[1]);
  for (size_t i = 2; i < fields.size(); ++i) whole = expandLike(whole, fields[i]);
  if (fields.size() == 2) return gather(fields[0], 0, whole);
  Wires coordinates;
  for (size_t i = 1; i < fields.size(); ++i)
    coordinates.push_back(unsqueeze(expandLike(toInt64(fields[i]), whole), whole.rank()));
  return c.give("GatherND", {fields[0], concatenate(coordinates, whole.rank())});
}

Wire scatter(const Site& c) {
  const std::string& merge = c.text(c.variant == 0 ? "reduction" : "mode");
  if (merge == "mean") refuse("with a running mean");
  Wire updates = c[2];
  for (size_t axis = 0; c.variant == 0 && axis < updates.rank(); ++axis) {
    updates = slice(updates, axis, list(updates, 0), extent(c[1], axis));
  }
  const Wire result = c.variant == 0
                          ? c.give("ScatterElements", {c[0], toInt64(c[1]), updates}).withAny("axis", c.axis())
                          : c.give("ScatterND", {c[0], coordinatesLast(c[1]), updates});
  return merge == "update" ? result : result.withText("reduction", merge);
}

Wire scatterMean(const Site& c) {
  const Wire data = flatten(isFloat(c.dtype(0)) ? cast(c[0], DType::Float64) : toInt64(c[0]));
  const Wire places = asList(c[1]);
  const auto added = [&](Wire start, Wire updates) {
    return node("ScatterElements", {start, places, updates}, data.shape()).withText("reduction", "add");
  };
  const Wire one = scalarLike(data, 1);
  const Wire totals = added(data, cast(flatten(c[2]), data.dtype()));
  const Wire counts = added(expandLike(one, data), expandLike(one, places));
  return reshape(isFloat(data.dtype()) ? totals / counts : floorDivide(totals, counts), extents(c[0]));
}

Wire invertPermutation(const Site& c) {
  const Wire places = positions(extent(c[0], 0));
  return c.give("ScatterElements", {places, toInt64(c[0]), places});
}

/// An entry outside the result goes to a margin, which is then cut off.
Wire sparseToDense(const Site& c) {
  const Wire indices = unsqueeze(toInt64(c[0]), numbers(c.rank(0), 2));
  const int64_t depth = indices.shape()[1];
  if (depth == kAnyExtent) refuse("with an open number of coordinates");
  const size_t rank = c.resultShape().size();
  const Wire shape = c.count() > 3 ? asList(c[3]) : list(indices, c.resultShape());
  const Wire limits = slice(shape, 0, 0, depth);
  const Wire rest = slice(shape, 0, depth, INT64_MAX);
  const Wire base =
      node("Expand", {cast(asScalar(c[2]), c.dtype(1)), concatenate({limits + 1, rest}, 0)}, Shape(rank, kAnyExtent));
  const Wire values = node("Expand", {alongAxis(c[1], 0, rank - depth + 1), concatenate({extent(indices, 0), rest}, 0)},
                           Shape(rank - depth + 1, kAnyExtent));
  const Wire filled =
      node("ScatterND", {base, where(indices < 0, limits, minimum(indices, limits)), values}, base.shape());
  return c.give("Slice", {filled, list(shape, Ints(depth, 0)), limits});
}

Wire checkedIndices(const Site& c) {
  // ONNX's operators count from the end as well, but what reads these may be a Relay operator that clamps.
  const Wire indices = toInt64(c.variant == 0 ? c[0] : asScalar(c[0]));
  if (isAll(indices < 0, 0) || (c.variant == 0 && !c.flag("negative"))) return indices;
  const size_t axis = c.axis("axis", c.rank(1));
  const Wire lengths = c.variant == 0 && c.flag("coordinates")
                           ? slice(shapeOf(c[1]), 0, list(indices, axis), extent(indices, indices.rank() - 1) + axis)
                           : asScalar(extent(c[1], axis));
  return where(indices < 0, indices + lengths, indices);
}

Wire argwhere(const Site& c) {
  if (c.rank(0) == 0) refuse("on a scalar");
  return transpose(node("NonZero", {toBool(c[0])}, {std::ssize(c.shape(0)), kAnyExtent}, DType::Int64), {1, 0});
}

Wire unravelIndex(const Site& c) {
  if (c.shape(1)[0] == kAnyExtent) refuse("with an open number of coordinates");
  Wire flat = unsqueeze(toInt64(c[0]), 0);
  Wires coordinates(c.shape(1)[0]);
  for (size_t axis = coordinates.size(); axis-- > 0;) {
    const Wire length = slice(asList(c[1]), 0, axis, axis + 1);
    coordinates[axis] = floorMod(flat, length);
    flat = (flat - coordinates[axis]) / length;
  }
  return concatenate(coordinates, 0);
}

Wire sequenceMask(const Site& c) {
  const size_t time = c.axis();
  const Wire lengths = alongAxis(cast(c[1], DType::Float64), 1 - time, c.rank(0));
  return where(cast(positionsAlong(c[0], time), DType::Float64) < lengths, c[0],
               scalarLike(c[0], c.real("mask_value")));
}

Wire reverseSequence(const Site& c) {
  const size_t axis = c.axis("seq_axis", c.rank(0));
  const Wire lengths =
      alongAxis(minimum(toInt64(c[1]), extent(c[0], axis)), c.axis("batch_axis", c.rank(0)), c.rank(0));
  const Wire time = positionsAlong(c[0], axis);
  return c.give("GatherElements", {c[0], expandLike(where(time < lengths, lengths - 1 - time, time), c[0])})
      .withAny("axis", axis);
}

Wire setDiagonal(const Site& c) {
  const size_t rowAxis = c.rank(0) - 2;
  const int64_t low = c.integer("k1");
  const int64_t high = c.integer("k2");
  const Wire row = positionsAlong(c[0], rowAxis);
  const Wire column = positionsAlong(c[0], rowAxis + 1);
  const Wire k = column - row;
  const Wire given = extent(c[1], c.rank(1) - 1);
  const Wire slack = given - minimum(extent(c[0], rowAxis) + minimum(k, 0), extent(c[0], rowAxis + 1) - maximum(k, 0));
  const auto offset = [&](const char* name) { return slack * (low != high && c.flag(name) ? 1 : 0); };
  const Wire place = (-k + high) * given + minimum(row, column) +
                     where(k < 0, offset("sub_diag_right_align"), offset("super_diag_right_align"));
  const Wire isOutside = (k < low) | (k > high);
  const Wire diagonals = regroup(c[1], rowAxis, c.rank(1), {volume(c[1], rowAxis)});
  return where(isOutside, c[0], gather(diagonals, rowAxis, where(isOutside, 0, place)));
}

/// sort, argsort, topk and dyn.topk.
Wire sort(const Site& c) {
  const size_t axis = c.axis();
  const Wire length = extent(c[0], axis);
  const Wire k = c.variant < 2 ? length : c.variant == 2 ? list(length, c.integer("k")) : asList(c[1]);
  const Wire count = isAll(k > 0, 1) || k.is(length) ? k : where(k > 0, k, length);
  const Shape shape = withExtent(c.shape(0), axis, knownExtent(count));
  Wire values =
      node("TopK", {sortingKeys(c[0]), count}, shape).with("axis", axis).with("largest", !c.flag("is_ascend"));
  const Wire indices = nextOutput(values, shape, DType::Int64);
  if (isFloat(c.dtype(0))) values = node("GatherElements", {c[0], indices}, shape).withAny("axis", axis);
  if (c.result().isTuple()) return c.sketch.tuple({values, indices});
  return c.variant == 1 || c.says("ret_type", "indices") ? indices : values;
}

/// The place of a value is the number of those before it.
Wire searchSorted(const Site& c) {
  const DType dtype = c.dtype(0) == c.dtype(1) ? c.dtype(0) : DType::Float64;
  const Wire sorted = sortingKeys(cast(c.rank(0) == 1 ? c[0] : unsqueeze(c[0], c.rank(0) - 1), dtype));
  const Wire values = sortingKeys(cast(unsqueeze(c[1], c.rank(1)), dtype));
  const Wire counted = toInt64(c.flag("right") ? ~(values < sorted) : sorted < values);
  return reduce("ReduceSum", counted, numbers(c.rank(1), c.rank(1) + 1));
}

Wire unique(const Site& c) {
  const bool isPadded = c.variant == 0;
  const Shape open = {kAnyExtent};
  const Wire keys = isFloat(c.dtype(0)) ? sortingKeys(c[0]) : toInt64(c[0]);
  const Wire values =
      node("Unique", {keys}, isPadded ? open : c.result().parts()[0].shape()).with("sorted", c.flag("sorted"));
  if (c.has("axis")) values.with("axis", c.axis());
  Wires fields = {values};
  while (fields.size() < 4) fields.push_back(nextOutput(values, open, DType::Int64));
  fields[0] = c.has("axis") ? gather(c[0], c.axis(), fields[1]) : gather(flatten(c[0]), 0, fields[1]);
  if (!isPadded) return c.sketch.tuple(fields);
  const Wire length = extent(c[0], 0);
  const Wire count = extent(values, 0);
  const Wire widths = concatenate({list(count, 0), length - count}, 0);
  const auto padded = [&](Wire x, Wire fill) { return node("Pad", {x, widths, fill}, c.shape(0)); };
  fields = {padded(fields[0], {}), padded(fields[1], asScalar(length)), fields[2], count, padded(fields[3], {})};
  fields.resize(c.result().parts().size());
  return c.sketch.tuple(fields);
}

constexpr Rule kRules[] = {
    {"take", take},
    {"gather", [](const Site& c) { return c.give("GatherElements", {c[0], toInt64(c[1])}).withAny("axis", c.axis()); }},
    {"gather_nd",
     [](const Site& c) {
       return c.give("GatherND", {c[0], coordinatesLast(c[1])}).withAny("batch_dims", c.integer("batch_dims"));
     }},
    {"adv_index", advancedIndex},
    {"scatter_elements scatter_nd", scatter},
    {"onnx.scatter_mean", scatterMean},
    {"invert_permutation", invertPermutation},
    {"sparse_to_dense dyn.sparse_to_dense", sparseToDense},
    {"onnx.indices onnx.scan_index", checkedIndices},
    {"argwhere", argwhere},
    {"unravel_index", unravelIndex},
    {"sequence_mask", sequenceMask},
    {"reverse_sequence", reverseSequence},
    {"trilu",
     [](const Site& c) { return c.give("Trilu", {c[0], toInt64(asScalar(c[1]))}).with("upper", c.flag("upper")); }},
    {"matrix_set_diag", setDiagonal},
    {"sort argsort topk dyn.topk", sort},
    {"searchsorted", searchSorted},
    {"unique onnx.unique", unique},
};

}  // namespace

Rules indexingRules() { return kRules; }

}  // namespace relayscope::to_onnx
