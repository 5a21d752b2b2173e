#include "core/passes/simplify/evaluate.h"

#include <algorithm>
#include <new>

#include "core/base/lists.h"
#include "core/ir/node.h"

namespace relayscope {

Expr evaluateCall(const Expr& call, std::span<const Deduction> operands, int64_t mostBytes) {
  const std::vector<Type> types = mapped(operands, &Deduction::type);
  const std::vector<Value> values = mapped(operands, &Deduction::value);
  try {
    const Type result = call->op->type(Call(*call->op, call->attributes, types, values));
    if (bytesOf(result) > mostBytes) return nullptr;
    return expressionOf(runPlainKernel(*call, types, values, result));
  } catch (const Error& error) {
    if (error.code == ErrorCode::Internal) throw attributeTo(*call, error);
    return nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace relayscope
