#include "core/ir/operand_types.h"

namespace relayscope {
namespace {

Type declaredOperandType(const Call& call, size_t operand) {
  return call.op().operandType ? call.op().operandType(call, operand) : Type();
}

/// Each scale and zero point may be a single value, unless there is a tuple of them.
Type quantizedOperandType(const Call& call, size_t operand) {
  const Operator* op = &call.op();
  const OperandRole role = op->operands[operand];
  const bool isSingle = !is(op, Computation::Join);
  if (is(op, QuantizationRule::Simulates)) return {};
  if (role == OperandRole::ResultScale || (role == OperandRole::Scale && isSingle))
    return Type::tensor(DType::Float32, {});
  if (role == OperandRole::ResultZeroPoint || (role == OperandRole::ZeroPoint && isSingle))
    return Type::tensor(DType::Int32, {});
  return op->fusion == Fusion::Broadcast ? call.type(1 - operand) : declaredOperandType(call, operand);
}

}  // namespace

Type requiredOperandType(const Call& call, size_t operand) {
  // Quantised weights need not be signed as the data is.
  return is(&call.op(), Dialect::Qnn) ? Type() : declaredOperandType(call, operand);
}

Type likelyOperandType(const Call& call, size_t operand) {
  if (is(&call.op(), Dialect::Qnn)) return quantizedOperandType(call, operand);
  if (call.op().operandType) return declaredOperandType(call, operand);
  // TVM has no literal for a scalar of 8 bits, so these are often constants of the table.
  const bool fills = is(&call.op(), Computation::Pad, Computation::Fill) && !is(&call.op(), Dialect::Onnx);
  if (fills && call.op().operands[operand] == OperandRole::Fill) {
    return Type::tensor(operand == 0 ? call.dtypeAttribute("dtype") : call.dtype(0), {});
  }
  if (call.op().name == "where")
    return operand == 0 ? Type::tensor(DType::Bool, call.shape(1)) : call.type(3 - operand);
  return call.op().fusion == Fusion::Broadcast && call.count() == 2 ? call.type(1 - operand) : Type();
}

}  // namespace relayscope
