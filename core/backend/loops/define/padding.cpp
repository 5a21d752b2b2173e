// Padding around a tensor and between its elements, and the moves between space and the batch, which pad or crop.
#include <algorithm>
#include <numeric>

#include "core/backend/loops/define/definition.h"
#include "core/ops/onnx/families.h"

namespace relayscope::loops {
namespace {

/// What is added to each axis. A negative amount crops.
struct Margins {
  Shape before;
  Shape after;
};

/// From pairs laid end to end, for the axes from `first` on.
Margins marginsOf(const Shape& pairs, size_t rank, size_t first = 0) {
  Margins margins{Shape(rank), Shape(rank)};
  for (size_t i = 0; i < pairs.size(); ++i) (i % 2 == 0 ? margins.before : margins.after)[first + i / 2] = pairs[i];
  return margins;
}

Shape pairsIn(const Call& call, std::string_view attribute) {
  Shape pairs;
  for (const Shape& pair : call.integerRows(attribute)) pairs = joinShapes(pairs, pair);
  return pairs;
}

/// Nothing while an operand that tells them is not known.
std::optional<Margins> padMargins(const Definition& d) {
  const Call& call = d.call;
  const size_t rank = call.rank(0);
  if (d.is(Dialect::Relay)) return marginsOf(pairsIn(call, "pad_width"), rank);
  if (call.known(1) == nullptr || (isGiven(call, 3) && call.known(3) == nullptr)) return std::nullopt;
  const Shape amounts = elementsOf<int64_t>(*call.known(1));
  if (d.is(Dialect::Dynamic)) return marginsOf(amounts, rank);
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (isGiven(call, 3)) axes = elementsOf<int64_t>(*call.known(3));
  Margins margins = marginsOf({}, rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    margins.before[normalizeAxis(axes[i], rank)] = amounts[i];
    margins.after[normalizeAxis(axes[i], rank)] = amounts[axes.size() + i];
  }
  return margins;
}

/// The place on an axis of `extent` that stands in for `position`.
Scalar standIn(Scalar position, int64_t extent, const std::string& mode) {
  ScalarPool& pool = *position->pool;
  if (position->low >= 0 && position->high < extent) return position;
  if (mode == "edge" || extent <= 1) {
    return binary(Op::Minimum, binary(Op::Maximum, position, pool.index(0)), pool.index(extent - 1));
  }
  if (mode == "wrap") return floorRemainder(position, extent);
  const bool repeatsEdge = mode == "SYMMETRIC";
  const int64_t period = repeatsEdge ? 2 * extent : 2 * extent - 2;
  const Scalar phase = floorRemainder(position, period);
  return binary(Op::Minimum, phase, phase * -1 + (repeatsEdge ? period - 1 : period));
}

Arrays pad(const Definition& d) {
  const std::optional<Margins> margins = padMargins(d);
  if (!margins) return {};
  const auto& [before, after] = *margins;
  const Array& data = d.input(0);
  const std::string& mode = d.call.text(d.call.op().findSpec("pad_mode") != nullptr ? "pad_mode" : "mode");
  if (mode == "constant") {
    const Scalar value = loadFirst(d.input(*d.call.op().operands.find(OperandRole::Fill)));
    return {&padded(d, "T_pad", data, before, after, cast(value, data.dtype))};
  }
  const Indices at = d.axes(d.shape());
  Indices source;
  for (size_t axis = 0; axis < at.size(); ++axis) {
    // ONNX crops first, so that what is cropped never comes back.
    const int64_t cropped = std::max<int64_t>(-before[axis], 0);
    const int64_t left = data.shape[axis] - cropped + std::min<int64_t>(after[axis], 0);
    const Scalar position = at[axis] + -before[axis];
    source.push_back(d.is(Dialect::Onnx) && left > 0 ? standIn(position + -cropped, left, mode) + cropped
                                                     : standIn(position, data.shape[axis], mode));
  }
  return {&d.compute(d.stageName(), at, load(data, source))};
}

Scalar attributeAsElement(const Definition& d, std::string_view name) {
  return cast(d.pool.number(DType::Float64, d.call.real(name)), d.dtype());
}

Arrays dilate(const Definition& d) {
  const Indices at = d.axes(d.shape());
  const Shape steps = d.call.extents("strides", at.size(), 1);
  Indices source;
  Scalar isElement = d.pool.truth(true);
  for (size_t axis = 0; axis < at.size(); ++axis) {
    isElement = andWithin(isElement, floorRemainder(at[axis], steps[axis]), 0, 1);
    source.push_back(floorDivide(at[axis], steps[axis]));
  }
  return {&d.compute("T_dilate", at,
                     ifThenElse(isElement, load(d.input(0), source), attributeAsElement(d, "dilation_value")))};
}

Arrays spaceToBatch(const Definition& d) {
  const Shape blocks = d.call.integers("block_shape");
  const Margins margins = marginsOf(pairsIn(d.call, "paddings"), d.call.rank(0), 1);
  const Array& spatial =
      padded(d, "T_pad", d.input(0), margins.before, margins.after, attributeAsElement(d, "pad_value"));
  const Indices at = d.axes(d.shape());
  const Indices within = unflatten(at[0], joinShapes(blocks, {spatial.shape[0]}));
  Indices source = at;
  source[0] = within.back();
  for (size_t i = 0; i < blocks.size(); ++i) source[1 + i] = at[1 + i] * blocks[i] + within[i];
  return {&d.compute(d.stageName(), at, load(spatial, source))};
}

Arrays batchToSpace(const Definition& d) {
  const Shape blocks = d.call.integers("block_shape");
  const Margins crops = marginsOf(pairsIn(d.call, "crops"), d.call.rank(0), 1);
  const Indices at = d.axes(d.shape());
  Indices source = at;
  Indices within;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Scalar position = at[1 + i] + crops.before[1 + i];
    source[1 + i] = floorDivide(position, blocks[i]);
    within.push_back(floorRemainder(position, blocks[i]));
  }
  source[0] = flatten(d.pool, joined(within, {at[0]}), joinShapes(blocks, {d.shape()[0]}));
  return {&d.compute(d.stageName(), at, load(d.input(0), source))};
}

constexpr Row kRows[] = {
    {"nn.pad dyn.nn.pad nn.mirror_pad onnx.pad", pad},
    {"nn.dilate", dilate},
    {"nn.space_to_batch_nd", spaceToBatch},
    {"nn.batch_to_space_nd", batchToSpace},
};

}  // namespace

std::span<const Row> paddingRows() { return kRows; }

}  // namespace relayscope::loops
