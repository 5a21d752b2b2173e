// Reductions and running totals whose axes may be operands, and whose extremes start from an infinity.
#include <cmath>
#include <utility>

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/reduce.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/loops/views.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

enum class Fold : uint8_t { Sum, Product, Maximum, Minimum, LogSumExp };

double logAddExp(double x, double y) {
  if (std::isinf(x) && x == y) return x;
  return scalar::maximum(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

template <Wide T>
T identityOf(Fold fold, DType dtype) {
  if (fold == Fold::Sum || fold == Fold::Product) return fold == Fold::Sum ? 0 : 1;
  return scalar::saturated<T>(dtype, fold == Fold::Minimum ? INFINITY : -INFINITY);
}

template <Wide T>
T step(Fold fold, T total, T value) {
  if (fold == Fold::Sum) return scalar::add(total, value);
  if (fold == Fold::Product) return scalar::multiply(total, value);
  if (fold == Fold::Minimum) return scalar::minimum(total, value);
  if constexpr (std::same_as<T, double>) {
    if (fold == Fold::LogSumExp) return logAddExp(total, value);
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

Value reduceBy(const Call& call, Fold fold) {
  return withWideType(call.dtype(0), [&]<class T>(T) {
    return foldAs<T>(call.allocate(), call.tensor(0), *reducedAxes(call), identityOf<T>(fold, call.dtype(0)),
                     [fold](T total, T value) { return step(fold, total, value); });
  });
}

template <Fold kFold>
Value reduce(const Call& call) {
  return reduceBy(call, kFold);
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
Value findExtreme(const Call& call, bool largest) {
  const bool last = call.flag("select_last_index");
  return withWideType(call.dtype(0), [&]<class T>(T) {
    struct Search {
      T best{};
      int64_t position = 0;
      int64_t seen = 0;
    };
    const auto look = [=](Search search, T x) {
      const bool ties = x == search.best || (scalar::isNan(x) && scalar::isNan(search.best));
      const bool beats = scalar::isNan(x) || (largest ? x > search.best : x < search.best);
      const bool taken = search.seen == 0 || (ties ? last : beats);
      return Search{taken ? x : search.best, taken ? search.seen : search.position, search.seen + 1};
    };
    return reduceAs<T>(call.allocate(), call.tensor(0), singleAxis(call), Search{}, look,
                       [](Search search) { return search.position; });
  });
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

Value runBy(const Call& call, Fold fold) {
  const Tensor& data = call.tensor(0);
  if (data.size() == 0) return data;
  const size_t axis = normalizeAxis(elementAt<int64_t>(call.tensor(1), 0), data.rank());
  const Tensor lanes = copyOf(data.transposed(orderMovingAxis(data.rank(), axis, data.rank() - 1)));
  const bool exclusive = call.flag("exclusive");
  const bool reverse = call.flag("reverse");
  withWideType(data.dtype(), [&]<class T>(T) {
    std::vector<T> lane(static_cast<size_t>(data.shape()[axis]));
    for (size_t first = 0; first < lanes.size(); first += lane.size()) {
      readElements<T>(lanes, first, lane);
      T total = identityOf<T>(fold, data.dtype());
      for (size_t i = 0; i < lane.size(); ++i) {
        T& value = lane[reverse ? lane.size() - 1 - i : i];
        const T before = std::exchange(total, step(fold, total, value));
        value = exclusive ? before : total;
      }
      writeElements<T>(lanes, first, lane);
    }
  });
  return lanes.transposed(orderMovingAxis(data.rank(), data.rank() - 1, axis)).rowMajor();
}

template <Fold kFold>
Value run(const Call& call) {
  return runBy(call, kFold);
}

constexpr const char* kReduce = "axis: int[] = []; keepdims: bool = false; noop_with_empty_axes: bool = false";
constexpr const char* kSearch = "axis: int; keepdims: bool = false; select_last_index: bool = false";
constexpr const char* kRun = "exclusive: bool = false; reverse: bool = false";

constexpr Declaration kOperators[] = {
    {"onnx.reduce_sum", "data shape?", traits::reduction(Computation::Sum), Fusion::Reduction, kReduce, reductionRule,
     reduce<Fold::Sum>},
    {"onnx.reduce_prod", "data shape?", traits::reduction(Computation::Product), Fusion::Reduction, kReduce,
     reductionRule, reduce<Fold::Product>},
    {"onnx.reduce_max", "data shape?", traits::reduction(Computation::Maximum), Fusion::Reduction, kReduce,
     reductionRule, reduce<Fold::Maximum>},
    {"onnx.reduce_min", "data shape?", traits::reduction(Computation::Minimum), Fusion::Reduction, kReduce,
     reductionRule, reduce<Fold::Minimum>},
    {"onnx.reduce_logsumexp", "data shape?", traits::reduction(Computation::LogSumExp), Fusion::Reduction, kReduce,
     floatReductionRule, reduce<Fold::LogSumExp>},
    {"onnx.reduce_mean", "data shape?", traits::reduction(Computation::Mean), Fusion::Reduction, kReduce, reductionRule,
     mean},
    {"onnx.scatter_mean", "data indices data", traits::kScatter, Fusion::Opaque, "", scatterMeanRule, scatterMean},
    {"onnx.argmax", "data", traits::reduction(Computation::Order), Fusion::Reduction, kSearch, positionRule,
     [](const Call& call) { return findExtreme(call, true); }},
    {"onnx.argmin", "data", traits::reduction(Computation::Order), Fusion::Reduction, kSearch, positionRule,
     [](const Call& call) { return findExtreme(call, false); }},
    {"onnx.cumsum", "data setting", traits::scan(Computation::Sum), Fusion::Opaque, kRun, runningRule, run<Fold::Sum>},
    {"onnx.cumprod", "data setting", traits::scan(Computation::Product), Fusion::Opaque, kRun, runningRule,
     run<Fold::Product>},
    {"onnx.logcumsumexp", "data setting", traits::scan(Computation::LogSumExp), Fusion::Opaque, kRun, floatRunningRule,
     run<Fold::LogSumExp>},
};

}  // namespace

OnnxFamily onnxReductionOperators() { return kOperators; }

}  // namespace relayscope
