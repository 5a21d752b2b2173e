// Sums, means and variances over any axes, in whatever order the tensor lies in memory.
#include <algorithm>

#include "core/backend/simd/arrangement.h"
#include "core/backend/simd/kernels.h"
#include "core/backend/simd/rows.h"

namespace relayscope::simd {
namespace {

void sumColumns(const float* rows, size_t length, size_t width, double divisor, float* result) {
  // A band of columns fills a line of the cache.
  constexpr size_t kBandVectors = 4;
  for (size_t first = 0; first < width; first += kBandVectors * kLanes) {
    const size_t columns = std::min(kBandVectors * kLanes, width - first);
    std::array<std::array<Doubles, kPartials>, kBandVectors> partials{};
    for (size_t row = 0; row < length; ++row) {
      for (size_t i = 0; i < columns; i += kLanes)
        partials[i / kLanes][row % kPartials] += widen(load(rows + row * width + first + i));
    }
    forEachVector(columns, result + first, [&](size_t i) { return narrow(totalOf(partials[i / kLanes]) / divisor); });
  }
}

double sumOfSquaredDistances(const float* row, size_t length, float centre) {
  return sumOfRow(row, length, [centre](Floats x) { return widen((x - centre) * (x - centre)); });
}

Tensor reduce(std::span<const Value> operands, const AxisSet& reduced, const Shape& kept, double divisor,
              const Shape& resultShape) {
  const Tensor& data = operands[0].tensor();
  const bool isVariance = operands.size() == 2;
  const Arrangement arranged(data, reduced, isVariance);
  const Tensor result = Tensor::uninitialized(DType::Float32, resultShape);
  const Tensor centres = isVariance ? arranged.alike(operands[1].tensor()) : Tensor();
  const size_t block = arranged.length * arranged.inner;
  forEachRow(data.size() / block, block, 2, [&](size_t outer) {
    const float* from = arranged.dense.data<float>() + outer * block;
    float* to = result.data<float>() + outer * arranged.inner;
    if (arranged.inner > 1) return sumColumns(from, arranged.length, arranged.inner, divisor, to);
    *to = static_cast<float>(
        (isVariance ? sumOfSquaredDistances(from, block, centres.data<float>()[outer]) : sumOfRow(from, block)) /
        divisor);
  });
  return arranged.restored(result, kept);
}

}  // namespace

std::unique_ptr<Kernel> makeReduction(const Call& call) {
  const Operator* op = &call.op();
  const bool isVariance = is(op, Computation::Variance);
  // ONNX's reductions and `collapse_sum_like` tell their axes in other ways.
  const bool isSum = is(op, Computation::Sum, Computation::Mean) && op->operands.size() == 1;
  if (!isVariance && !isSum) return nullptr;
  const AxisSet reduced = axesToReduce(call);
  int64_t divisor = reducedCount(call.shape(0), reduced);
  const Shape kept = reducedShape(call.shape(0), reduced, true);
  if (divisor == 1 || (isVariance && call.shape(1) != kept)) return nullptr;
  if (isVariance && call.flag("unbiased")) --divisor;
  if (is(op, Computation::Sum)) divisor = 1;
  return kernelOf("simd.reduce", [=, shape = call.result().shape()](std::span<const Value> operands) {
    return reduce(operands, reduced, kept, static_cast<double>(divisor), shape);
  });
}

}  // namespace relayscope::simd
