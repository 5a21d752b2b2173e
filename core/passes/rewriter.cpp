#include "core/passes/rewriter.h"

#include <algorithm>

#include "core/ir/graph.h"
#include "core/ir/infer.h"
#include "core/model/lineage.h"
#include "core/ops/operators.h"

namespace relayscope {
namespace {

/// A rule may ask whether what it has made is well typed, so this does not fail.
Deduction deduceOrUnknown(const ExprNode& node, std::span<const Deduction> operands) {
  try {
    return node.kind == ExprKind::Var ? Deduction{node.annotation} : deduce(node, operands);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

Rewriter::Rewriter(Module module) : module_(std::move(module)), exprs_(deduceOrUnknown) {}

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
    exprs_.adopt(node.expr, deductions[id]);
  }
}

const Deduction& Rewriter::deduction(const Expr& node) {
  if (!inferred_) infer();
  return exprs_.add(node).deduction;
}

/// What the new node's own deduction leaves open is taken from the old node's.
void Rewriter::carryDeduction(const Expr& from, const Expr& to) {
  const Deduction old = deduction(from);
  Record& record = exprs_.add(to);
  Deduction& now = record.deduction;
  if (typesAgree(now.type, old.type)) now.type = refine(now.type, old.type);
  if (now.type != old.type || (now.value && !old.value)) record.isSharper = true;
  if (!now.value) now.value = old.value;
}

bool Rewriter::sweep(const Rule& rule) {
  if (!inferred_) infer();
  bool changed = false;
  module_ = mapNodes(module_, [&](const Expr& node, const Expr& copy) {
    if (std::ranges::any_of(copy->operands, [&](const Expr& operand) { return exprs_.add(operand).isSharper; })) {
      carryDeduction(node, copy);
    } else {
      exprs_.adopt(copy, deduction(node));
    }
    original_ = node;
    Expr replacement = rule(copy);
    if (!replacement || replacement == copy) return copy;
    changed = true;
    inherit(replacement, copy);
    for (const Expr& operand : copy->operands) {
      if (isConstant(replacement) && isConstant(operand)) creditSources(replacement, operand);
    }
    carryDeduction(node, replacement);
    return replacement;
  });
  inferred_ = false;
  exprs_.forgetAll();
  original_ = nullptr;
  return changed;
}

Expr callOf(std::string_view op, std::vector<Expr> arguments, Attributes attributes) {
  const Operator* found = operators().find(op);
  if (found == nullptr) fail(ErrorCode::Internal, "a pass wants the unknown operator ", op);
  return makeCall(*found, std::move(arguments), std::move(attributes));
}

Expr callOf(std::string_view op, std::vector<Expr> arguments, Settings settings) {
  return callOf(op, std::move(arguments), attributesOf(settings));
}

bool isCall(const Expr& node, std::string_view op) { return node->op != nullptr && node->symbol == op; }

const Attribute& attributeOf(const Expr& call, std::string_view name) {
  if (const Attribute* written = findAttribute(call->attributes, name)) return *written;
  const AttributeSpec* spec = call->op == nullptr ? nullptr : call->op->findSpec(name);
  if (spec == nullptr) fail(ErrorCode::Internal, "a pass wants the attribute ", name, " of ", call->symbol);
  return spec->fallback;
}

bool isConstant(const Expr& node) { return node->kind == ExprKind::Constant && node->value; }

}  // namespace relayscope
