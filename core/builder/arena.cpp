#include "core/builder/arena.h"

#include <algorithm>

#include "core/ir/graph.h"
#include "core/ir/node.h"
#include "core/model/lineage.h"

namespace relayscope::builder {
namespace {

/// Takes the variables off the front of `variables`.
void replaceVariables(Pattern& pattern, std::span<const Expr>& variables) {
  if (pattern.variable) {
    pattern.variable = variables.front();
    variables = variables.subspan(1);
  }
  for (Pattern& field : pattern.fields) replaceVariables(field, variables);
}

/// Unknown where it takes more than the operands' types to tell.
Type typeOfControl(const ExprNode& node, std::span<const Deduction> operands) {
  std::vector<Type> parameters;
  switch (node.kind) {
    case ExprKind::Var:
      return declaredType(node);
    case ExprKind::Let:
    case ExprKind::WithUnused:
      return operands.back().type;
    case ExprKind::If:
      return generalize(operands[1].type, operands[2].type);
    case ExprKind::Apply: {
      const Type& callee = operands[0].type;
      return callee.kind() == TypeKind::Function && callee.labels().empty() ? callee.parts().back() : Type();
    }
    case ExprKind::Function:
      for (size_t i = 0; i + 1 < operands.size(); ++i) parameters.push_back(operands[i].type);
      return Type::function(std::move(parameters), node.annotation.isUnknown() ? operands.back().type : node.annotation,
                            node.typeParameters);
    default:
      return {};
  }
}

Deduction deduceLocally(const ExprNode& node, std::span<const Deduction> operands) {
  Deduction deduction = deduce(node, operands);
  Type& type = deduction.type;
  if (type.isUnknown()) type = typeOfControl(node, operands);
  if (typesAgree(type, node.origin.statedType)) type = refine(type, node.origin.statedType);
  return deduction;
}

}  // namespace

void joinSources(SourceModules& sources, const SourceModules& more) {
  for (const auto& source : more) {
    if (std::find(sources.begin(), sources.end(), source) == sources.end()) sources.push_back(source);
  }
}

Arena::Arena() : exprs_(deduceLocally) {}

void Arena::release(ExprId id) {
  for (std::vector<ExprId> pending = {id}; !pending.empty();) {
    HeldExpr& record = *byId_[pending.back()];
    pending.pop_back();
    if (--record.holders > 0) continue;
    pending.insert(pending.end(), record.held.begin(), record.held.end());
    vacant_.push_back(record.id);
    exprs_.forget(*record.expr);
  }
}

ExprId Arena::giveId(HeldExpr& record) {
  if (vacant_.empty()) {
    byId_.emplace_back();
    vacant_.push_back(static_cast<ExprId>(byId_.size() - 1));
  }
  record.id = vacant_.back();
  record.rank = record.expr->serial;
  vacant_.pop_back();
  byId_[record.id] = &record;
  return record.id;
}

ExprId Arena::addFrom(const SourceModules& sources, const Expr& node) {
  HeldExpr& record = exprs_.adopt(node, {});
  record.sources = sources;
  for (const auto& source : sources) {
    const auto found = source->known.find(node.get());
    if (found == source->known.end()) continue;
    record.known = &found->second;
    record.deduction = found->second.deduction;
    record.settled = true;
  }
  return giveId(record);
}

ExprId Arena::within(ExprId parent, const Expr& node) {
  const HeldExpr* record = find(*node);
  return record != nullptr ? record->id : addFrom(byId_[parent]->sources, node);
}

ExprId Arena::mainOf(const std::shared_ptr<const SourceModule>& source) {
  return addFrom({source}, source->module.main());
}

ExprId Arena::link(HeldExpr& record) {
  const ExprNode& node = *record.expr;
  for (const Expr& child : childrenOf(node)) {
    record.held.push_back(find(*child)->id);
    hold(record.held.back());
    joinSources(record.sources, find(*child)->sources);
  }
  record.settled = (!record.deduction.type.isUnknown() || node.kind == ExprKind::Call) &&
                   std::ranges::all_of(node.operands, [&](const Expr& operand) { return find(*operand)->settled; });
  return giveId(record);
}

ExprId Arena::add(const Expr& node) { return link(exprs_.add(node)); }

ExprId Arena::rebuild(ExprId id, const std::vector<ExprId>& children) {
  const HeldExpr& before = *byId_[id];
  const std::vector<Expr> former = childrenOf(*before.expr);
  std::vector<Expr> nodes;
  bool sameTypes = true;
  for (size_t i = 0; i < children.size(); ++i) {
    nodes.push_back(byId_[children[i]]->expr);
    const HeldExpr* child = find(*former[i]);
    sameTypes &= child != nullptr && child->deduction.type == byId_[children[i]]->deduction.type;
  }
  std::span<const Expr> variables = std::span(nodes).subspan(before.expr->operands.size());
  const auto copy = copyNode(*before.expr, {nodes.begin(), nodes.end() - std::ssize(variables)});
  for (Pattern& pattern : copy->patterns) replaceVariables(pattern, variables);
  // What the source said of the result held for the old operands.
  if (!sameTypes) copy->origin.statedType = {};
  if (!sameTypes && !copy->annotation.isUnknown() && !typesAgree(copy->annotation, typeOf(children.back()))) {
    copy->annotation = {};
  }

  bool isWellTyped = true;
  try {
    exprs_.add(copy);
  } catch (const Error&) {
    isWellTyped = false;  // Loading reports it, unless the mutator goes on to replace the node.
    exprs_.adopt(copy, {});
  }
  HeldExpr& record = *byId_[add(copy)];
  joinSources(record.sources, before.sources);
  record.settled = record.settled || !isWellTyped;
  record.known = before.known;
  record.rank = before.rank;
  record.original = before.expr->serial;
  record.ancestor = before.ancestor == 0 ? record.original : before.ancestor;
  return record.id;
}

void Arena::replace(ExprId replaced, ExprId heir, bool isCopy) {
  const HeldExpr& before = *byId_[replaced];
  HeldExpr& after = *byId_[heir];
  const bool isNew = after.known == nullptr && after.rank == after.expr->serial && after.rank > before.expr->serial;
  if (!isNew || after.expr->kind == ExprKind::Var) return;
  after.rank = before.rank;
  if (isCopy) after.original = after.ancestor = before.expr->serial;
  creditSources(after.expr, before.expr);
}

Type Arena::typeOf(ExprId id) {
  HeldExpr& record = *byId_[id];
  if (record.settled) return record.deduction.type;
  Module module{.functions = {{"", makeFunction(freeVariables(record.expr), record.expr)}}};
  addDefinitions(module, record.sources);
  const IndexedGraph graph = indexModule(module);
  const std::vector<Deduction> deductions = inferModule(module, graph, {.goal = InferenceGoal::Describe});
  // What lies below is settled too, so that asking at every step of a walk does not take quadratic time.
  for (NodeId node = 0; node < deductions.size(); ++node) {
    const bool isHeld = find(graph.expr(node)) != nullptr;
    if (!isHeld || graph.nodes[node].operands.empty() || deductions[node].type.isUnknown()) continue;
    exprs_.adopt(graph.nodes[node].expr, deductions[node]).settled = true;
  }
  record.deduction.type = deductions[graph.functions[module.mainIndex]].type.parts().back();
  record.settled = !record.expr->operands.empty() || !record.deduction.type.isUnknown();
  return record.deduction.type;
}

}  // namespace relayscope::builder
