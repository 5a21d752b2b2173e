#include "core/analysis/diagnosis/calls.h"

#include <algorithm>

namespace relayscope {
namespace {

Strides stepsAlong(size_t axis, size_t rank) {
  Strides steps(rank);
  steps[axis] = 1;
  return steps;
}

}  // namespace

bool isOneOf(const ExprNode& call, std::initializer_list<std::string_view> operators) {
  return call.op != nullptr && std::find(operators.begin(), operators.end(), call.symbol) != operators.end();
}

bool mentions(const ExprNode& call, std::initializer_list<std::string_view> parts) {
  const auto isInName = [&](std::string_view part) { return call.symbol.find(part) != std::string::npos; };
  return call.op != nullptr && std::any_of(parts.begin(), parts.end(), isInName);
}

bool sumsProducts(const ExprNode& call) {
  return !attributeOf(call, "kernel_layout").isNone() || mentions(call, {"n.dense", "dense_pack", "matmul", "einsum"});
}

std::optional<size_t> parameterAxisOf(const ExprNode& call, size_t rank) {
  if (rank == 0 || !isOneOf(call, {"nn.bias_add", "nn.prelu", "nn.batch_norm", "qnn.dequantize"})) return std::nullopt;
  const int64_t axis = attributeOf(call, "axis").whole;
  return std::min(static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(rank) : axis), rank - 1);
}

bool isPointwise(const ExprNode& call, std::span<const Value> operands, const Shape& result) {
  if (parameterAxisOf(call, result.size())) return operands[0].tensor().shape() == result;
  if (call.op->fusion > Fusion::Broadcast || mentions(call, {"_like", "qnn."})) return false;
  std::optional<Shape> shape = Shape{};
  for (const Value& operand : operands) {
    if (!operand.isTensor() || !shape) return false;
    shape = broadcastShapes(*shape, operand.tensor().shape());
  }
  return shape == result;
}

Strides channelStepsOf(std::string_view layout, const Shape& shape) {
  Strides steps(shape.size());
  size_t axis = shape.size();
  int64_t step = 1;
  for (auto letter = layout.rbegin(); letter != layout.rend(); ++letter) {
    if (*letter <= '9') continue;
    if (axis-- == 0) return {};
    if (*letter == 'c') steps[axis] = std::exchange(step, step * shape[axis]);
    if (*letter == 'C') steps[axis] = -1;
  }
  const auto outer = std::find(steps.begin(), steps.end(), -1);
  if (axis != 0 || outer == steps.end()) return {};
  *outer = step;
  return steps;
}

Strides channelStepsOf(const ExprNode& call, const Shape& result) {
  for (const std::string_view name : {"dst_layout", "out_layout", "data_layout", "layout"}) {
    const std::string& layout = attributeOf(call, name).text;
    if (!layout.empty()) return channelStepsOf(layout, result);
  }
  if (result.size() < 2) return {};
  if (mentions(call, {"n.dense", "dense_pack", "nn.matmul"})) return stepsAlong(result.size() - 1, result.size());
  if (isOneOf(call, {"onnx.max_pool", "onnx.max_pool_values", "onnx.avg_pool", "onnx.lp_pool"}))
    return stepsAlong(1, result.size());
  const std::optional<size_t> axis = parameterAxisOf(call, result.size());
  return axis && call.symbol != "qnn.dequantize" ? stepsAlong(*axis, result.size()) : Strides{};
}

size_t channelCount(const Strides& steps, const Shape& shape) {
  int64_t count = 1;
  for (size_t axis = 0; axis < steps.size(); ++axis) count *= steps[axis] == 0 ? 1 : shape[axis];
  return static_cast<size_t>(count);
}

}  // namespace relayscope
