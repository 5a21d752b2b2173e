#include "core/ir/deduce.h"

#include <algorithm>

#include "core/ir/layer.h"
#include "core/ir/views.h"

namespace relayscope {
namespace {

/// Shapes, axes and paddings are this small. Folding more would do a run's work at load.
constexpr int64_t kFoldedElements = 64;

bool isSmall(const Type& type) {
  if (!type.isStatic()) return false;
  if (type.isTensor()) return elementCount(type.shape()) <= kFoldedElements;
  return type.parts().size() <= kFoldedElements && std::all_of(type.parts().begin(), type.parts().end(), isSmall);
}

bool canFold(const Operator& op, std::span<const Deduction> operands, const Type& result) {
  return isSmall(result) && std::all_of(operands.begin(), operands.end(), [&](const Deduction& operand) {
           return op.reads == Reads::Types ? operand.type.isStatic() : operand.value && isSmall(operand.type);
         });
}

Deduction deduceCall(const ExprNode& node, std::span<const Deduction> operands) {
  if (node.op == nullptr) return {};
  std::vector<Type> types;
  std::vector<Value> values;
  for (const Deduction& operand : operands) {
    const TypeKind kind = operand.type.kind();
    require(kind != TypeKind::Function && kind != TypeKind::Reference && kind != TypeKind::Data, "argument ",
            types.size() + 1, " must be a tensor, but is ", operand.type);
    if (!operand.type.isTensorial()) return {};
    types.push_back(operand.type);
    values.push_back(operand.value);
  }
  Deduction deduction{node.op->type(Call(*node.op, node.attributes, types, values))};
  if (!canFold(*node.op, operands, deduction.type)) return deduction;
  try {
    deduction.value = runPlainKernel(node, types, values, deduction.type).rowMajor();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run reports it, if it ever comes this way.
  }
  return deduction;
}

Deduction deduceTuple(std::span<const Deduction> fields) {
  std::vector<Type> types;
  std::vector<Value> values;
  for (const Deduction& field : fields) {
    types.push_back(field.type);
    if (field.value) values.push_back(field.value);
  }
  const bool whole = values.size() == types.size();
  return {Type::tuple(std::move(types)), whole ? Value::tuple(std::move(values)) : Value()};
}

Deduction deduceField(uint32_t index, const Deduction& tuple) {
  if (tuple.type.isUnknown() || tuple.type.kind() == TypeKind::Variable) return {};
  require(tuple.type.isTuple(), "cannot take field ", index, " of ", tuple.type, ", which is not a tuple");
  const size_t count = tuple.type.parts().size();
  require(index < count, "cannot take field ", index, " of a tuple of ", countOf(count, "field"));
  return {tuple.type.parts()[index], tuple.value ? tuple.value.fields()[index] : Value()};
}

/// Whether the plain kernel can take the operand as it is.
bool isReady(const Operator& op, size_t position, const Value& operand) {
  const Tensor& tensor = operand.tensor();
  if (op.reads == Reads::Elements) return tensor && tensor.isRowMajor() && !tensor.isDeferred();
  if (!tensor || !tensor.isDeferred() || op.reads == Reads::Types) return true;
  return op.operands[position] == OperandRole::Like || (position == 0 && givesView(&op));
}

}  // namespace

Deduction deduce(const ExprNode& node, std::span<const Deduction> operands) {
  try {
    switch (node.kind) {
      case ExprKind::Constant:
        return {node.annotation, node.value};
      case ExprKind::Call:
        return deduceCall(node, operands);
      case ExprKind::Tuple:
        return deduceTuple(operands);
      case ExprKind::Field:
        return deduceField(node.index, operands[0]);
      default:
        return {};
    }
  } catch (const Error& error) {
    throw attributeTo(node, error);
  }
}

Value runPlainKernel(const ExprNode& node, std::span<const Type> types, std::span<const Value> operands,
                     const Type& result) {
  std::vector<Value> converted;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (isReady(*node.op, i, operands[i])) continue;
    if (converted.empty()) converted.assign(operands.begin(), operands.end());
    converted[i] = node.op->reads == Reads::Elements ? operands[i].rowMajor() : operands[i].tensor().loaded();
  }
  if (!converted.empty()) operands = converted;
  Value value = node.op->kernel(Call(*node.op, node.attributes, types, operands, result));
  if (!value.hasType(result) && !(value && typesAgree(value.type(), result))) {
    fail(ErrorCode::Internal, "the kernel gave ", value.type(), " where the shape rule gave ", result);
  }
  return value;
}

Error attributeTo(const ExprNode& node, const Error& error) {
  if (error.place.line != 0) return error;
  const Origin& origin = node.origin;
  std::string subject = node.kind == ExprKind::Call ? node.symbol : "";
  if (origin.layer) {
    subject = concat(describe(*origin.layer), subject.empty() ? "" : ": ", subject);
  } else if (!origin.names.empty()) {
    subject = subject.empty() ? origin.names[0] : concat(subject, " at ", origin.names[0]);
    // Without a line, as after a pass, the span is all that tells where the node came from.
    if (origin.place.line == 0 && !origin.span.empty()) subject += concat(", of ", origin.span);
  }
  return {error.code, subject.empty() ? error.message : concat(subject, ": ", error.message), origin.place};
}

}  // namespace relayscope
