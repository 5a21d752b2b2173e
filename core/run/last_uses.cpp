#include "core/run/last_uses.h"

#include <algorithm>
#include <unordered_map>

namespace relayscope {
namespace {

/// What the statement reads, in its branches too, and what it captures.
std::vector<NodeId> readsOf(const Program& program, NodeId statement) {
  std::vector<NodeId> reads;
  const auto append = [](std::vector<NodeId>& ids, const std::vector<NodeId>& more) {
    ids.insert(ids.end(), more.begin(), more.end());
  };
  for (std::vector<NodeId> pending = {statement}; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (program.expr(id).kind == ExprKind::Function) {
      append(reads, program.routines.at(id).captures);
      continue;
    }
    append(reads, program.nodes[id].arguments);
    for (const ScopeId branch : program.graph.nodes[id].inner) {
      reads.push_back(program.blocks[branch].result);
      append(pending, program.blocks[branch].statements);
    }
  }
  return reads;
}

}  // namespace

LastUses findLastUses(const Plan& plan, ScopeId scope) {
  const Program& program = plan.program();
  const Program::Block& block = program.blocks[scope];
  std::unordered_map<NodeId, uint32_t> ends;
  for (const NodeId id : program.graph.scopes[scope].variables) ends[id] = 0;
  for (uint32_t i = 0; i < block.statements.size(); ++i) ends[block.statements[i]] = i + 1;
  std::unordered_map<NodeId, uint32_t> lasts = ends;
  for (const NodeId id : block.statements) {
    // A group is evaluated at its last member.
    const auto step = plan.innerSteps.find(id);
    const uint32_t end = ends.at(step == plan.innerSteps.end() ? id : step->second->members.back());
    lasts[id] = std::max(lasts[id], end);
    for (const NodeId read : readsOf(program, id)) {
      if (const auto last = lasts.find(read); last != lasts.end()) last->second = std::max(last->second, end);
    }
  }
  LastUses uses;
  for (const auto& [id, end] : lasts) {
    // What is set stays in the trace's values, which are also the locals of main's branches.
    if (id != block.result && !plan.key.given.contains(id)) uses.emplace_back(end, id);
  }
  std::ranges::sort(uses);
  return uses;
}

}  // namespace relayscope
