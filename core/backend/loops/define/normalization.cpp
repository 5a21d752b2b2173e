// Softmax and the normalisations.
#include "core/backend/loops/define/lanes.h"

namespace relayscope::loops {
namespace {

size_t axisOf(const Definition& d) { return d.call.axis("axis", d.call.rank(0)); }
AxisSet singleAxis(const Definition& d) { return axisSetOf({d.call.integer("axis")}, d.call.rank(0)); }

Scalar loadWide(const Array& array, const Indices& indices) {
  return cast(load(array, indices), workingType(array.dtype));
}

/// Adds a stage that sums `term` along the lanes, and reads it at `lane`.
Scalar sumAt(const Definition& d, const char* name, const Lanes& lanes, Scalar term, const Indices& lane) {
  const Array& sum =
      d.reduce(name, lanes.kept, lanes.reduced, Op::Add, cast(term, sumType(term->dtype, lanes.reduced)));
  return cast(load(sum, lane), term->dtype);
}

const Array& result(const Definition& d, const std::string& name, const Indices& at, Scalar value) {
  return d.compute(name, at, cast(value, d.input(0).dtype));
}

Arrays softmax(const Definition& d) {
  const Array& data = d.input(0);
  const Lanes lanes(d, data.shape, singleAxis(d));
  const Indices at = d.axes(data.shape);
  const Indices lane = lanes.laneOf(at);
  const Array& maximum =
      d.reduce("T_softmax_maxelem", lanes.kept, lanes.reduced, Op::Maximum, load(data, lanes.element));
  const Scalar shifted = loadWide(data, at) - loadWide(maximum, lane);
  const Array& powers = d.compute("T_softmax_exp", at, intrinsic("exp", shifted));
  const Scalar sum = sumAt(d, "T_softmax_expsum", lanes, load(powers, lanes.element), lane);
  if (d.name() == "nn.log_softmax") return {&result(d, "T_log_softmax", at, shifted - intrinsic("log", sum))};
  return {&result(d, "T_softmax_norm", at, load(powers, at) / sum)};
}

/// Operands 1 and 2 are gamma and beta.
const Array& scaleAndCenter(const Definition& d, const Indices& at, Scalar mean, Scalar variance) {
  const Indices channel{at[axisOf(d)]};
  const Scalar deviation = intrinsic("sqrt", variance + like(variance, d.call.real("epsilon")));
  Scalar value = (loadWide(d.input(0), at) - mean) / deviation;
  if (d.call.flag("scale")) value = value * loadWide(d.input(1), channel);
  if (d.call.flag("center")) value = value + loadWide(d.input(2), channel);
  return result(d, d.stageName(), at, value);
}

Arrays batchNorm(const Definition& d) {
  const Indices at = d.axes(d.input(0).shape);
  const Indices channel{at[axisOf(d)]};
  return {&scaleAndCenter(d, at, loadWide(d.input(3), channel), loadWide(d.input(4), channel)), &d.input(3),
          &d.input(4)};
}

/// `x` is an element of the lanes, and `lane` the one that holds the element `at`.
Arrays standardize(const Definition& d, const Lanes& lanes, Scalar x, const Indices& at, const Indices& lane) {
  const Scalar count = like(x, lanes.length());
  const Scalar wide = cast(x, DType::Float64);  // So that the mean of equal values is that value.
  const Scalar sum = sumAt(d, "T_sum", lanes, wide, lanes.kept);
  const Array& mean = d.compute("T_mean", lanes.kept, cast(sum / like(sum, lanes.length()), x->dtype));
  const Scalar distance = x - load(mean, lanes.kept);
  return {&scaleAndCenter(d, at, load(mean, lane), sumAt(d, "T_squares", lanes, distance * distance, lane) / count)};
}

Arrays layerOrInstanceNorm(const Definition& d) {
  AxisSet along = singleAxis(d);
  if (d.name() == "nn.instance_norm") {
    along.flip();
    along[0] = false;
  }
  const Lanes lanes(d, d.shape(), along);
  const Indices at = d.axes(d.shape());
  return standardize(d, lanes, loadWide(d.input(0), lanes.element), at, lanes.laneOf(at));
}

/// The channels are seen as two axes: the groups, and the channels of one.
Arrays groupNorm(const Definition& d) {
  const size_t axis = axisOf(d);
  const auto next = static_cast<ptrdiff_t>(axis + 1);
  Shape shape = d.shape();
  const int64_t groups = d.call.integer("num_groups");
  const int64_t width = shape[axis] /= groups;
  shape.insert(shape.begin() + next - 1, groups);
  AxisSet along(shape.size(), true);
  std::fill_n(along.begin(), next, false);
  const Lanes lanes(d, shape, along);
  Indices element = lanes.element;
  element[axis] = element[axis] * width + element[axis + 1];
  element.erase(element.begin() + next);
  const Indices at = d.axes(d.shape());
  Indices lane(at.begin(), at.begin() + next);
  lane[axis] = floorDivide(at[axis], width);
  return standardize(d, lanes, loadWide(d.input(0), element), at, lane);
}

Arrays localResponse(const Definition& d) {
  const Array& data = d.input(0);
  const size_t axis = axisOf(d);
  const int64_t size = d.call.integer("size");
  const int64_t radius = std::min(size / 2, data.shape[axis]);
  const Indices at = d.axes(data.shape);
  const Scalar tap = d.pool.variable("rxs", 2 * radius + 1);
  Indices neighbour = at;
  neighbour[axis] = at[axis] + tap + -radius;
  const Scalar x = loadWide(data, neighbour);
  const Scalar inside = andWithin(d.pool.truth(true), neighbour[axis], 0, data.shape[axis]);
  const Array& squares = d.reduce("T_squares", at, {tap}, Op::Add, ifThenElse(inside, x * x, like(x, 0)));
  const Scalar base =
      like(x, d.call.real("bias")) + like(x, d.call.real("alpha") / static_cast<double>(size)) * load(squares, at);
  return {&result(d, "T_lrn", at, loadWide(data, at) / binary(Op::Power, base, like(x, d.call.real("beta"))))};
}

Arrays l2Normalize(const Definition& d) {
  const Array& data = d.input(0);
  const size_t rank = data.shape.size();
  const Lanes lanes(d, data.shape, d.call.has("axis") ? axisSetOf(d.call.integers("axis"), rank) : AxisSet(rank, true));
  const Indices at = d.axes(data.shape);
  const Scalar x = loadWide(data, lanes.element);
  const Scalar squares = sumAt(d, "T_squares", lanes, x * x, lanes.laneOf(at));
  const Scalar norm = intrinsic("sqrt", binary(Op::Maximum, squares, like(x, d.call.real("eps"))));
  return {&result(d, d.stageName(), at, loadWide(data, at) / norm)};
}

constexpr Row kRows[] = {
    {"nn.softmax nn.fast_softmax nn.log_softmax", softmax},
    {"nn.batch_norm", batchNorm},
    {"nn.layer_norm nn.instance_norm", layerOrInstanceNorm},
    {"nn.group_norm", groupNorm},
    {"nn.lrn", localResponse},
    {"nn.l2_normalize", l2Normalize},
};

}  // namespace

std::span<const Row> normalizationRows() { return kRows; }

}  // namespace relayscope::loops
