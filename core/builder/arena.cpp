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
Type typeOfControl(const ExprNode& node, const std::vector<Deduction>& operands) {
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

Term termIn(const Homes& homes, const Expr& node) {
  Term term{.expr = node, .homes = homes};
  for (const auto& home : homes) {
    const auto found = home->known.find(node.get());
    if (found == home->known.end()) continue;
    term.known = &found->second;
    term.deduction = found->second.deduction;
    term.settled = true;
  }
  return term;
}

}  // namespace

void joinHomes(Homes& homes, const Homes& more) {
  for (const auto& home : more) {
    if (std::find(homes.begin(), homes.end(), home) == homes.end()) homes.push_back(home);
  }
}

const Term* Arena::find(const ExprNode& node) const {
  const auto found = ids_.find(&node);
  return found == ids_.end() ? nullptr : &terms_[found->second];
}

void Arena::release(TermId id) {
  for (std::vector<TermId> pending = {id}; !pending.empty();) {
    const TermId last = pending.back();
    pending.pop_back();
    Term& term = terms_[last];
    if (--term.holders > 0) continue;
    pending.insert(pending.end(), term.held.begin(), term.held.end());
    ids_.erase(term.expr.get());
    term = {};
    vacant_.push_back(last);
  }
}

TermId Arena::insert(Term term) {
  if (vacant_.empty()) {
    terms_.emplace_back();
    vacant_.push_back(static_cast<TermId>(terms_.size() - 1));
  }
  const TermId id = vacant_.back();
  ids_[term.expr.get()] = id;
  vacant_.pop_back();
  for (const TermId child : term.held) hold(child);
  if (term.rank == 0) term.rank = term.expr->serial;
  terms_[id] = std::move(term);
  return id;
}

TermId Arena::within(TermId parent, const Expr& node) {
  const auto found = ids_.find(node.get());
  return found != ids_.end() ? found->second : insert(termIn(terms_[parent].homes, node));
}

TermId Arena::mainOf(std::shared_ptr<const Home> home) {
  const Expr main = home->module.main();
  return insert(termIn({std::move(home)}, main));
}

Term Arena::over(Expr node) const {
  Term term{.expr = std::move(node)};
  for (const Expr& child : childrenOf(*term.expr)) {
    term.held.push_back(ids_.at(child.get()));
    joinHomes(term.homes, terms_[term.held.back()].homes);
  }
  return term;
}

void Arena::deduceLocally(Term& term) const {
  const ExprNode& node = *term.expr;
  std::vector<Deduction> operands;
  bool settled = true;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    operands.push_back(terms_[term.held[i]].deduction);
    settled &= terms_[term.held[i]].settled;
  }
  term.deduction = deduce(node, operands);
  if (term.deduction.type.isUnknown()) term.deduction.type = typeOfControl(node, operands);
  if (typesAgree(term.deduction.type, node.origin.statedType))
    term.deduction.type = refine(term.deduction.type, node.origin.statedType);
  term.settled = settled && (!term.deduction.type.isUnknown() || node.kind == ExprKind::Call);
}

TermId Arena::add(Expr node) {
  Term term = over(std::move(node));
  deduceLocally(term);
  return insert(std::move(term));
}

TermId Arena::rebuild(TermId id, const std::vector<TermId>& children) {
  const Term& before = terms_[id];
  const std::vector<Expr> former = childrenOf(*before.expr);
  std::vector<Expr> nodes;
  bool sameTypes = true;
  for (size_t i = 0; i < children.size(); ++i) {
    nodes.push_back(terms_[children[i]].expr);
    const Term* child = find(*former[i]);
    sameTypes &= child != nullptr && child->deduction.type == terms_[children[i]].deduction.type;
  }
  std::span<const Expr> variables = std::span(nodes).subspan(before.expr->operands.size());
  const auto copy = copyNode(*before.expr, {nodes.begin(), nodes.end() - std::ssize(variables)});
  for (Pattern& pattern : copy->patterns) replaceVariables(pattern, variables);
  // What the source said of the result held for the old operands.
  if (!sameTypes) copy->origin.statedType = {};
  if (!sameTypes && !copy->annotation.isUnknown() && !typesAgree(copy->annotation, typeOf(children.back()))) {
    copy->annotation = {};
  }

  Term term = over(copy);
  joinHomes(term.homes, before.homes);
  term.known = before.known;
  term.rank = before.rank;
  term.original = before.expr->serial;
  term.ancestor = before.ancestor == 0 ? term.original : before.ancestor;
  try {
    deduceLocally(term);
  } catch (const Error&) {
    term.settled = true;  // Loading reports it, unless the mutator goes on to replace the node.
  }
  return insert(std::move(term));
}

void Arena::replace(TermId replaced, TermId heir, bool isCopy) {
  const Term& before = terms_[replaced];
  Term& after = terms_[heir];
  const bool isNew = after.known == nullptr && after.rank == after.expr->serial && after.rank > before.expr->serial;
  if (!isNew || after.expr->kind == ExprKind::Var) return;
  after.rank = before.rank;
  if (isCopy) after.original = after.ancestor = before.expr->serial;
  creditSources(after.expr, before.expr);
}

Type Arena::typeOf(TermId id) {
  Term& term = terms_[id];
  if (term.settled) return term.deduction.type;
  Module module{.functions = {{"", makeFunction(freeVariables(term.expr), term.expr)}}};
  addDefinitions(module, term.homes);
  const IndexedGraph graph = indexModule(module);
  const std::vector<Deduction> deductions = inferModule(module, graph, {.goal = InferenceGoal::Describe});
  // What lies below is settled too, so that asking at every step of a walk does not take quadratic time.
  for (NodeId node = 0; node < deductions.size(); ++node) {
    const auto found = ids_.find(&graph.expr(node));
    if (found == ids_.end() || graph.nodes[node].operands.empty() || deductions[node].type.isUnknown()) continue;
    terms_[found->second].deduction = deductions[node];
    terms_[found->second].settled = true;
  }
  term.deduction.type = deductions[graph.functions[module.mainIndex]].type.parts().back();
  term.settled = !term.expr->operands.empty() || !term.deduction.type.isUnknown();
  return term.deduction.type;
}

}  // namespace relayscope::builder
