#include "core/passes/rewriter.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/ir/graph.h"
#include "core/ir/infer.h"
#include "core/model/lineage.h"
#include "core/ops/operators.h"

namespace relayscope {
namespace {

/// `fresh`, with what it leaves open taken from what was known before.
Deduction sharpened(Deduction fresh, const Deduction& old) {
  if (typesAgree(fresh.type, old.type)) fresh.type = refine(fresh.type, old.type);
  if (!fresh.value) fresh.value = old.value;
  return fresh;
}

}  // namespace

void Rewriter::infer() {
  inferred_ = true;
  const IndexedGraph graph = indexModule(module_);
  std::vector<Deduction> deductions = inferModule(module_, graph, {.goal = InferenceGoal::Describe});
  for (NodeId id = 0; id < deductions.size(); ++id) {
    const IndexedGraph::Node& node = graph.nodes[id];
    if (node.expr->kind == ExprKind::WithUnused) deductions[id] = deductions[node.operands.back()];
    if (node.expr->kind == ExprKind::Global) {
      const auto global = std::ranges::find(module_.functions, node.expr->symbol, &GlobalFunction::name);
      if (global != module_.functions.end())
        deductions[id] = deductions[graph.functions[global - module_.functions.begin()]];
    }
    deductions_[node.expr] = deductions[id];
  }
}

const Deduction& Rewriter::deduction(const Expr& node) {
  if (!inferred_) infer();
  if (const auto found = deductions_.find(node); found != deductions_.end()) return found->second;
  Deduction deduced{node->kind == ExprKind::Var ? node->annotation : Type()};
  if (node->kind == ExprKind::Constant || node->kind == ExprKind::Call || node->kind == ExprKind::Tuple ||
      node->kind == ExprKind::Field) {
    std::vector<Deduction> operands;
    operands.reserve(node->operands.size());
    for (const Expr& operand : node->operands) operands.push_back(deduction(operand));
    try {
      deduced = deduce(*node, operands);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a rule may ask whether what it has made is well typed.
    }
  }
  return deductions_[node] = std::move(deduced);
}

size_t Rewriter::uses(const Expr& node) const {
  const auto found = uses_.find(node);
  return found == uses_.end() ? 0 : found->second;
}

bool Rewriter::sweep(const Rule& rule) {
  if (!inferred_) infer();
  for (const Expr& node : nodesInOrder(module_)) {
    for (const Expr& operand : node->operands) ++uses_[operand];
  }
  bool changed = false;
  // Only the users of these can have a sharper deduction than they had.
  ExprMap<bool, Expr> sharper;
  const auto carryDeduction = [&](const Expr& from, const Expr& to) {
    const Deduction old = deduction(from);
    const Deduction& now = deductions_[to] = sharpened(deduction(to), old);
    if (now.type != old.type || static_cast<bool>(now.value) != static_cast<bool>(old.value)) sharper[to] = true;
  };
  module_ = mapNodes(module_, [&](const Expr& node, const Expr& copy) {
    if (std::ranges::any_of(copy->operands, [&](const Expr& operand) { return sharper.contains(operand); })) {
      carryDeduction(node, copy);
    } else {
      deductions_.emplace(copy, Deduction(deduction(node)));
    }
    uses_[copy] = uses(node);
    original_ = node;
    Expr replacement = rule(copy);
    if (!replacement || replacement == copy) return copy;
    changed = true;
    inherit(replacement, copy);
    for (const Expr& operand : copy->operands) {
      if (isConstant(replacement) && isConstant(operand)) creditSources(replacement, operand);
    }
    carryDeduction(node, replacement);
    uses_[replacement] += uses(node);
    return replacement;
  });
  inferred_ = false;
  deductions_.clear();
  uses_.clear();
  original_ = nullptr;
  return changed;
}

Expr callOf(std::string_view op, std::vector<Expr> arguments, Attributes attributes) {
  const Operator* found = operators().find(op);
  if (found == nullptr) fail(ErrorCode::Internal, "a pass wants the unknown operator ", op);
  return makeCall(*found, std::move(arguments), std::move(attributes));
}

bool isCall(const Expr& node, std::string_view op) { return node->op != nullptr && node->symbol == op; }

const Attribute& attributeOf(const Expr& call, std::string_view name) {
  if (const Attribute* written = findAttribute(call->attributes, name)) return *written;
  const AttributeSpec* spec = call->op == nullptr ? nullptr : call->op->findSpec(name);
  if (spec == nullptr) fail(ErrorCode::Internal, "a pass wants the attribute ", name, " of ", call->symbol);
  return spec->fallback;
}

Expr scalarConstant(DType dtype, double value) { return makeConstant(scalarOf(dtype, value)); }

bool isConstant(const Expr& node) { return node->kind == ExprKind::Constant && node->value; }

}  // namespace relayscope
