#include "core/analysis/diagnosis/calls.h"

#include <algorithm>

namespace relayscope {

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

}  // namespace relayscope
