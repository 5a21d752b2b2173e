// EliminateCommonSubexpr: calls with the same operator, attributes and operands become one.
//
//     %0 = nn.relu(%x);
//     %1 = nn.relu(%x);      =>      %0 = nn.relu(%x);
//     add(%0, %1)                    add(%0, %0)
#include <algorithm>
#include <unordered_map>

#include "core/passes/pass.h"
#include "core/passes/simplify/forms.h"
#include "core/passes/simplify/surroundings.h"

namespace relayscope {
namespace {

/// Operands are the same if they are one node, or equal scalars.
std::string identityOf(const Expr& operand) {
  if (!isConstant(operand) || operand->value.rank() != 0) return concat("%", operand->serial, " ");
  const Bytes bits = operand->value.bytes();
  return concat(operand->value.dtype(), ":") + std::string(bits.begin(), bits.end());
}

/// Equal for two calls, or two fields, that compute the same.
std::string signatureOf(const Expr& node) {
  if (node->kind == ExprKind::Field) return concat(identityOf(node->operands[0]), node->index);
  std::string signature = node->symbol + "(";
  for (const Expr& operand : node->operands) {
    if (operand->kind != ExprKind::Tuple) {
      signature += identityOf(operand);
      continue;
    }
    signature += '(';
    for (const Expr& field : operand->operands) signature += identityOf(field);
    signature += ')';
  }
  for (const AttributeSpec& spec : node->op->specs()) signature += concat(",", attributeOf(node, spec.name));
  return signature;
}

bool holdsIntegers(const Type& type) {
  return type.isTensor() ? isInteger(type.dtype()) : std::ranges::any_of(type.parts(), holdsIntegers);
}

/// Whether some values of its operands could make it fail: an index, a divisor, or an extent that is `?` now.
bool canFail(Rewriter& rewriter, const Expr& node) {
  if (node->kind != ExprKind::Call) return false;
  const bool divides = is(node->op, Computation::Divide, Computation::Remainder, Computation::Power);
  const bool wary = divides || node->op->fusion > Fusion::Broadcast;
  return node->op->fusion == Fusion::Opaque || std::ranges::any_of(node->operands, [&](const Expr& operand) {
           const Type& type = rewriter.type(operand);
           return !type.isStatic() || (wary && holdsIntegers(type) && !isConstant(operand));
         });
}

bool isMergeable(const Expr& node) {
  return node->kind == ExprKind::Field || (node->op != nullptr && !node->operands.empty() && !isStateful(node));
}

struct Earlier {
  Expr node;
  ScopeId scope;
};

}  // namespace

Module eliminateCommonSubexpr(const Module& module, const PassContext& /*context*/) {
  const Surroundings surroundings(module);
  std::unordered_map<std::string, std::vector<Earlier>> seen;
  Rewriter rewriter(module);
  rewriter.sweep([&](const Expr& node) -> Expr {
    const Expr& original = rewriter.original();
    if (!isMergeable(node) || surroundings.isOffLimits(original)) return nullptr;
    const ScopeId scope = surroundings.scopeOf(original);
    std::vector<Earlier>& alike = seen[concat(surroundings.unitOf(original), " ") + signatureOf(node)];
    // What two branches share is computed ahead of both, where no condition guards it.
    for (const Earlier& earlier : alike) {
      const bool nested = surroundings.encloses(earlier.scope, scope) || surroundings.encloses(scope, earlier.scope);
      if (nested || !canFail(rewriter, node)) return earlier.node;
    }
    alike.push_back({node, scope});
    return nullptr;
  });
  return rewriter.module();
}

}  // namespace relayscope
