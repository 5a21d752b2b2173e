// DeadCodeElimination drops the lets whose variables are never used, unless their values have effects. With
// `inline_once`, a value that is used once also moves to that place.
//
//     let %a = exp(%x);
//     let %b = log(%a);          =>    let %c = negative(%x);
//     let %c = negative(%x);           add(%c, %c)
//     add(%c, %c)
#include "core/passes/effects.h"
#include "core/passes/pass.h"
#include "core/passes/restructure/lets.h"

namespace relayscope {
namespace {

/// TVM counts dropout, which draws random numbers in training.
bool touchesState(const ExprNode& node) {
  if (node.kind != ExprKind::Call) return node.kind == ExprKind::RefRead || node.kind == ExprKind::RefWrite;
  return node.symbol == "nn.dropout" || node.symbol == "memory.kill" || node.symbol == "vm.invoke_tvm_op";
}

/// How often each let's variable is used by what is live; only 0, 1 and more are told apart.
std::vector<uint32_t> countUses(const Survey& survey, const std::vector<bool>& impure) {
  struct Visit {
    NodeId id;
    /// Of the functions around it.
    uint32_t depth;
  };
  std::vector<uint32_t> uses(survey.size());
  std::vector<uint8_t> visits(survey.size());
  std::vector<Visit> values(survey.size(), {kNoId, 0});
  std::vector<Visit> pending;
  for (const NodeId function : survey.graph.functions) pending.push_back({function, 0});
  while (!pending.empty()) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    // What lies below a shared node is used twice, and a third visit would tell nothing more.
    if (visits[id] == 2) continue;
    ++visits[id];
    const std::vector<NodeId>& operands = survey.operands(id);
    const ExprKind kind = survey.expr(id)->kind;
    if (kind == ExprKind::Let) {
      visits[id] = 2;
      values[operands[0]] = {operands[1], depth};
      pending.push_back({operands[2], depth});
      if (impure[operands[1]]) pending.push_back({operands[1], depth});
    } else if (const Visit value = values[id]; value.id != kNoId) {
      if (uses[id] == 0 && !impure[value.id]) pending.push_back({value.id, depth});
      // A function may be called any number of times.
      uses[id] += depth > value.depth ? 2 : 1;
    } else {
      const uint32_t inner = kind == ExprKind::Function ? depth + 1 : depth;
      for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand)
        pending.push_back({*operand, inner});
    }
  }
  return uses;
}

}  // namespace

Module eliminateDeadCode(const Module& module, const PassContext& context) {
  const Survey survey(withoutUnusedLines(module));
  const bool ignoresEffects = context.option("ignore_impurity").whole != 0;
  const std::vector<bool> impure =
      ignoresEffects ? std::vector<bool>(survey.size()) : findEffects(survey, touchesState);
  const std::vector<uint32_t> uses = countUses(survey, impure);
  const uint32_t mostUses = context.option("inline_once").whole != 0 ? 1 : 0;
  std::vector<bool> dissolves(survey.size());
  for (NodeId id = 0; id < survey.size(); ++id) {
    const std::vector<NodeId>& operands = survey.operands(id);
    dissolves[id] = survey.expr(id)->kind == ExprKind::Let && !impure[operands[1]] && uses[operands[0]] <= mostUses;
  }
  return dissolveLets(survey, dissolves);
}

}  // namespace relayscope
