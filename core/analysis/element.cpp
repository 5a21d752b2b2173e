// The terms of an element are vouched for only if they give that element.
#include "core/analysis/element.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/analysis/statistics.h"
#include "core/ir/flatten.h"
#include "core/ops/loops/scalar.h"

namespace relayscope {
namespace {

/// Beyond this, a double no longer holds every whole number.
constexpr double kExactIntegers = 0x1p53;

/// What rounding may add, as a share of the terms' sizes.
double roundingOf(DType dtype) {
  if (dtype == DType::Float64) return 1e-12;
  if (dtype == DType::Float32) return 2e-5;
  return dtype == DType::Float16 ? 2e-3 : 2e-2;
}

size_t offsetOf(const std::vector<int64_t>& index, const Shape& shape) {
  const auto isInside = [](int64_t place, int64_t extent) { return place >= 0 && place < extent; };
  if (!std::ranges::equal(index, shape, isInside))
    fail(ErrorCode::Argument, "the index ", index, " is not that of an element of the shape ", shape);
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) offset = offset * shape[axis] + index[axis];
  return static_cast<size_t>(offset);
}

struct Total {
  double value;
  /// The same of the terms' sizes.
  double size = 0;
};

Total totalOf(const Terms& terms) {
  const bool isMaximum = terms.kind == Terms::Kind::Maximum;
  Total total{isMaximum ? -HUGE_VAL : 0};
  for (size_t i = 0; i < terms.operands[0].values.size(); ++i) {
    double term = 1;
    for (const Terms::Operand& operand : terms.operands) term *= operand.values[i];
    total.value = isMaximum ? scalar::maximum(total.value, term) : total.value + term;
    total.size += std::abs(term);
  }
  total.value /= static_cast<double>(terms.divisor);
  return total;
}

bool gives(const Terms& terms, const Total& total, const Tensor& result, size_t offset) {
  const double element = valueAt(result, offset);
  if (!isFloat(result.dtype())) return total.value == element && total.size < kExactIntegers;
  if (total.value == element || (std::isnan(total.value) && std::isnan(element))) return true;
  if (terms.kind == Terms::Kind::Maximum || !std::isfinite(total.value)) return false;
  const double rounding = roundingOf(result.dtype());
  const double excess = std::abs(total.value - element) - rounding * total.size / static_cast<double>(terms.divisor);
  if (excess <= 0) return true;
  // The fast convolutions' rounding spreads from an element to its neighbours.
  const Statistics statistics = statisticsOf({result});
  return excess <= rounding * std::max(-statistics.min, statistics.max) / 10;
}

/// Goes back within a layer, through what leaves each element at its offset, such as a bias or a reshape.
NodeId summingNodeOf(const Plan& plan, NodeId node) {
  const Program& program = plan.model->program();
  const LayerTable& layers = plan.model->layers();
  const Layer* layer = layers.of(node);
  while (layer != nullptr && !plan.key.given.contains(node)) {
    const ExprNode& expr = program.expr(node);
    const std::vector<NodeId>& arguments = program.nodes[node].arguments;
    const bool keepsOffsets = is(expr.op, AxisRule::Elementwise, AxisRule::PerChannel, AxisRule::Reshaped) ||
                              (expr.kind == ExprKind::Field && expr.index == 0);
    if (!keepsOffsets || arguments.empty() || layers.of(arguments[0]) != layer) break;
    node = arguments[0];
  }
  return node;
}

}  // namespace

std::optional<ExplainedElement> explainElement(Trace& trace, NodeId asked, const std::vector<int64_t>& index) {
  const NodeId node = summingNodeOf(trace.plan(), asked);
  const Program& program = trace.plan().model->program();
  const ExprNode& expr = program.expr(node);
  if (expr.op == nullptr || expr.op->terms == nullptr) return std::nullopt;
  const Value value = trace.get({node});
  const Tensor result = flattenValue(value).at(0);
  const Tensor shown = flattenValue(trace.get({asked})).at(0);
  const size_t offset = offsetOf(index, shown.shape());
  // It was broadcast on the way.
  if (shown.size() != result.size()) return std::nullopt;
  std::vector<Value> operands;
  std::vector<Type> types;
  for (const NodeId argument : program.nodes[node].arguments) {
    const Value operand = trace.get({argument});
    operands.push_back(operand.isTensor() ? Value(operand.tensor().loaded()) : operand);
    types.push_back(operands.back().type());
  }
  const Call call(*expr.op, expr.attributes, types, operands, value.type());
  // A value that was put in the node's place may have another shape.
  if (expr.op->type(call) != value.type()) return std::nullopt;
  Terms terms = expr.op->terms(call, offset);
  if (terms.operands.empty()) return std::nullopt;
  Total total = totalOf(terms);
  if (!isFloat(result.dtype())) total.value = std::trunc(total.value);
  if (!gives(terms, total, result, offset)) return std::nullopt;
  return ExplainedElement{node, std::move(terms), total.value};
}

}  // namespace relayscope
