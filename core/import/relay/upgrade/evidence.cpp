#include "core/import/relay/upgrade/evidence.h"

namespace relayscope::text {

std::span<const Expr> Evidence::dependencies(const Expr& expr) const {
  const std::span<const Expr> operands = expr->operands;
  switch (expr->kind) {
    case ExprKind::Call:
    case ExprKind::Tuple:
    case ExprKind::Field:
      return operands;
    case ExprKind::Let:
    case ExprKind::WithUnused:
    case ExprKind::If:
      return operands.last(1);
    case ExprKind::Var: {
      const auto found = letValues_.find(expr);
      const bool follows = found != letValues_.end() && found->second->kind != ExprKind::Function;
      return follows && expr->annotation.isUnknown() ? std::span(&found->second, 1) : std::span<const Expr>();
    }
    default:
      return {};
  }
}

Deduction Evidence::factAbout(const Expr& expr) const {
  std::vector<Deduction> operands;
  for (const Expr& operand : dependencies(expr)) operands.push_back(deductions_.at(operand));
  if (expr->kind == ExprKind::Apply && expr->operands[0]->kind == ExprKind::Function) {
    return {expr->operands[0]->annotation};
  }
  if (expr->kind == ExprKind::Var) return operands.empty() ? Deduction{expr->annotation} : operands[0];
  if (expr->kind == ExprKind::Let || expr->kind == ExprKind::WithUnused || expr->kind == ExprKind::If) {
    return {operands[0].type};
  }
  try {
    return deduce(*expr, operands);
  } catch (const Error&) {
    return {};  // Type inference reports it.
  }
}

Type Evidence::typeOf(const Expr& expr) {
  // Each entry tells whether its dependencies have been dealt with.
  std::vector<std::pair<Expr, bool>> pending = {{expr, false}};
  while (!pending.empty()) {
    const auto [next, ready] = std::move(pending.back());
    pending.pop_back();
    if (ready) {
      Deduction deduction = factAbout(next);
      if (deduction.type.isUnknown()) deduction.type = next->origin.statedType;
      deductions_[next] = std::move(deduction);
    } else if (deductions_.emplace(next, Deduction()).second) {
      pending.emplace_back(next, true);
      for (const Expr& operand : dependencies(next)) pending.emplace_back(operand, false);
    }
  }
  return deductions_.at(expr).type;
}

Shape Evidence::shapeOf(const WrittenCall& call, size_t operand) {
  return operand < call.arguments.size() ? typeOf(call.arguments[operand]).shape() : Shape();
}

void Evidence::warn(Place place, const std::string& message) {
  if (warned_.insert(message).second) warnings_.push_back(linePrefix(place) + message);
}

}  // namespace relayscope::text
