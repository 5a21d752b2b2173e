#include "core/analysis/diagnosis/causes.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/diagnosis/calls.h"
#include "core/analysis/scan.h"
#include "core/facts/roles.h"

namespace relayscope {
namespace {

/// A call of `variance`, a mean of squares less something, or a parameter that is called so; perhaps with an epsilon.
bool isVariance(const Model& model, NodeId id) {
  const Program& program = model.program();
  if (isOneOf(program.expr(id), {"add"})) id = program.nodes[id].arguments[0];
  const ExprNode& expr = program.expr(id);
  if (isOneOf(expr, {"subtract"})) return mentions(program.expr(program.nodes[id].arguments[0]), {"mean"});
  return expr.symbol.ends_with("var") || expr.symbol.find("variance") != std::string::npos;
}

Cause causeOfQuotient(double dividend, double divisor) {
  if (divisor == 0) return dividend == 0 ? "zero-by-zero" : "division-by-zero";
  return std::isinf(dividend) && std::isinf(divisor) ? "infinity-by-infinity" : "overflow";
}

/// The operands are the data, gamma, beta, the mean and the variance.
Cause causeInBatchNorm(const ExprNode& call, std::span<const Element> contributors) {
  const double variance = contributors[4].value + attributeOf(call, "epsilon").number;
  if (variance <= 0) return variance < 0 ? "negative-variance" : "zero-variance";
  const bool isInfinite = std::isinf(contributors[0].value) || std::isinf(contributors[3].value);
  return isInfinite && contributors[1].value == 0 ? "zero-times-infinity" : Cause();
}

Cause causeOfPointwise(const Model& model, NodeId id, double made, std::span<const Element> contributors) {
  const ExprNode& call = model.program().expr(id);
  const double first = contributors[0].value;
  const double last = contributors.back().value;
  if (call.symbol == "nn.batch_norm") return causeInBatchNorm(call, contributors);
  if (isOneOf(call, {"sqrt", "rsqrt", "power"}) && first < 0 && std::isnan(made)) {
    return isVariance(model, model.program().nodes[id].arguments[0]) ? "negative-variance" : "negative-root";
  }
  if (isOneOf(call, {"rsqrt", "power"}) && first == 0) return "division-by-zero";
  if (isOneOf(call, {"log", "log2", "log10", "onnx.log1p"}))
    return std::isnan(made) ? "log-of-negative" : "log-of-zero";
  if (mentions(call, {"divide"})) return causeOfQuotient(first, last);
  if (mentions(call, {"mod"})) return last == 0 ? "division-by-zero" : "out-of-domain";
  if (isOneOf(call, {"asin", "acos", "acosh", "atanh", "sin", "cos", "tan"})) return "out-of-domain";
  if (!std::isnan(made)) return isOneOf(call, {"clip"}) ? "unknown" : "overflow";
  if (isOneOf(call, {"add", "subtract", "nn.bias_add"})) return "infinity-minus-infinity";
  return isOneOf(call, {"multiply", "nn.prelu", "nn.leaky_relu", "qnn.dequantize"}) ? "zero-times-infinity" : "unknown";
}

Cause causeWithInfinities(const ExprNode& call, std::span<const Element> contributors) {
  const bool allNegative =
      std::all_of(contributors.begin(), contributors.end(), [](const Element& e) { return e.value < 0; });
  if (mentions(call, {"softmax"})) return allNegative ? "all-masked" : "infinity-minus-infinity";
  if (mentions(call, {"l2_normalize", "lrn"})) return "infinity-by-infinity";
  if (mentions(call, {"_norm", "variance"})) return "infinity-minus-infinity";
  if (mentions(call, {"prod"}) || (sumsProducts(call) && contributors.size() == 1)) return "zero-times-infinity";
  const bool sums = sumsProducts(call) || mentions(call, {"sum", "mean", "avg_pool"});
  return sums && contributors.size() > 1 ? "infinity-minus-infinity" : "unknown";
}

Cause causeWithFinite(const ExprNode& call, std::span<const Value> operands, double made, bool hasContributors) {
  if (!operands.empty() && operands[0].isTensor() && operands[0].tensor().size() == 0) return "empty";
  if (mentions(call, {"_norm"}) && !hasContributors && std::isnan(made)) {
    if (call.symbol == "nn.l2_normalize") return "zero-by-zero";
    return attributeOf(call, "epsilon").number < 0 ? "negative-variance" : "zero-variance";
  }
  const bool grows = sumsProducts(call) || mentions(call, {"sum", "mean", "avg_pool", "prod", "variance", "_norm"});
  return grows && hasContributors ? "overflow" : "unknown";
}

/// Whether it holds negative infinities and one finite value at most.
bool looksLikeMask(const Tensor& tensor) {
  const size_t masked = countEqual(tensor, -INFINITY);
  return masked > 0 && masked + std::max(countEqual(tensor, 0), countEqual(tensor, 1)) == tensor.size();
}

}  // namespace

Cause causeOf(const Model& model, NodeId call, std::span<const Value> operands, const Element& made,
              std::span<const Element> contributors) {
  const ExprNode& expr = model.program().expr(call);
  const bool hasInfinity =
      std::any_of(contributors.begin(), contributors.end(), [](const Element& e) { return std::isinf(e.value); });
  if (contributors.size() == operands.size() && !contributors.empty() &&
      (expr.op->fusion <= Fusion::Broadcast || (expr.symbol == "nn.batch_norm" && made.tensor == 0))) {
    const Cause cause = causeOfPointwise(model, call, made.value, contributors);
    return !cause.empty() ? cause : hasInfinity ? "infinity-minus-infinity" : "overflow";
  }
  return hasInfinity ? causeWithInfinities(expr, contributors)
                     : causeWithFinite(expr, operands, made.value, !contributors.empty());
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

std::string_view purposeOf(const ExprNode& absorber) {
  if (mentions(absorber, {"softmax", "exp", "sigmoid"})) return "mask";
  return mentions(absorber, {"max", "min", "clip", "relu", "less", "greater", "equal", "topk"}) ? "bound" : "unused";
}

}  // namespace relayscope
