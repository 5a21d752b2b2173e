// The greatest or least value along some axes, or its position. Both are exactly what the plain kernels give.
#include <algorithm>
#include <atomic>
#include <limits>

#include "core/backend/simd/arrangement.h"
#include "core/backend/simd/kernels.h"
#include "core/backend/simd/rows.h"
#include "core/backend/simd/tile_loops.h"

namespace relayscope::simd {
namespace {

/// Four searches side by side. A search for the least value is one for the greatest with every sign flipped.
class Searches {
 public:
  explicit Searches(bool largest) : flip_(heldInts(largest ? 0 : INT32_MIN)) {}

  void meet(Floats x, Ints positions) {
    const Floats flipped = lanesOf(intsIn(x) ^ flip_);
    positions_ = flipped > best_ ? positions : positions_;
    best_ = atLeast(best_, flipped);
    isNan_ |= x != x;  // NOLINT(misc-redundant-expression)
  }

  /// Where a lane's extreme first occurs. It is -1 for a NaN, and if nothing beats the farthest finite value.
  int32_t positionIn(size_t lane) const { return isNan_[lane] != 0 ? -1 : positions_[lane]; }

  /// The same of all the lanes together.
  int32_t position() const {
    const Floats pairs = atLeast(best_, __builtin_shufflevector(best_, best_, 2, 3, 0, 1));
    const Ints found =
        best_ == atLeast(pairs, __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2)) ? positions_ : INT32_MAX;
    return anyOf(isNan_) ? -1 : std::min({found[0], found[1], found[2], found[3]});
  }

 private:
  Ints flip_;
  Floats best_ = splat(std::numeric_limits<float>::lowest());
  Ints positions_ = Ints{} - 1;
  Ints isNan_{};
};

int32_t searchRow(const float* row, size_t length, Searches searches) {
  const Ints lanes = {0, 1, 2, 3};
  if (length < kLanes) {
    for (size_t i = 0; i < length; ++i) searches.meet(splat(row[i]), Ints{} + static_cast<int32_t>(i));
    return searches.position();
  }
  Ints positions = lanes;
  const Ints step = heldInts(kLanes);
  for (size_t i = 0; i + kLanes < length; i += kLanes, positions += step) searches.meet(load(row + i), positions);
  // The last vector may overlap the one before it.
  searches.meet(load(row + length - kLanes), lanes + static_cast<int32_t>(length - kLanes));
  return searches.position();
}

void searchColumns(const float* rows, size_t length, size_t width, const Searches& fresh, int32_t* found) {
  for (size_t first = 0; first < width; first += kLanes) {
    Searches searches = fresh;
    for (size_t row = 0; row < length; ++row)
      searches.meet(load(rows + row * width + first), Ints{} + static_cast<int32_t>(row));
    for (size_t lane = 0; lane < std::min(kLanes, width - first); ++lane)
      found[first + lane] = searches.positionIn(lane);
  }
}

/// Of two equal values the plain kernels take the later, which shows in the sign of a zero.
float valueAt(const float* lane, size_t length, size_t step, size_t position) {
  if (lane[position * step] != 0) return lane[position * step];
  size_t last = length - 1;
  while (lane[last * step] != 0) --last;
  return lane[last * step];
}

Tensor findExtremes(const Tensor& data, const AxisSet& reduced, const Shape& kept, bool largest, const Type& type) {
  const Arrangement arranged(data, reduced, false);
  const bool wantsValues = type.dtype() == DType::Float32;
  const Tensor result = Tensor::uninitialized(wantsValues ? DType::Float32 : DType::Int32, type.shape());
  const size_t block = arranged.length * arranged.inner;
  const Searches fresh(largest);
  std::atomic<bool> declines = false;
  forEachRow(data.size() / block, block, 2, [&](size_t outer) {
    const float* from = arranged.dense.data<float>() + outer * block;
    int32_t* found = result.data<int32_t>() + outer * arranged.inner;
    if (arranged.inner == 1) {
      *found = searchRow(from, block, fresh);
    } else {
      searchColumns(from, arranged.length, arranged.inner, fresh, found);
    }
    for (size_t i = 0; i < arranged.inner; ++i) {
      if (found[i] < 0) {
        declines = true;
      } else if (wantsValues) {
        found[i] = __builtin_bit_cast(
            int32_t, valueAt(from + i, arranged.length, arranged.inner, static_cast<size_t>(found[i])));
      }
    }
  });
  return declines ? Tensor() : arranged.restored(castTensor(result, type.dtype()), kept);
}

}  // namespace

std::unique_ptr<Kernel> makeExtremes(const Call& call) {
  const Operator* op = &call.op();
  const bool wantsPositions = is(op, Computation::Order);
  if (call.count() > 1 || (wantsPositions && call.flag("select_last_index"))) return nullptr;
  const AxisSet reduced =
      !is(op, Dialect::Onnx)
          ? axesToReduce(call)
          : axisSetOf(wantsPositions ? std::vector{call.integer("axis")} : call.integers("axis"), call.rank(0));
  if (reducedCount(call.shape(0), reduced) == 1) return nullptr;
  const bool largest = is(op, Computation::Maximum) || op->name == "argmax" || op->name == "onnx.argmax";
  return kernelOf("simd.extremes", [=, kept = reducedShape(call.shape(0), reduced, true),
                                    type = call.result()](std::span<const Value> operands) {
    return findExtremes(operands[0].tensor(), reduced, kept, largest, type);
  });
}

}  // namespace relayscope::simd
