#include "core/ir/operand_types.h"

namespace relayscope {
namespace {

bool isQuantized(const Call& call) { return call.op().name.starts_with("qnn."); }

Type declaredOperandType(const Call& call, size_t operand) {
  return call.op().operandType ? call.op().operandType(call, operand) : Type();
}

/// After its tensors a quantised operator takes scales and zero points, each of which may be a single value.
Type quantizedOperandType(const Call& call, size_t operand) {
  const Type scale = Type::tensor(DType::Float32, {});
  const Type zeroPoint = Type::tensor(DType::Int32, {});
  constexpr size_t kOfProduct = 6;
  constexpr size_t kOfArithmetic = 8;
  if (call.count() == kOfProduct) {
    return operand < 2 ? declaredOperandType(call, operand) : operand < 4 ? zeroPoint : scale;
  }
  if (call.count() == kOfArithmetic) {
    return operand < 2 ? call.type(1 - operand) : operand % 2 == 0 ? scale : zeroPoint;
  }
  const std::string& name = call.op().name;
  if (name.starts_with("qnn.simulated_") || operand < (name == "qnn.concatenate" ? 3 : 1)) return {};
  return operand % 2 == 1 ? scale : zeroPoint;
}

}  // namespace

Type requiredOperandType(const Call& call, size_t operand) {
  // Quantised weights need not be signed as the data is.
  return isQuantized(call) ? Type() : declaredOperandType(call, operand);
}

Type likelyOperandType(const Call& call, size_t operand) {
  if (isQuantized(call)) return quantizedOperandType(call, operand);
  if (call.op().operandType) return declaredOperandType(call, operand);
  const std::string& name = call.op().name;
  // TVM has no literal for a scalar of 8 bits, so these are often constants of the table.
  const bool fills = name == "nn.pad" || name == "dyn.nn.pad" || name == "full_like";
  if (fills && operand + 1 == call.count()) return Type::tensor(call.dtype(0), {});
  if ((name == "full" || name == "dyn.full") && operand == 0) return Type::tensor(call.dtypeAttribute("dtype"), {});
  if (name == "where") return operand == 0 ? Type::tensor(DType::Bool, call.shape(1)) : call.type(3 - operand);
  return call.op().fusion == Fusion::Broadcast && call.count() == 2 ? call.type(1 - operand) : Type();
}

}  // namespace relayscope
