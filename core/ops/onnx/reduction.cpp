// Reductions and running totals whose axes may be operands, and whose extremes start from an infinity.
#include <cmath>

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/reduce.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/loops/views.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

double logAddExp(double x, double y) {
  if (std::isinf(x) && x == y) return x;
  return scalar::maximum(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

template <Wide T>
T identityOf(Computation fold, DType dtype) {
  if (fold == Computation::Sum || fold == Computation::Product) return fold == Computation::Sum ? 0 : 1;
  return scalar::saturated<T>(dtype, fold == Computation::Minimum ? INFINITY : -INFINITY);
}

template <Wide T>
T step(Computation fold, T total, T value) {
  if (fold == Computation::Sum) return scalar::add(total, value);
  if (fold == Computation::Product) return scalar::multiply(total, value);
  if (fold == Computation::Minimum) return scalar::minimum(total, value);
  if constexpr (std::same_as<T, double>) {
    if (fold == Computation::LogSumExp) return logAddExp(total, value);
  }
  return scalar::maximum(total, value);
}

/// The attribute `axis`, or the second operand. None means all, unless `noop_with_empty_axes`.
std::optional<AxisSet> reducedAxes(const Call& call) {
  std::optional<std::vector<int64_t>> axes = call.integers("axis");
  if (isGiven(call, 1) && listLength(call, 1) != 0U) axes = knownList(call, 1);
  if (!axes) return std::nullopt;
  return axes->empty() ? AxisSet(call.rank(0), !call.flag("noop_with_empty_axes")) : axisSetOf(*axes, call.rank(0));
}

Type reductionRule(const Call& call) {
  const bool keep = call.flag("keepdims");
  const std::optional<AxisSet> axes = reducedAxes(call);
  if (axes && !keep && isGiven(call, 1)) {
    // At load, the rank was told from the number of axes alone.
    const size_t listed = listLength(call, 1).value_or(0);
    require(listed == 0 || reducedShape(call.shape(0), *axes, false).size() + listed == call.rank(0),
            "the axes must all be different");
  }
  if (axes) return Type::tensor(call.dtype(0), reducedShape(call.shape(0), *axes, keep));
  const std::optional<size_t> dropped = keep ? 0 : listLength(call, 1);
  if (!dropped) return {};
  require(*dropped <= call.rank(0), "cannot reduce ", *dropped, " axes of ", call.shape(0));
  return Type::tensor(call.dtype(0), Shape(call.rank(0) - *dropped, kAnyExtent));
}

Type floatReductionRule(const Call& call) {
  requireFloats(call, 0, "the data");
  return reductionRule(call);
}

Value reduce(const Call& call) {
  const Computation fold = call.op().traits.computation;
  return withWideType(call.dtype(0), [&]<class T>(T) {
    return foldAs<T>(call.allocate(), call.tensor(0), *reducedAxes(call), identityOf<T>(fold, call.dtype(0)),
                     [fold](T total, T value) { return step(fold, total, value); });
  });
}

Value mean(const Call& call) {
  const AxisSet axes = *reducedAxes(call);
  const auto count = static_cast<double>(reducedCount(call.shape(0), axes));
  return reduceAs<double>(call.allocate(), call.tensor(0), axes, 0.0, scalar::add,
                          [count](double total) { return total / count; });
}

/// (data, places, updates): each update has a place, which counts through the whole of the data.
Type scatterMeanRule(const Call& call) {
  require(call.commonDType(0, 2) != DType::Bool, "booleans have no mean");
  requireIntegers(call, 1, "the places");
  requireShape(call, 2, call.shape(1), "the updates");
  return call.type(0);
}

/// The mean of some values, which come one at a time. That of integers is rounded down, and cannot overflow.
template <Wide T>
struct Mean {
  void add(T value) {
    if constexpr (std::same_as<T, double>) {
      total += value;
      rest += value / count;
    } else {
      const T remainder = value % count;
      const T borrowed = scalar::isNegative(remainder) ? 1 : 0;
      total = scalar::add(total, value / count - borrowed);
      rest += remainder + borrowed * count;
    }
  }

  T result() const {
    if constexpr (std::same_as<T, double>) {
      return std::isfinite(total) ? total / count : rest;
    } else {
      return scalar::add(total, rest / count);
    }
  }

  T count = 1;
  /// For integers, the sums of the values' quotients by `count` and of their remainders. For floats, the sum
  /// of the values, and that of their shares, which is less exact but does not overflow.
  T total = 0;
  T rest = 0;
};

/// Each element that has updates becomes the mean of itself and all of them.
Value scatterMean(const Call& call) {
  const std::vector<int64_t> places = resolveIndices(call.tensor(1), elementCount(call.shape(0)), IndexMode::Strict);
  Tensor result = copyOf(call.tensor(0));
  withWideType(result.dtype(), [&]<class T>(T) {
    const std::vector<T> updates = elementsOf<T>(call.tensor(2));
    std::vector<Mean<T>> means(result.size());
    for (const int64_t place : places) means[static_cast<size_t>(place)].count += 1;
    for (size_t i = 0; i < places.size(); ++i) means[static_cast<size_t>(places[i])].add(updates[i]);
    for (size_t i = 0; i < means.size(); ++i) {
      if (means[i].count == 1) continue;
      means[i].add(elementAt<T>(result, i));
      const T value = means[i].result();
      writeElements<T>(result, i, {&value, 1});
    }
  });
  return result;
}

AxisSet singleAxis(const Call& call) { return axisSetOf({call.integer("axis")}, call.rank(0)); }

Type positionRule(const Call& call) {
  const Shape shape = reducedShape(call.shape(0), singleAxis(call), call.flag("keepdims"));
  require(reducedCount(call.shape(0), singleAxis(call)) != 0 || elementCount(shape) <= 0,
          "the axis of the search is empty in ", call.shape(0));
  return Type::tensor(DType::Int64, shape);
}

/// As in NumPy, a NaN is the extreme, and the result is always a position on the axis.
template <bool kLargest>
Value extremePosition(const Call& call) {
  return findExtremes(call, singleAxis(call), kLargest, true);
}

/// (data, axis)
Type runningRule(const Call& call) {
  if (const std::optional<int64_t> axis = knownInteger(call, 1, "the axis")) normalizeAxis(*axis, call.rank(0));
  return sameAsFirst(call);
}

Type floatRunningRule(const Call& call) {
  requireFloats(call, 0, "the data");
  return runningRule(call);
}

Value run(const Call& call) {
  const Tensor& data = call.tensor(0);
  const size_t axis = normalizeAxis(elementAt<int64_t>(call.tensor(1), 0), data.rank());
  const Computation fold = call.op().traits.computation;
  return withWideType(data.dtype(), [&]<class T>(T) {
    return scanAs<T>(
        data, axis, identityOf<T>(fold, data.dtype()), [fold](T total, T value) { return step(fold, total, value); },
        call.flag("exclusive"), call.flag("reverse"));
  });
}

constexpr const char* kReduce = "axis: int[] = []; keepdims: bool = false; noop_with_empty_axes: bool = false";
constexpr const char* kSearch = "axis: int; keepdims: bool = false; select_last_index: bool = false";
constexpr const char* kRun = "exclusive: bool = false; reverse: bool = false";

constexpr Declaration kOperators[] = {
    {"onnx.reduce_sum", "data shape?", traits::reduction(Computation::Sum), kReduce, reductionRule, reduce},
    {"onnx.reduce_prod", "data shape?", traits::reduction(Computation::Product), kReduce, reductionRule, reduce},
    {"onnx.reduce_max", "data shape?", traits::reduction(Computation::Maximum), kReduce, reductionRule, reduce},
    {"onnx.reduce_min", "data shape?", traits::reduction(Computation::Minimum), kReduce, reductionRule, reduce},
    {"onnx.reduce_logsumexp", "data shape?", traits::reduction(Computation::LogSumExp), kReduce, floatReductionRule,
     reduce},
    {"onnx.reduce_mean", "data shape?", traits::reduction(Computation::Mean), kReduce, reductionRule, mean},
    {"onnx.scatter_mean", "data indices data", traits::kScatter, "", scatterMeanRule, scatterMean},
    {"onnx.argmax", "data", traits::reduction(Computation::Order), kSearch, positionRule, extremePosition<true>},
    {"onnx.argmin", "data", traits::reduction(Computation::Order), kSearch, positionRule, extremePosition<false>},
    {"onnx.cumsum", "data setting", traits::scan(Computation::Sum), kRun, runningRule, run},
    {"onnx.cumprod", "data setting", traits::scan(Computation::Product), kRun, runningRule, run},
    {"onnx.logcumsumexp", "data setting", traits::scan(Computation::LogSumExp), kRun, floatRunningRule, run},
};

}  // namespace

OnnxFamily onnxReductionOperators() { return kOperators; }

}  // namespace relayscope
