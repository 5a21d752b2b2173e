#include "core/run/deciders.h"

#include <algorithm>
#include <set>

namespace relayscope {
namespace {

/// Finds the calls that a block ends with, and the values that choose among them and their callees.
void followTails(const Program& program, ScopeId scope, std::vector<NodeId>& calls, std::vector<NodeId>& choosers) {
  const Program::Block& block = program.blocks[scope];
  const NodeId last = block.result;
  const ExprKind kind = program.expr(last).kind;
  if (block.statements.empty() || block.statements.back() != last) return;
  if (kind != ExprKind::Apply && kind != ExprKind::If && kind != ExprKind::Match) return;
  choosers.push_back(program.nodes[last].arguments[0]);
  if (kind == ExprKind::Apply) calls.push_back(last);
  for (const ScopeId branch : program.graph.nodes[last].inner) followTails(program, branch, calls, choosers);
}

}  // namespace

std::vector<size_t> decidersOf(const Program& program, NodeId function) {
  const std::vector<NodeId>& parameters = program.graph.bodyOf(function).variables;
  std::vector<NodeId> calls;
  std::vector<NodeId> pending;
  followTails(program, program.graph.nodes[function].inner[0], calls, pending);
  std::vector<size_t> deciders;
  for (std::set<NodeId> seen; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    const Program::Node& node = program.nodes[id];
    if (node.function != function || !seen.insert(id).second) continue;
    const bool isFunction = program.expr(id).kind == ExprKind::Function;
    const std::vector<NodeId>& used = isFunction ? program.routines.at(id).captures : node.arguments;
    pending.insert(pending.end(), used.begin(), used.end());
    for (const ScopeId scope : program.graph.nodes[id].inner) pending.push_back(program.blocks[scope].result);
    const auto position = static_cast<size_t>(std::ranges::find(parameters, id) - parameters.begin());
    if (position == parameters.size()) continue;
    deciders.push_back(position);
    for (const NodeId call : calls) {
      const std::vector<NodeId>& arguments = program.nodes[call].arguments;
      if (position + 1 < arguments.size()) pending.push_back(arguments[position + 1]);
    }
  }
  return deciders;
}

}  // namespace relayscope
