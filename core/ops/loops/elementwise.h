// The elementwise loops. Operands are row-major, and are widened a chunk at a time.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/base/elements.h"
#include "core/ir/call.h"
#include "core/ops/loops/cursor.h"

namespace relayscope {

inline constexpr size_t kChunkElements = 256;

/// The wide type in which a function's result is stored. Truth values are 0 and 1.
template <class T>
using WideOf = std::conditional_t<Wide<T>, T, int64_t>;

/// The next elements of `operand` along `cursor`.
template <Wide T>
void readBroadcast(const Tensor& operand, BroadcastCursor& cursor, std::span<T> values);

/// `function(x)` for each element, read as `T` and narrowed to `dtype`.
template <Wide T, class Function>
Tensor mapAs(DType dtype, const Tensor& input, Function function) {
  using Out = WideOf<std::invoke_result_t<Function, T>>;
  Tensor result = Tensor::uninitialized(dtype, input.shape());
  std::array<T, kChunkElements> values;
  std::array<Out, kChunkElements> results;
  for (size_t first = 0; first < result.size(); first += kChunkElements) {
    const size_t count = std::min(kChunkElements, result.size() - first);
    readElements<T>(input, first, {values.data(), count});
    for (size_t i = 0; i < count; ++i) results[i] = function(values[i]);
    writeElements<Out>(result, first, {results.data(), count});
  }
  return result;
}

/// The same in the input's own wide type, for a generic `function`.
template <class Function>
Tensor mapElements(DType dtype, const Tensor& input, Function function) {
  return withWideType(input.dtype(), [&]<class T>(T) { return mapAs<T>(dtype, input, function); });
}

/// The kernel of a function of one real number.
template <double (*kFunction)(double)>
Value realFunction(const Call& call) {
  return mapAs<double>(call.dtype(0), call.tensor(0), kFunction);
}

/// Fills `result` with `function(x, y)`, broadcasting both operands to its shape, and gives it back.
template <Wide T, class Function>
Tensor combineAs(Tensor result, const Tensor& left, const Tensor& right, Function function) {
  using Out = WideOf<std::invoke_result_t<Function, T, T>>;
  if (result.size() == 0) return result;
  BroadcastCursor leftCursor(left, result);
  BroadcastCursor rightCursor(right, result);
  std::array<T, kChunkElements> lefts;
  std::array<T, kChunkElements> rights;
  std::array<Out, kChunkElements> results;
  for (size_t first = 0; first < result.size(); first += kChunkElements) {
    const size_t count = std::min(kChunkElements, result.size() - first);
    readBroadcast<T>(left, leftCursor, {lefts.data(), count});
    readBroadcast<T>(right, rightCursor, {rights.data(), count});
    for (size_t i = 0; i < count; ++i) results[i] = function(lefts[i], rights[i]);
    writeElements<Out>(result, first, {results.data(), count});
  }
  return result;
}

/// The same in the left operand's wide type, for a generic `function`.
template <class Function>
Tensor combineElements(const Tensor& result, const Tensor& left, const Tensor& right, Function function) {
  return withWideType(left.dtype(), [&]<class T>(T) { return combineAs<T>(result, left, right, function); });
}

/// Fills `result` from `whenTrue` where `condition` is not zero and from `whenFalse` elsewhere, broadcasting all three.
Tensor selectElements(Tensor result, const Tensor& condition, const Tensor& whenTrue, const Tensor& whenFalse);

}  // namespace relayscope
