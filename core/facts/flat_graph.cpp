#include "core/facts/flat_graph.h"

#include <utility>

namespace relayscope {
namespace {

/// Whether the node is evaluated at most once in a run.
bool isFlat(const Program& program, NodeId id) {
  constexpr int kDeepestCall = 64;
  for (int depth = 0; depth < kDeepestCall && id != kNoId; ++depth) {
    const NodeId function = program.nodes[id].function;
    if (function == kNoId || function == program.main) return true;
    id = program.soleCallOf(function);
  }
  return false;
}

}  // namespace

FlatGraph::FlatGraph(const Program& program, const std::vector<NodeId>& listed, const std::map<NodeId, Type>& given)
    : nodes_(program.nodes.size()) {
  connect(program, listed, given);
  sort(program, listed);
}

void FlatGraph::connect(const Program& program, const std::vector<NodeId>& listed,
                        const std::map<NodeId, Type>& given) {
  std::vector<NodeId> passed(size(), kNoId);
  for (NodeId function = 0; function < size(); ++function) {
    const NodeId call = program.soleCallOf(function);
    if (!isFlat(program, call)) continue;
    const std::vector<NodeId>& variables = program.graph.bodyOf(function).variables;
    for (size_t i = 0; i < variables.size(); ++i) passed[variables[i]] = program.nodes[call].arguments[i + 1];
  }
  for (const NodeId id : listed) {
    Node& node = nodes_[id];
    const ExprKind kind = program.expr(id).kind;
    const std::vector<NodeId>& arguments = program.nodes[id].arguments;
    const bool isSoleCall = kind == ExprKind::Apply && program.soleCallOf(arguments[0]) == id;
    if (given.contains(id) || kind == ExprKind::Function) continue;
    node.computable = (isSoleCall || !program.isControl(id)) && isFlat(program, id);
    node.inputs = program.isControl(id) ? program.nodes[id].dependencies : arguments;
    if (isSoleCall && node.computable) node.inputs = {program.resultOf(arguments[0])};
    for (NodeId& input : node.inputs) {
      while (passed[input] != kNoId) input = passed[input];
      nodes_[input].users.push_back(id);
    }
  }
}

void FlatGraph::sort(const Program& program, const std::vector<NodeId>& listed) {
  // The body of a loop or branch comes after all else that the loop or branch reads.
  std::vector<std::vector<NodeId>> contents(size());
  for (const NodeId id : listed) {
    if (program.nodes[id].enclosure != kNoId) contents[program.nodes[id].enclosure].push_back(id);
  }
  const auto isFunction = [&](NodeId id) { return program.expr(id).kind == ExprKind::Function; };
  std::vector<std::pair<NodeId, bool>> pending;
  const auto await = [&](const std::vector<NodeId>& ids, auto wanted) {
    for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
      if (wanted(*id)) pending.emplace_back(*id, false);
    }
  };
  await(listed, [](NodeId) { return true; });
  await(listed, [&](NodeId id) { return program.nodes[id].enclosure == kNoId && !isFunction(id); });
  std::vector<bool> seen(size());
  while (!pending.empty()) {
    const auto [id, ready] = pending.back();
    pending.pop_back();
    if (ready) {
      nodes_[id].position = static_cast<uint32_t>(order_.size());
      order_.push_back(id);
    }
    if (seen[id]) continue;
    seen[id] = true;
    pending.emplace_back(id, true);
    await(contents[id], [](NodeId) { return true; });
    await(nodes_[id].inputs, isFunction);
    await(nodes_[id].inputs, [&](NodeId input) { return !isFunction(input); });
  }
}

}  // namespace relayscope
