// Reductions, searches for an extreme, running totals and losses.
#include <algorithm>
#include <cmath>

#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/rule.h"
#include "core/ops/loops/reduce.h"

namespace relayscope::to_onnx {
namespace {

constexpr const char* kReductions[] = {"ReduceSum", "ReduceProd", "ReduceMax",
                                       "ReduceMin", "ReduceMean", "ReduceLogSumExp"};

Ints reducedAxes(const Site& c) {
  const AxisSet reduced = axesToReduce(c);
  Ints axes = numbers(0, reduced.size());
  std::erase_if(axes, [&](int64_t axis) { return !reduced[axis]; });
  return axes;
}

Wire reduceAsAsked(const Site& c, const char* op, Wire x) { return reduce(op, x, reducedAxes(c), c.flag("keepdims")); }

/// So that a total wraps once, at its cast.
Wire widened(Wire x) { return isFloat(x.dtype()) ? x : toInt64(x); }

/// Where TVM's search for an extreme starts.
Wire farthest(Wire x, bool isLargest) {
  if (x.dtype() == DType::UInt64) return integerLike(x, isLargest ? 0 : -1);
  return scalarLike(x, isLargest ? lowestValue(x.dtype()) : highestValue(x.dtype()));
}

Wire extreme(const Site& c) {
  const bool isLargest = c.variant == 0;
  const Wire found = reduceToExtreme(isLargest, c[0], reducedAxes(c), c.flag("keepdims"));
  return isFloat(c.dtype(0)) ? apply(isLargest ? "Max" : "Min", found, farthest(found, isLargest)) : found;
}

Wire average(const Site& c, Wire terms, bool isUnbiased) {
  if (isFloat(terms.dtype()) && !isUnbiased) return reduceAsAsked(c, "ReduceMean", terms);
  Wire count = list(terms, 1);
  for (const int64_t axis : reducedAxes(c)) count = count * extent(terms, axis);
  count = asScalar(isUnbiased ? maximum(count - 1, 0) : count);
  if (isFloat(terms.dtype())) {
    const Wire wide = cast(terms, terms.dtype() == DType::Float64 ? DType::Float64 : DType::Float32);
    return reduceAsAsked(c, "ReduceSum", wide) / cast(count, wide.dtype());
  }
  return apply("Div", toInt64(cast(reduceAsAsked(c, "ReduceSum", toInt64(terms)), terms.dtype())), count);
}

Wire variance(const Site& c) {
  const Wire distance = c[0] - c[1];
  return average(c, distance * distance, c.flag("unbiased"));
}

Wire searchAxis(const Site& c, bool isLargest, Wire x, size_t axis, bool keepDims = false) {
  const Shape shape = reducedShape(x.shape(), axisSetOf(numbers(axis, axis + 1), x.rank()), keepDims);
  return node(isLargest ? "ArgMax" : "ArgMin", {x}, shape, DType::Int64)
      .with("axis", axis)
      .with("keepdims", keepDims)
      .withAny("select_last_index", c.flag("select_last_index"));
}

Wire extremePosition(const Site& c) {
  const Ints axes = reducedAxes(c);
  const bool isLargest = c.variant == 0;
  Wire x = c[0];
  auto axis = static_cast<size_t>(axes.empty() ? 0 : axes[0]);
  if (axes.size() != 1) {
    x = transpose(x, reducedAxesLast(axesToReduce(c)));
    axis = x.rank() - axes.size();
    x = regroup(x, axis, x.rank(), {volume(x, axis)});
  }
  // TVM finds no position if nothing beats the value that it starts from, and a NaN beats everything.
  const Wire best = reduceToExtreme(isLargest, x, numbers(axis, axis + 1));
  const Wire start = farthest(x, isLargest);
  const Wire beats = isLargest ? best > start : best < start;
  const Wire loses = isLargest ? best < start : best > start;
  Wire found = expandLike(asScalar(list(x, -1)), best);
  if (x.shape()[axis] != 0) {
    found = where(c.flag("select_last_index") ? loses : ~beats, -1, searchAxis(c, isLargest, x, axis));
    if (isFloat(x.dtype())) found = where(isNan(best), searchAxis(c, true, isNan(x), axis), found);
  }
  return c.flag("keepdims") ? unsqueeze(found, axes) : found;
}

Wire collapse(const Site& c) {
  const Shape& target = c.resultShape();
  if (!isStatic(target)) refuse("to an open shape");
  const size_t added = c.rank(0) - target.size();
  Ints axes = numbers(0, c.rank(0));
  std::erase_if(axes, [&](size_t axis) { return axis >= added && target[axis - added] != 1; });
  return reshape(reduce("ReduceSum", widened(c[0]), axes, true), target);
}

Wire onnxReduction(const Site& c) {
  const char* op = kReductions[c.variant];
  const bool isNoOp = c.flag("noop_with_empty_axes");
  const Wire x = c.variant == 4 && !isFloat(c.dtype(0)) ? cast(c[0], DType::Float64) : c[0];
  if (c[1] && c.known(1) == nullptr && elementCount(c.shape(1)) != 0) {
    return c.give(op, {x, asList(c[1])}).with("keepdims", c.flag("keepdims")).withAny("noop_with_empty_axes", isNoOp);
  }
  Ints axes = c[1] && elementCount(c.shape(1)) != 0 ? knownIntegers(c[1]) : c.integers("axis");
  for (int64_t& axis : axes) axis = static_cast<int64_t>(normalizeAxis(axis, x.rank()));
  return reduce(op, x, axes.empty() && !isNoOp ? numbers(0, x.rank()) : axes, c.flag("keepdims"));
}

/// A scan that ONNX has no operator for, in rounds that each double the reach of every total.
Wire scanByDoubling(Wire x, size_t axis, bool multiplies, bool exclusive, bool reverse) {
  const int64_t length = x.shape()[axis];
  if (length == kAnyExtent) refuse("along an open axis");
  const Wire neutral = scalarLike(x, multiplies ? 1 : -HUGE_VAL);
  const auto earlier = [&](int64_t distance) {
    return reverse ? padAxis(slice(x, axis, distance, length), axis, 0, distance, neutral)
                   : padAxis(slice(x, axis, 0, length - distance), axis, distance, 0, neutral);
  };
  if (exclusive) x = earlier(1);
  for (int64_t reach = 1; reach < length; reach *= 2)
    x = multiplies ? x * earlier(reach) : logAddExp(x, earlier(reach));
  return x;
}

/// cumsum and cumprod, the same of ONNX, and logcumsumexp.
Wire scan(const Site& c) {
  const bool isRelays = c.variant < 2;
  const Wire x = cast(isRelays && !c.has("axis") ? flatten(c[0]) : c[0], c.resultDType());
  const Wire axis = asScalar(isRelays ? list(x, c.has("axis") ? c.axis() : 0) : toInt64(c[1]));
  const bool exclusive = c.has("exclusive") && c.flag("exclusive");
  const bool reverse = !isRelays && c.flag("reverse");
  if (c.variant != 0 && c.variant != 2) {
    const Wire wide = isFloat(x.dtype()) && c.variant != 4 ? cast(x, DType::Float64) : widened(x);
    return scanByDoubling(wide, normalizeAxis(knownIntegers(axis)[0], x.rank()), c.variant != 4, exclusive, reverse);
  }
  if (x.dtype() == DType::Bool) refuse("in booleans");
  return c.give("CumSum", {x, axis}).withAny("exclusive", exclusive).withAny("reverse", reverse);
}

Wire sumOfAll(Wire x) { return reduce("ReduceSum", x, numbers(0, x.rank())); }

Wire likelihoodLoss(const Site& c) {
  const size_t axis = c.rank(0) == 1 ? 0 : 1;
  const Wire given = toInt64(c[1]);
  const Wire isIgnored = equal(given, integerLike(given, c.integer("ignore_index")));
  const Wire targets = where(isIgnored, 0, given);
  const Wire places = unsqueeze(targets, axis);
  const Wire picked =
      squeeze(node("GatherElements", {c[0], places}, places.shape()).withAny("axis", axis), numbers(axis, axis + 1));
  const Wire weights = where(isIgnored, 0, gather(c[2], 0, targets));
  const Wire losses = where(isIgnored, 0, -picked * weights);
  if (c.says("reduction", "none")) return losses;
  return c.says("reduction", "sum") ? sumOfAll(losses) : sumOfAll(losses) / sumOfAll(weights);
}

Wire crossEntropy(const Site& c) {
  const Wire terms = (c.variant == 0 ? apply("Log", c[0]) : c[0]) * cast(c[1], c.dtype(0));
  return -sumOfAll(terms) / cast(asScalar(extent(terms, 0)), terms.dtype());
}

constexpr Rule kRules[] = {
    {"sum prod", [](const Site& c) { return reduceAsAsked(c, kReductions[c.variant], widened(c[0])); }},
    {"max min", extreme},
    {"mean", [](const Site& c) { return average(c, c[0], false); }},
    {"variance", variance},
    {"any all",
     [](const Site& c) { return reduceAsAsked(c, kReductions[2 + c.variant], cast(toBool(c[0]), DType::Int32)) > 0; }},
    {"argmax argmin", extremePosition},
    {"onnx.argmax onnx.argmin",
     [](const Site& c) { return searchAxis(c, c.variant == 0, c[0], c.axis(), c.flag("keepdims")); }},
    {"collapse_sum_like collapse_sum_to", collapse},
    {"onnx.reduce_sum onnx.reduce_prod onnx.reduce_max onnx.reduce_min onnx.reduce_mean onnx.reduce_logsumexp",
     onnxReduction},
    {"cumsum cumprod onnx.cumsum onnx.cumprod onnx.logcumsumexp", scan},
    {"nn.nll_loss", likelihoodLoss},
    {"nn.cross_entropy nn.cross_entropy_with_logits", crossEntropy},
};

}  // namespace

Rules reductionRules() { return kRules; }

}  // namespace relayscope::to_onnx
