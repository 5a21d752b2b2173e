// The one reduction loop, and the axes and shapes that go with it.
#pragma once

#include <utility>
#include <vector>

#include "core/ir/call.h"
#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/scalar.h"

namespace relayscope {

/// A flag for each axis of a tensor.
using AxisSet = std::vector<bool>;

/// Negative axes count from the end. One that is out of range fails.
AxisSet axisSetOf(const std::vector<int64_t>& axes, size_t rank);

/// Those that a Relay reduction's `axis` and `exclude` name.
AxisSet axesToReduce(const Call& call);

Shape reducedShape(const Shape& shape, const AxisSet& reduced, bool keepDims);

/// How many elements go into each element of the result.
int64_t reducedCount(const Shape& shape, const AxisSet& reduced);

/// The order for Tensor::transposed() that moves the reduced axes to the end.
std::vector<int64_t> reducedAxesLast(const AxisSet& reduced);

/// Where TVM's search for an extreme starts: the finite value that is farthest from it.
template <Wide T>
T farthestFrom(bool largest, DType dtype) {
  return scalar::saturated<T>(dtype, largest ? lowestValue(dtype) : highestValue(dtype));
}

/// The kernel of argmax and argmin. A NaN is the extreme. Without `takesFirst` the search starts from farthestFrom(),
/// and gives -1 if nothing beats that.
Tensor findExtremes(const Call& call, const AxisSet& reduced, bool largest, bool takesFirst);

/// Running totals along an axis, each the `step(total, value)` of the one before.
template <Wide T, class Step>
Tensor scanAs(const Tensor& input, size_t axis, T initial, Step step, bool exclusive, bool reverse = false) {
  const auto inner = static_cast<size_t>(elementCount(input.shape(), axis + 1));
  const auto block = static_cast<size_t>(elementCount(input.shape(), axis));
  std::vector<T> values = elementsOf<T>(input);
  for (size_t first = 0; first < values.size(); first += block) {
    for (size_t lane = 0; lane < inner; ++lane) {
      T total = initial;
      for (size_t along = 0; along < block; along += inner) {
        T& value = values[first + lane + (reverse ? block - inner - along : along)];
        const T before = std::exchange(total, step(total, value));
        value = exclusive ? before : total;
      }
    }
  }
  return tensorOf(input.dtype(), input.shape(), values);
}

/// Fills `result`, which has an element for each group, and gives it back. A group's state starts as `initial`, takes
/// each element in row-major order by `step(state, value)`, which gives the next state, and ends as `finish(state)`.
template <Wide T, class State, class Step, class Finish>
Tensor reduceAs(Tensor result, const Tensor& input, const AxisSet& reduced, State initial, Step step, Finish finish) {
  using Out = WideOf<std::invoke_result_t<Finish, State>>;
  if (result.size() == 0) return result;
  const Tensor grouped = input.transposed(reducedAxesLast(reduced)).rowMajor();
  const size_t length = grouped.size() / result.size();
  std::array<T, kChunkElements> values;
  for (size_t group = 0; group < result.size(); ++group) {
    State state = initial;
    for (size_t first = 0; first < length; first += kChunkElements) {
      const size_t count = std::min(kChunkElements, length - first);
      readElements<T>(grouped, group * length + first, {values.data(), count});
      for (size_t i = 0; i < count; ++i) state = step(state, values[i]);
    }
    const Out outcome = finish(state);
    writeElements<Out>(result, group, {&outcome, 1});
  }
  return result;
}

/// A reduction whose state is its result.
template <Wide T, class Step>
Tensor foldAs(const Tensor& result, const Tensor& input, const AxisSet& reduced, T initial, Step step) {
  return reduceAs<T>(result, input, reduced, initial, step, [](T state) { return state; });
}

}  // namespace relayscope
