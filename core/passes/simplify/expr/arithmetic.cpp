// Cheaper arithmetic, and constants gathered into one.
//
//     %x + %x              =>      %x * 2f
//     %y / sqrt(%x)        =>      %y * rsqrt(%x)
//     (%x + 1f) * 3f       =>      %x * 3f + 3f
//     %x * 2f * 3f         =>      %x * 6f
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/passes/simplify/evaluate.h"
#include "core/passes/simplify/expr/pattern.h"
#include "core/passes/simplify/expr/rewrites.h"
#include "core/passes/simplify/forms.h"

namespace relayscope {
namespace {

bool isFinite(const Tensor& tensor) {
  return std::ranges::all_of(elementsOf<double>(tensor), [](double value) { return std::isfinite(value); });
}

/// The root's operator on the constant `letter` and `b`. It is null if that brings in an infinity, as `x` may not have.
Expr combineConstants(const Expr& root, const Captures& captures, char letter = 'a') {
  const Expr& first = captures[letter];
  const Expr& second = captures['b'];
  if (captures['x']->kind == ExprKind::Constant || !isConstant(first) || !isConstant(second)) return nullptr;
  const Deduction operands[] = {Deduction::of(first->value), Deduction::of(second->value)};
  Expr combined = evaluateCall(root, operands, kMostFoldedGrowth);
  if (!combined || isFinite(combined->value) || !isFinite(first->value)) return combined;
  return root->symbol == "add" && !isFinite(second->value) ? combined : nullptr;
}

}  // namespace

Match doubleForSum(Rewriter& rewriter, const Expr& root) {
  if (root->symbol != "add" || root->operands[0] != root->operands[1]) return {};
  const Type& type = rewriter.type(root);
  if (!type.isTensor() || type.dtype() == DType::Bool) return {};
  return {.replacement = binaryCall("multiply", root->operands[0], scalarConstant(type.dtype(), 2))};
}

Match rsqrtForDivision(Rewriter& /*rewriter*/, const Expr& root) {
  if (root->symbol != "divide" || !isCall(root->operands[1], "sqrt")) return {};
  const Expr& divisor = root->operands[1];
  return {{divisor}, binaryCall("multiply", root->operands[0], callOf("rsqrt", divisor->operands))};
}

/// The next two rewrites at once. By themselves they would shorten a run of products and sums by only one pair a round.
Match rescaleAffine(Rewriter& /*rewriter*/, const Expr& root) {
  const std::optional<Captures> found = matchPattern(root, "*+*xcab");
  const Expr scale = found ? combineConstants(root, *found, 'c') : nullptr;
  const Expr shift = scale ? combineConstants(root, *found) : nullptr;
  if (!shift) return {};
  return {found->inner, binaryCall("add", binaryCall("multiply", (*found)['x'], scale), shift)};
}

Match multiplyBeforeAdd(Rewriter& /*rewriter*/, const Expr& root) {
  const std::optional<Captures> found = matchPattern(root, "*+xab");
  if (!found) return {};
  const Expr shift = combineConstants(root, *found);
  if (!shift) return {found->inner};
  return {found->inner, binaryCall("add", binaryCall("multiply", (*found)['x'], (*found)['b']), shift)};
}

Match mergeConstants(Rewriter& /*rewriter*/, const Expr& root) {
  const std::optional<Captures> found = matchPattern(root, "**xab|++xab");
  if (!found) return {};
  const Expr merged = combineConstants(root, *found);
  return {found->inner, merged ? binaryCall(root->symbol, (*found)['x'], merged) : nullptr};
}

}  // namespace relayscope
