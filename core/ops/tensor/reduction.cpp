// Reductions over sets of axes.
#include "core/ops/loops/reduce.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

constexpr const char* kAttributes = "axis: int[] = None; keepdims: bool = false; exclude: bool = false";
constexpr const char* kArgAttributes =
    "axis: int[] = None; keepdims: bool = false; select_last_index: bool = false; exclude: bool = false";

Shape resultShape(const Call& call) { return reducedShape(call.shape(0), axesToReduce(call), call.flag("keepdims")); }
Type reductionRule(const Call& call) { return Type::tensor(call.dtype(0), resultShape(call)); }
Type positionRule(const Call& call) { return Type::tensor(DType::Int32, resultShape(call)); }

/// Sums and products in the input's dtype, as TVM does, but for float32, where double is nearer the true result.
template <class Step>
Tensor accumulate(const Tensor& result, const Tensor& input, const AxisSet& reduced, int initial, Step step) {
  const DType dtype = input.dtype();
  const bool narrowsEachStep = dtype == DType::Float16 || dtype == DType::BFloat16;
  return withWideType(dtype, [&]<class T>(T) {
    if (!narrowsEachStep) return foldAs<T>(result, input, reduced, initial, step);
    return foldAs<T>(result, input, reduced, initial, [&](T x, T y) { return scalar::narrowed(dtype, step(x, y)); });
  });
}

Value sum(const Call& call) { return accumulate(call.allocate(), call.tensor(0), axesToReduce(call), 0, scalar::add); }

Value product(const Call& call) {
  return accumulate(call.allocate(), call.tensor(0), axesToReduce(call), 1, scalar::multiply);
}

/// The sum divided by `count`. The sum of integers wraps first.
Tensor average(const Call& call, const Tensor& terms, int64_t count) {
  const DType dtype = call.dtype(0);
  return withWideType(dtype, [&]<class T>(T) {
    return reduceAs<T>(call.allocate(), terms, axesToReduce(call), T{0}, scalar::add, [&](T total) {
      if constexpr (std::integral<T>) {
        if (count == 0)
          fail(ErrorCode::Evaluation, "integer division by zero: ", terms.shape(), " has too few elements");
        total = scalar::narrowed(dtype, total);
      }
      return scalar::divide(total, static_cast<T>(count));
    });
  });
}

Value mean(const Call& call) { return average(call, call.tensor(0), reducedCount(call.shape(0), axesToReduce(call))); }

Type varianceRule(const Call& call) {
  call.commonDType(0, 1);
  requireBroadcastsTo(call.shape(1, call.rank(0)), call.shape(0));
  return reductionRule(call);
}

Value variance(const Call& call) {
  const auto squaredDistance = [](auto x, auto centre) {
    return scalar::multiply(scalar::subtract(x, centre), scalar::subtract(x, centre));
  };
  const Tensor squares = combineElements(Tensor::uninitialized(call.dtype(0), call.shape(0)), call.tensor(0),
                                         call.tensor(1), squaredDistance);
  const int64_t count = reducedCount(call.shape(0), axesToReduce(call));
  return average(call, squares, call.flag("unbiased") && count > 0 ? count - 1 : count);
}

template <bool kLargest>
Value extreme(const Call& call) {
  return withWideType(call.dtype(0), [&]<class T>(T) {
    return foldAs<T>(call.allocate(), call.tensor(0), axesToReduce(call), farthestFrom<T>(kLargest, call.dtype(0)),
                     [](T best, T x) { return kLargest ? scalar::maximum(best, x) : scalar::minimum(best, x); });
  });
}

template <bool kLargest>
Value extremePosition(const Call& call) {
  return findExtremes(call, axesToReduce(call), kLargest, false);
}

template <bool kAll>
Value quantify(const Call& call) {
  const auto step = [](bool holds, double x) { return kAll ? holds && x != 0 : holds || x != 0; };
  return reduceAs<double>(call.allocate(), call.tensor(0), axesToReduce(call), kAll, step,
                          [](bool holds) { return holds; });
}

Type collapsedType(const Call& call, const Shape& target) {
  requireBroadcastsTo(target, call.shape(0));
  return Type::tensor(call.dtype(0), target);
}

Type collapseLikeRule(const Call& call) { return collapsedType(call, call.shape(1)); }

Type collapseToRule(const Call& call) {
  const std::optional<Shape> target = call.has("shape") ? shapeAttribute(call, "shape") : shapeOperand(call, 1);
  return target ? collapsedType(call, *target) : Type();
}

/// Sums over the axes that a broadcast of the result would have made.
Value collapse(const Call& call) {
  const Shape& target = call.result().shape();
  const size_t added = call.rank(0) - target.size();
  AxisSet reduced(call.rank(0), true);
  for (size_t axis = 0; axis < target.size(); ++axis) reduced[added + axis] = target[axis] == 1;
  return accumulate(call.allocate(), call.tensor(0), reduced, 0, scalar::add);
}

}  // namespace

void addReductionOperators(Registry& registry) {
  const std::string varianceAttributes = concat(kAttributes, "; unbiased: bool = false");
  const Declaration rows[] = {
      {"sum", "data", traits::reduction(Computation::Sum), kAttributes, reductionRule, sum},
      {"prod", "data", traits::reduction(Computation::Product), kAttributes, reductionRule, product},
      {"mean", "data", traits::reduction(Computation::Mean), kAttributes, reductionRule, mean},
      {"max", "data", traits::reduction(Computation::Maximum), kAttributes, reductionRule, extreme<true>},
      {"min", "data", traits::reduction(Computation::Minimum), kAttributes, reductionRule, extreme<false>},
      {"all", "data", traits::reduction(Computation::Other), kAttributes, reductionRule, quantify<true>},
      {"any", "data", traits::reduction(Computation::Other), kAttributes, reductionRule, quantify<false>},
      {"argmax", "data", traits::reduction(Computation::Order), kArgAttributes, positionRule, extremePosition<true>},
      {"argmin", "data", traits::reduction(Computation::Order), kArgAttributes, positionRule, extremePosition<false>},
      {"variance", "data mean", traits::reduction(Computation::Variance), varianceAttributes, varianceRule, variance},
      {"collapse_sum_like", "data like", traits::reduction(Computation::Sum), "", collapseLikeRule, collapse},
      {"collapse_sum_to", "data shape", traits::reduction(Computation::Sum), "shape: int[]; dtype: dtype = ''",
       collapseToRule, collapse},
  };
  declare(registry, rows);
}

}  // namespace relayscope
