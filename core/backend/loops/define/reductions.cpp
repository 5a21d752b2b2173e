// Reductions over sets of axes.
#include <cmath>

#include "core/backend/loops/define/lanes.h"
#include "core/ops/onnx/families.h"

namespace relayscope::loops {
namespace {

/// Nothing if an operand that lists them is not known.
std::optional<AxisSet> reducedAxes(const Definition& d) {
  const Call& call = d.call;
  if (!d.is(Dialect::Onnx)) return axesToReduce(call);
  if (d.is(Computation::Order)) return axisSetOf({call.integer("axis")}, call.rank(0));
  const bool inOperand = isGiven(call, 1) && elementCount(call.shape(1)) > 0;
  const std::optional<Shape> listed = inOperand ? knownList(call, 1) : call.integers("axis");
  if (!listed) return std::nullopt;
  const bool reducesAll = listed->empty() && !call.flag("noop_with_empty_axes");
  return reducesAll ? AxisSet(call.rank(0), true) : axisSetOf(*listed, call.rank(0));
}

/// The sum, divided by `count`. That of integers wraps first, as in TVM.
Arrays average(const Definition& d, const Lanes& lanes, Scalar term, double count) {
  const bool real = isFloat(d.dtype()) || d.is(Dialect::Onnx);
  if (!real && (count == 0 || d.dtype() == DType::Bool)) return {};
  // In float64, the mean of equal values is that value.
  const DType sums = real ? DType::Float64 : d.dtype();
  const Array& sum = d.reduce(d.input(0).name + "_red", lanes.kept, lanes.reduced, Op::Add, cast(term, sums));
  const Scalar total = cast(load(sum, lanes.kept), real || bytesPerElement(sums) == 8 ? sums : DType::Int64);
  return {&d.compute("T_divide", lanes.kept, cast(total / like(total, count), d.dtype()))};
}

/// First the extreme, then the first or last place that holds it. A NaN is the extreme. As in TVM, Relay's search
/// for the first gives -1 if nothing beats the dtype's farthest finite value.
Arrays position(const Definition& d, const Lanes& lanes, Scalar x) {
  const bool largest = d.name() == "argmax" || d.name() == "onnx.argmax";
  const bool last = d.call.flag("select_last_index");
  const double farthest = largest ? lowestValue(x->dtype) : highestValue(x->dtype);
  const Scalar start = like(x, d.is(Dialect::Onnx) ? (largest ? -INFINITY : INFINITY) : farthest);
  const Array& extreme =
      d.reduce("T_extreme", lanes.kept, lanes.reduced, largest ? Op::Maximum : Op::Minimum, x, start);
  Scalar found = binary(Op::Equal, x, load(extreme, lanes.kept));
  if (!last && !d.is(Dialect::Onnx)) found = binary(Op::And, found, binary(Op::NotEqual, x, start));
  if (isFloat(x->dtype)) found = binary(Op::Or, found, binary(Op::NotEqual, x, x));
  const Scalar none = d.pool.number(d.dtype(), last ? -1 : lanes.length());
  const Scalar place = cast(flatten(d.pool, lanes.reduced, extentsOf(lanes.reduced)), d.dtype());
  const Array& places = d.reduce(d.input(0).name + "_red", lanes.kept, lanes.reduced, last ? Op::Maximum : Op::Minimum,
                                 ifThenElse(found, place, none), none);
  if (last || d.is(Dialect::Onnx)) return {&places};
  const Scalar first = load(places, lanes.kept);
  return {&d.compute(d.stageName(), lanes.kept, ifThenElse(binary(Op::Equal, first, none), like(none, -1), first))};
}

Arrays fold(const Definition& d, const Lanes& lanes, Op reducer, Scalar term, Scalar initial = {}) {
  return {
      &d.converted(d.reduce(d.input(0).name + "_red", lanes.kept, lanes.reduced, reducer, term, initial), d.dtype())};
}

/// Relay adds halves as halves.
Scalar widened(const Definition& d, const Lanes& lanes, Scalar x) {
  return workingType(x->dtype) != x->dtype && !d.is(Dialect::Onnx) ? x : cast(x, sumType(x->dtype, lanes.reduced));
}

Arrays reduction(const Definition& d) {
  const std::optional<AxisSet> along = reducedAxes(d);
  if (!along) return {};
  const std::string& name = d.name();
  const Lanes lanes(d, d.input(0).shape, *along, d.call.flag("keepdims"));
  const Scalar x = load(d.input(0), lanes.element);
  if (d.is(Computation::Order)) return position(d, lanes, x);
  if (d.is(Computation::Mean)) return average(d, lanes, x, lanes.length());
  if (d.is(Computation::Variance)) {
    const DType dtype = workingType(x->dtype);
    const Scalar distance = cast(x, dtype) - cast(loadBroadcast(d.input(1), lanes.element), dtype);
    const double count = lanes.length();
    return average(d, lanes, distance * distance, d.call.flag("unbiased") && count > 0 ? count - 1 : count);
  }
  if (name == "all" || name == "any") return fold(d, lanes, name == "all" ? Op::And : Op::Or, cast(x, DType::Bool));
  if (d.is(Computation::Sum)) return fold(d, lanes, Op::Add, widened(d, lanes, x));
  if (d.is(Computation::Product)) return fold(d, lanes, Op::Multiply, widened(d, lanes, x));
  const bool largest = d.is(Computation::Maximum);
  const Scalar initial = d.is(Dialect::Onnx) ? like(x, largest ? -INFINITY : INFINITY) : Scalar{};
  return fold(d, lanes, largest ? Op::Maximum : Op::Minimum, x, initial);
}

Arrays collapse(const Definition& d) {
  const Shape& shape = d.input(0).shape;
  const size_t added = shape.size() - d.shape().size();
  AxisSet along(shape.size(), true);
  for (size_t axis = added; axis < shape.size(); ++axis) along[axis] = d.shape()[axis - added] == 1;
  Lanes lanes(d, shape, along, true);
  lanes.kept.erase(lanes.kept.begin(), lanes.kept.begin() + static_cast<ptrdiff_t>(added));
  return fold(d, lanes, Op::Add, widened(d, lanes, load(d.input(0), lanes.element)));
}

constexpr Row kRows[] = {
    {"sum prod mean max min all any argmax argmin variance onnx.reduce_sum onnx.reduce_prod onnx.reduce_mean "
     "onnx.reduce_max onnx.reduce_min onnx.argmax onnx.argmin",
     reduction},
    {"collapse_sum_like collapse_sum_to", collapse},
};

}  // namespace

Lanes::Lanes(const Definition& definition, const Shape& shape, AxisSet reducedAxes, bool keepDims)
    : along(std::move(reducedAxes)), kept(definition.axes(reducedShape(shape, along, keepDims))) {
  for (size_t axis = 0, next = 0; axis < shape.size(); ++axis) {
    if (along[axis]) reduced.push_back(definition.pool.variable(concat("k", axis), shape[axis]));
    element.push_back(along[axis] ? reduced.back() : kept[next]);
    if (keepDims || !along[axis]) ++next;
  }
}

Indices Lanes::laneOf(const Indices& indices) const {
  Indices lane;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    if (!along[axis]) lane.push_back(indices[axis]);
  }
  return lane;
}

std::span<const Row> reductionRows() { return kRows; }

}  // namespace relayscope::loops
