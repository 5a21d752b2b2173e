#include "core/backend/kernel_nodes.h"

#include <algorithm>
#include <map>
#include <set>

namespace relayscope {

KernelNodes KernelNodes::ofCall(const Program& program, NodeId call) {
  KernelNodes nodes{{}, {call}, {call}};
  for (const NodeId argument : program.nodes[call].arguments) {
    if (std::count(nodes.inputs.begin(), nodes.inputs.end(), argument) == 0) nodes.inputs.push_back(argument);
  }
  return nodes;
}

std::optional<KernelNodes> KernelNodes::ofFunction(const Program& program, NodeId function) {
  if (!isPrimitive(program.graph.nodes[function].expr)) return std::nullopt;
  const Program::Block& body = program.blocks[program.graph.nodes[function].inner[0]];
  KernelNodes nodes{program.graph.bodyOf(function).variables, body.statements, {body.result}};
  std::set<NodeId> constants;
  const auto canUse = [&](NodeId id) {
    if (program.expr(id).kind != ExprKind::Constant) return program.nodes[id].function == function;
    if (constants.insert(id).second) nodes.inputs.push_back(id);
    return true;
  };
  for (const NodeId member : body.statements) {
    const std::vector<NodeId>& arguments = program.nodes[member].arguments;
    if (program.isControl(member) || !std::all_of(arguments.begin(), arguments.end(), canUse)) return std::nullopt;
  }
  return canUse(body.result) ? std::optional(std::move(nodes)) : std::nullopt;
}

KernelRequest requestFor(const Program& program, const KernelNodes& nodes,
                         const std::function<bool(NodeId)>& isInvariant) {
  KernelRequest request;
  std::map<NodeId, size_t> indices;
  for (const NodeId id : nodes.inputs) {
    indices.emplace(id, indices.size());
    request.inputs.push_back({{}, isInvariant(id), isInvariant(id) && program.expr(id).value});
  }
  for (const NodeId id : nodes.members) {
    std::vector<size_t> operands;
    for (const NodeId argument : program.nodes[id].arguments) operands.push_back(indices.at(argument));
    indices.emplace(id, indices.size());
    request.members.push_back({{}, &program.expr(id), std::move(operands), id});
  }
  for (const NodeId id : nodes.outputs) request.outputs.push_back(indices.at(id));
  return request;
}

std::optional<size_t> deduceMembers(KernelRequest& request) {
  size_t index = 0;
  for (; index < request.inputs.size(); ++index) {
    if (!request.inputs[index].type.isStatic()) return index;
  }
  for (KernelRequest::Member& member : request.members) {
    std::vector<Deduction> operands;
    for (const size_t operand : member.operands) operands.push_back(request.at(operand));
    static_cast<Deduction&>(member) = deduce(*member.expr, operands);
    if (!member.type.isStatic()) return index;
    ++index;
  }
  return std::nullopt;
}

}  // namespace relayscope
