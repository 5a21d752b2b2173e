#include "core/analysis/diagnosis/causes.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <iterator>

#include "core/analysis/diagnosis/shadow.h"
#include "core/analysis/scan.h"
#include "core/facts/roles.h"
#include "core/ir/node.h"
#include "core/run/replay.h"

namespace relayscope {
namespace {

using enum Computation;

/// A call of `variance`, a mean of squares less something, or a parameter that is called so; perhaps with an epsilon.
bool isVariance(const Program& program, NodeId id) {
  if (is(program.expr(id).op, Add)) id = program.nodes[id].arguments[0];
  const ExprNode& expr = program.expr(id);
  if (is(expr.op, Subtract)) return is(program.expr(program.nodes[id].arguments[0]).op, Mean);
  if (expr.kind == ExprKind::Call) return is(expr.op, Variance);
  return expr.symbol.ends_with("var") || expr.symbol.find("variance") != std::string::npos;
}

bool anyInfinite(std::span<const Element> elements) {
  return std::ranges::any_of(elements, [](const Element& e) { return std::isinf(e.value); });
}

Cause causeOfQuotient(double dividend, double divisor) {
  if (divisor == 0) return dividend == 0 ? "zero-by-zero" : "division-by-zero";
  return std::isinf(dividend) && std::isinf(divisor) ? "infinity-by-infinity" : "overflow";
}

Cause causeInBatchNorm(const ExprNode& call, std::span<const Element> contributors) {
  const auto valueOf = [&](OperandRole role) {
    const auto found = std::ranges::find(contributors, call.op->operands.find(role), &Element::tensor);
    return found == contributors.end() ? 1 : found->value;
  };
  const double variance = valueOf(OperandRole::Variance) + attributeOf(call, "epsilon").number;
  if (variance <= 0) return variance < 0 ? "negative-variance" : "zero-variance";
  const double centered = valueOf(OperandRole::Data) - valueOf(OperandRole::Mean);
  const double gain = valueOf(OperandRole::Gain);
  if (std::isinf(variance) && (std::isinf(centered) || std::isinf(gain))) return "infinity-by-infinity";
  if (!std::isnan(centered) && std::isnan(centered * gain)) return "zero-times-infinity";
  return anyInfinite(contributors) ? "infinity-minus-infinity" : "overflow";
}

Cause causeOfElementwise(const Program& program, NodeId id, double made, std::span<const Element> contributors) {
  const Operator* op = program.expr(id).op;
  const double first = contributors[0].value;
  const double last = contributors.back().value;
  if (is(op, Standardize)) return causeInBatchNorm(program.expr(id), contributors);
  if (is(op, Sqrt, Rsqrt, Power) && first < 0 && std::isnan(made)) {
    return isVariance(program, program.nodes[id].arguments[0]) ? "negative-variance" : "negative-root";
  }
  if (is(op, Rsqrt, Power) && first == 0) return "division-by-zero";
  if (is(op, Log)) return std::isnan(made) ? "log-of-negative" : "log-of-zero";
  if (is(op, Divide)) return causeOfQuotient(first, last);
  if (is(op, Remainder)) return last == 0 ? "division-by-zero" : "out-of-domain";
  if (is(op, LimitedDomain)) return "out-of-domain";
  if (!std::isnan(made)) return is(op, Clamp) ? "unknown" : "overflow";
  if (is(op, Add, Subtract)) return "infinity-minus-infinity";
  return is(op, Multiply, Leak, QuantizationRule::Dequantizes) ? "zero-times-infinity" : "unknown";
}

Cause causeWithInfinities(const Operator* op, std::span<const Element> contributors) {
  const bool allNegative = std::ranges::all_of(contributors, [](const Element& e) { return e.value < 0; });
  if (is(op, Softmax, LogSoftmax)) return allNegative ? "all-masked" : "infinity-minus-infinity";
  if (is(op, DivideByNorm)) return "infinity-by-infinity";
  if (is(op, Standardize, Variance)) return "infinity-minus-infinity";
  if (is(op, Product)) return "zero-times-infinity";
  // The operands after the data say where to sample.
  if (is(op, Interpolate) && contributors[0].tensor > 0) return "out-of-domain";
  // Winograd's transforms may take one infinity from itself.
  if (contributors.size() == 1)
    return is(op, SumOfProducts) && !is(op, CostRule::Winograd) ? "zero-times-infinity" : "unknown";
  return is(op, SumOfProducts, Sum, Mean, Interpolate, Scatter, Maximum) ? "infinity-minus-infinity" : "unknown";
}

Cause causeWithFinite(const ExprNode& call, std::span<const Value> operands, double made, bool hasContributors) {
  if (!operands.empty() && operands[0].isTensor() && operands[0].tensor().size() == 0) return "empty";
  if (!hasContributors && std::isnan(made)) {
    if (is(call.op, DivideByNorm)) return "zero-by-zero";
    if (is(call.op, Standardize))
      return attributeOf(call, "epsilon").number < 0 ? "negative-variance" : "zero-variance";
  }
  // A variance's mean is an operand too, so zeros in place of either alone may overflow as well.
  const bool hasSeveralTerms = is(call.op, Variance) && operands[0].tensor().size() > operands[1].tensor().size();
  if (hasSeveralTerms && std::isinf(made)) return "overflow";
  const bool grows = is(call.op, SumOfProducts, Sum, Mean, Product, Variance, Standardize, Scatter);
  return grows && hasContributors ? "overflow" : "unknown";
}

// An operator whose formula has several steps shows its cause by how it behaves.

/// For finite operands: only an overflow is cured by a wider dtype.
Cause causeByWidening(const ExprNode& call, std::span<const Value> operands, const Value& result, const Element& made) {
  std::vector<ShadowedOperand> plain;
  for (size_t position = 0; position < operands.size(); ++position) {
    for (const Tensor& tensor : tensorsIn(operands[position])) plain.push_back({tensor, {}, position, 0, {}});
  }
  const Shadows shadows = computeShadows(call, operands, plain, result, 0, nullptr);
  if (!shadows) return "unknown";
  const Tensor& wide = (*shadows)[made.tensor];
  if (wide && std::isfinite(valueAt(wide, made.index))) return "overflow";
  const auto mayOverflowFloat64 = [](const ShadowedOperand& operand) {
    return findLargeValues(operand.actual, std::log(DBL_MAX)).count > 0;
  };
  return std::ranges::any_of(plain, mayOverflowFloat64) ? "unknown" : "out-of-domain";
}

/// For a NaN from infinities. Two that cancel do not once a sign is changed, and one that meets a zero could be any
/// number.
Cause causeByTrial(std::span<const Element> contributors,
                   const std::function<double(std::span<const Element>)>& outcome) {
  std::vector<Element> infinities;
  std::ranges::copy_if(contributors, std::back_inserter(infinities),
                       [](const Element& e) { return std::isinf(e.value); });
  const auto withFirstAs = [&](double value) {
    const Element change{infinities[0].tensor, infinities[0].index, value};
    return outcome({&change, 1});
  };
  if (infinities.size() > 1)
    return std::isnan(withFirstAs(-infinities[0].value)) ? "unknown" : "infinity-minus-infinity";
  const double some = withFirstAs(1);
  return std::isfinite(some) && some == withFirstAs(-1000) && some == withFirstAs(1000) ? "zero-times-infinity"
                                                                                        : "unknown";
}

/// Whether it holds negative infinities and one finite value at most.
bool looksLikeMask(const Tensor& tensor) {
  const size_t masked = countEqual(tensor, -INFINITY);
  return masked > 0 && masked + std::max(countEqual(tensor, 0), countEqual(tensor, 1)) == tensor.size();
}

}  // namespace

Cause causeOf(const Model& model, NodeId call, std::span<const Value> operands, const Value& result,
              const Element& made, std::span<const Element> contributors, const Backend* backend) {
  const ExprNode& expr = model.program().expr(call);
  const bool isElementwise =
      !contributors.empty() && made.tensor == 0 && is(expr.op, AxisRule::Elementwise, AxisRule::PerChannel);
  const Cause cause = isElementwise               ? causeOfElementwise(model.program(), call, made.value, contributors)
                      : anyInfinite(contributors) ? causeWithInfinities(expr.op, contributors)
                                                  : causeWithFinite(expr, operands, made.value, !contributors.empty());
  // Winograd's transforms make an element independent of a value by taking it from itself.
  if (cause != "unknown" || (is(expr.op, CostRule::Winograd) && anyInfinite(contributors))) return cause;
  if (!anyInfinite(contributors)) return causeByWidening(expr, operands, result, made);
  return causeByTrial(contributors, [&](std::span<const Element> changes) {
    return outcomeWith(expr, operands, result, made, changes, backend);
  });
}

Cause causeOfGiven(const Model& model, NodeId id, const Tensor& tensor, double value) {
  const Program& program = model.program();
  const ExprKind kind = program.expr(id).kind;
  if (kind != ExprKind::Var && kind != ExprKind::Constant) return "set";
  if (value < 0 && tensor.size() > 1 && looksLikeMask(tensor)) return "mask";
  if (tensor.size() == 1 && kind == ExprKind::Constant) return "constant";
  const Role::Kind role = findRoles(program, model.deductions(), {id})[0].kind;
  if (kind == ExprKind::Constant) return role == Role::Kind::Data ? "constant" : "weight";
  // An input may be bound, and a weight given to the run.
  if (id == program.parameters[0] && role != Role::Kind::Weight) return "input";
  return role == Role::Kind::Weight || model.bindings().contains(id) ? "weight" : "input";
}

bool isIntended(const Model& model, NodeId id, const Tensor& tensor) {
  if (tensor.size() > 1) return looksLikeMask(tensor);
  return model.program().expr(id).kind == ExprKind::Constant || model.bindings().contains(id);
}

std::string_view purposeOf(const ExprNode& absorber) {
  if (is(absorber.op, Softmax, LogSoftmax, LogSumExp, Exp)) return "mask";
  return is(absorber.op, Maximum, Minimum, Clamp, Compare, Order) ? "bound" : "unused";
}

}  // namespace relayscope
