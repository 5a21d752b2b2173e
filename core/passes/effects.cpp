#include "core/passes/effects.h"

#include <algorithm>

#include "core/ir/graph.h"

namespace relayscope {
namespace {

/// Two claims are made about each node: that evaluating it has an effect, and that calling its value has. One claim
/// implies others, so recursion needs no care: what no effect implies is false.
class EffectFinder {
 public:
  explicit EffectFinder(const Survey& survey) : survey_(survey), implied_(2 * size_t{survey.size()}) {}

  std::vector<bool> find(bool (*isEffect)(const ExprNode& node)) {
    for (NodeId id = 0; id < survey_.size(); ++id) {
      if (isEffect(*survey_.expr(id))) pending_.push_back(id);
      link(id);
    }
    std::vector<bool> holds(implied_.size());
    while (!pending_.empty()) {
      const NodeId claim = pending_.back();
      pending_.pop_back();
      if (holds[claim]) continue;
      holds[claim] = true;
      pending_.insert(pending_.end(), implied_[claim].begin(), implied_[claim].end());
    }
    holds.resize(survey_.size());
    return holds;
  }

 private:
  NodeId calling(NodeId id) const { return survey_.size() + id; }
  void imply(NodeId cause, NodeId claim) { implied_[cause].push_back(claim); }

  /// For a value whose way here is not followed: if it is a function, it might do anything.
  void distrust(NodeId id) {
    const TypeKind kind = survey_.type(id).kind();
    if (kind == TypeKind::Function || kind == TypeKind::Unknown) pending_.push_back(calling(id));
  }

  void link(NodeId id) {
    const std::vector<NodeId>& operands = survey_.operands(id);
    const ExprKind kind = survey_.expr(id)->kind;
    for (const NodeId operand : operands) imply(operand, kind == ExprKind::Function ? calling(id) : id);
    for (const ScopeId scope : survey_.graph.nodes[id].inner) {
      for (const NodeId variable : survey_.graph.scopes[scope].variables) distrust(variable);
    }
    switch (kind) {
      case ExprKind::Global:
        return imply(calling(survey_.functionNamed(id)), calling(id));
      case ExprKind::Let:
        imply(calling(operands[1]), calling(operands[0]));
        [[fallthrough]];
      case ExprKind::Function:
      case ExprKind::WithUnused:
        return imply(calling(operands.back()), calling(id));
      case ExprKind::If:
      case ExprKind::Match:
        for (const NodeId branch : std::span(operands).subspan(1)) imply(calling(branch), calling(id));
        return;
      case ExprKind::Apply:
        return linkCall(id, operands[0]);
      case ExprKind::Field:
      case ExprKind::RefRead:
        return distrust(id);
      default:
        return;
    }
  }

  void linkCall(NodeId id, NodeId callee) {
    imply(calling(callee), id);
    // A function answers for the functions that it returns, unless its type does not show that it returns any.
    const Type& signature = survey_.type(callee);
    if (signature.kind() != TypeKind::Function || signature.parts().back().kind() != TypeKind::Function) {
      return distrust(id);
    }
    imply(calling(callee), calling(id));
  }

  const Survey& survey_;
  std::vector<std::vector<NodeId>> implied_;
  std::vector<NodeId> pending_;
};

bool touchesReference(const ExprNode& node) {
  return node.kind == ExprKind::RefCreate || node.kind == ExprKind::RefRead || node.kind == ExprKind::RefWrite;
}

}  // namespace

std::vector<bool> findEffects(const Survey& survey, bool (*isEffect)(const ExprNode& node)) {
  return EffectFinder(survey).find(isEffect);
}

std::vector<bool> findPinned(const Survey& survey) {
  const std::vector<IndexedGraph::Node>& nodes = survey.graph.nodes;
  const auto writes = [](const IndexedGraph::Node& node) { return node.expr->kind == ExprKind::RefWrite; };
  return std::any_of(nodes.begin(), nodes.end(), writes) ? findEffects(survey, touchesReference)
                                                         : std::vector<bool>(nodes.size());
}

Module withoutUnusedLines(const Module& module) {
  const std::vector<Expr> nodes = nodesInOrder(module);
  if (std::none_of(nodes.begin(), nodes.end(), [](const Expr& node) { return node->kind == ExprKind::WithUnused; })) {
    return module;
  }
  const Survey survey(module);
  const std::vector<bool> pinned = findPinned(survey);
  std::vector<Expr> made;
  return survey.rebuild(made, [&](NodeId id, std::vector<Expr> operands) {
    if (survey.expr(id)->kind != ExprKind::WithUnused) return survey.copy(id, std::move(operands));
    std::vector<Expr> kept;
    for (size_t i = 0; i + 1 < operands.size(); ++i) {
      if (pinned[survey.operands(id)[i]]) kept.push_back(operands[i]);
    }
    return makeWithUnused(std::move(kept), operands.back());
  });
}

}  // namespace relayscope
