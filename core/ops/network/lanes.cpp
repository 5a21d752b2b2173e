// Rewrites a tensor lane by lane.
#include "core/ops/network/lanes.h"

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"

namespace relayscope {

Tensor transformLanes(const Tensor& tensor, const AxisSet& along, DType dtype,
                      const std::function<void(std::span<double>)>& change) {
  if (tensor.size() == 0) return Tensor::uninitialized(dtype, tensor.shape());
  const std::vector<int64_t> order = reducedAxesLast(along);
  const auto length = static_cast<size_t>(reducedCount(tensor.shape(), along));
  const Tensor source = tensor.transposed(order).rowMajor();
  const Tensor result = Tensor::uninitialized(dtype, source.shape());
  std::vector<double> lane(length);
  for (size_t first = 0; first < source.size(); first += length) {
    readElements<double>(source, first, lane);
    change(lane);
    writeElements<double>(result, first, lane);
  }
  return result.transposed(inverseOrder(order)).rowMajor();
}

Tensor transformLanes(const Tensor& tensor, size_t axis, const std::function<void(std::span<double>)>& change) {
  AxisSet along(tensor.rank());
  along[axis] = true;
  return transformLanes(tensor, along, tensor.dtype(), change);
}

DType floatDType(const Call& call, size_t operand) {
  requireFloats(call, operand, concat("argument ", operand + 1));
  return call.dtype(operand);
}

DType integerDType(const Call& call, size_t operand) {
  requireIntegers(call, operand, concat("argument ", operand + 1));
  return call.dtype(operand);
}

}  // namespace relayscope
