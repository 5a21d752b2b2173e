#include "core/passes/rewriter.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/ir/graph.h"
#include "core/ir/infer.h"
#include "core/ops/operators.h"
#include "core/passes/lineage.h"

namespace relayscope {
namespace {

/// `fresh`, with what it leaves open taken from what was known before.
Fact sharpened(Fact fresh, const Fact& old) {
  if (typesAgree(fresh.type, old.type)) fresh.type = refine(fresh.type, old.type);
  if (!fresh.value) fresh.value = old.value;
  return fresh;
}

}  // namespace

void Rewriter::infer() {
  inferred_ = true;
  const Schedule schedule = scheduleModule(module_);
  std::vector<Fact> facts = inferFacts(module_, schedule, {.goal = InferenceGoal::Describe});
  for (NodeId id = 0; id < facts.size(); ++id) {
    const Schedule::Node& node = schedule.nodes[id];
    if (node.expr->kind == ExprKind::WithUnused) facts[id] = facts[node.operands.back()];
    if (node.expr->kind == ExprKind::Global) {
      const auto global = std::ranges::find(module_.functions, node.expr->symbol, &GlobalFunction::name);
      if (global != module_.functions.end()) facts[id] = facts[schedule.functions[global - module_.functions.begin()]];
    }
    facts_[node.expr] = facts[id];
  }
}

const Fact& Rewriter::fact(const Expr& node) {
  if (!inferred_) infer();
  if (const auto found = facts_.find(node); found != facts_.end()) return found->second;
  Fact deduced{node->kind == ExprKind::Var ? node->annotation : Type()};
  if (node->kind == ExprKind::Constant || node->kind == ExprKind::Call || node->kind == ExprKind::Tuple ||
      node->kind == ExprKind::Field) {
    std::vector<Fact> operands;
    operands.reserve(node->operands.size());
    for (const Expr& operand : node->operands) operands.push_back(fact(operand));
    try {
      deduced = deduce(*node, operands);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a rule may ask whether what it has made is well typed.
    }
  }
  return facts_[node] = std::move(deduced);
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
  // Only the users of these can have a sharper fact than they had.
  ExprMap<bool, Expr> sharper;
  const auto carryFact = [&](const Expr& from, const Expr& to) {
    const Fact old = fact(from);
    const Fact& now = facts_[to] = sharpened(fact(to), old);
    if (now.type != old.type || static_cast<bool>(now.value) != static_cast<bool>(old.value)) sharper[to] = true;
  };
  module_ = mapNodes(module_, [&](const Expr& node, const Expr& copy) {
    if (std::ranges::any_of(copy->operands, [&](const Expr& operand) { return sharper.contains(operand); })) {
      carryFact(node, copy);
    } else {
      facts_.emplace(copy, Fact(fact(node)));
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
    carryFact(node, replacement);
    uses_[replacement] += uses(node);
    return replacement;
  });
  inferred_ = false;
  facts_.clear();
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
