#include "core/passes/survey.h"

#include <algorithm>

#include "core/ir/graph.h"
#include "core/ir/infer.h"

namespace relayscope {

Survey::Survey(Module source)
    : module(std::move(source)),
      graph(indexModule(module, SideValues::Omit)),
      deductions(inferModule(module, graph, {.goal = InferenceGoal::Describe})) {
  for (size_t i = 0; i < module.functions.size(); ++i) globals_[module.functions[i].name] = graph.functions[i];
}

bool Survey::isInside(NodeId id, NodeId owner) const {
  for (ScopeId scope = graph.nodes[id].scope; scope != kNoId; scope = graph.scopes[scope].parent) {
    if (graph.scopes[scope].owner == owner) return true;
  }
  return false;
}

NodeId Survey::globalAround(NodeId id) const {
  // A function is the last of its nodes.
  return *std::lower_bound(graph.functions.begin(), graph.functions.end(), id);
}

bool Survey::isExempt(NodeId id) const { return !isOptimizable(expr(globalAround(id))); }

NodeId Survey::functionNamed(NodeId global) const { return globals_.at(expr(global)->symbol); }

Expr Survey::copy(NodeId id, std::vector<Expr> newOperands) const {
  return expr(id)->kind == ExprKind::Var ? expr(id) : copyNode(*expr(id), std::move(newOperands));
}

Module Survey::rebuild(std::vector<Expr>& made, const Maker& make, const Redirect& redirect) const {
  made.assign(size(), nullptr);
  struct Pending {
    NodeId id;
    std::vector<Expr> operands{};
  };
  // Only a redirection can lead to a node whose turn has not come yet.
  std::vector<Pending> pending;
  for (NodeId next = 0; next < size(); ++next) {
    if (!made[next]) pending.push_back({next});
    while (!pending.empty()) {
      auto& [id, ready] = pending.back();
      if (ready.size() == operands(id).size()) {
        made[id] = make(id, std::move(ready));
        pending.pop_back();
        continue;
      }
      const NodeId operand = redirect ? redirect(id, ready.size()) : operands(id)[ready.size()];
      if (operand == kNoId || made[operand]) {
        ready.push_back(operand == kNoId ? nullptr : made[operand]);
      } else {
        pending.push_back({operand});
      }
    }
  }
  Module result = module;
  for (size_t i = 0; i < result.functions.size(); ++i) result.functions[i].function = made[graph.functions[i]];
  return result;
}

bool isMarked(const Expr& function, std::string_view attribute) {
  const Attribute* value =
      function->kind == ExprKind::Function ? findAttribute(function->attributes, attribute) : nullptr;
  return value != nullptr && (value->whole != 0 || !value->text.empty());
}

bool isOptimizable(const Expr& function) {
  return !isMarked(function, "Compiler") && !isMarked(function, "Extern") && !isMarked(function, "SkipOptimization");
}

}  // namespace relayscope
