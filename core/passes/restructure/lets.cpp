#include "core/passes/restructure/lets.h"

#include <map>

#include "core/model/lineage.h"

namespace relayscope {
namespace {

class Dissolver {
 public:
  Dissolver(const Survey& survey, const std::vector<bool>& dissolves)
      : survey_(survey), dissolves_(dissolves), valueOf_(survey.size(), kNoId) {
    for (NodeId id = 0; id < survey.size(); ++id) {
      if (dissolves[id]) valueOf_[survey.operands(id)[0]] = survey.operands(id)[1];
    }
    for (NodeId id = 0; id < survey.size(); ++id) {
      for (const NodeId operand : survey.operands(id)) {
        if (isRecursion(id, operand)) recursiveVariables_[valueOf_[operand]] = operand;
      }
    }
  }

  Module run() {
    return survey_.rebuild(
        made_, [&](NodeId id, std::vector<Expr> operands) { return make(id, std::move(operands)); },
        [&](NodeId user, size_t position) { return redirect(user, position); });
  }

 private:
  bool isRecursion(NodeId user, NodeId variable) const {
    const NodeId value = valueOf_[variable];
    if (value == kNoId || survey_.expr(value)->kind != ExprKind::Function) return false;
    return user == value || survey_.isInside(user, value);
  }

  NodeId redirect(NodeId user, size_t position) {
    const NodeId operand = survey_.operands(user)[position];
    if (dissolves_[user] && position == 0) return kNoId;
    NodeId end = operand;
    while (valueOf_[end] != kNoId && !isRecursion(user, end)) {
      // Shortening the way keeps a long row of aliases linear.
      const NodeId next = valueOf_[end];
      if (valueOf_[next] != kNoId && valueOf_[valueOf_[next]] != kNoId) valueOf_[end] = valueOf_[next];
      end = next;
    }
    return end;
  }

  Expr make(NodeId id, std::vector<Expr> operands) {
    if (dissolves_[id]) {
      inherit(operands[2], survey_.expr(id));
      return operands[2];
    }
    Expr copy = survey_.copy(id, std::move(operands));
    const auto recursive = recursiveVariables_.find(id);
    if (recursive == recursiveVariables_.end()) return copy;
    const Expr& variable = survey_.expr(recursive->second);
    return makeLet(variable, std::move(copy), variable);
  }

  const Survey& survey_;
  const std::vector<bool>& dissolves_;
  std::vector<NodeId> valueOf_;
  /// By the function.
  std::map<NodeId, NodeId> recursiveVariables_;
  std::vector<Expr> made_;
};

}  // namespace

Module dissolveLets(const Survey& survey, const std::vector<bool>& dissolves) {
  return Dissolver(survey, dissolves).run();
}

}  // namespace relayscope
