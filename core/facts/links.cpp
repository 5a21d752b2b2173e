#include "core/facts/links.h"

namespace relayscope {
namespace {

/// For each node, the one whose value it only passes on, or itself. Fields are left to findMakers().
std::vector<NodeId> findPassed(const Program& program) {
  std::vector<NodeId> passed;
  passed.reserve(program.nodes.size());
  for (const Program::Node& node : program.nodes) passed.push_back(node.source);
  for (NodeId function = 0; function < passed.size(); ++function) {
    const NodeId call = program.soleCallOf(function);
    if (call == kNoId) continue;
    passed[call] = program.resultOf(function);
    const std::vector<NodeId>& variables = program.graph.bodyOf(function).variables;
    for (size_t i = 0; i < variables.size(); ++i) passed[variables[i]] = program.nodes[call].arguments[i + 1];
  }
  return passed;
}

}  // namespace

const Type& leadingType(const Type& type) { return type.isTuple() && !type.parts().empty() ? type.parts()[0] : type; }

Links::Links(const Program& program) : makers_(program.nodes.size(), kNoId), links_(program.nodes.size()) {
  findMakers(program);
  for (NodeId id = 0; id < makers_.size(); ++id) {
    if (makers_[id] == id) linkTo(program, id);
  }
}

void Links::findMakers(const Program& program) {
  const std::vector<NodeId> passed = findPassed(program);
  const auto stepBack = [&](NodeId id) {
    if (program.expr(id).kind != ExprKind::Field) return passed[id];
    const NodeId whole = program.nodes[id].arguments[0];
    if (makers_[whole] == kNoId) return whole;
    const std::vector<NodeId>& fields = program.nodes[makers_[whole]].arguments;
    const uint32_t index = program.expr(id).index;
    return program.expr(makers_[whole]).kind == ExprKind::Tuple && index < fields.size() ? fields[index] : id;
  };
  std::vector<NodeId> pending;
  for (NodeId root = 0; root < makers_.size(); ++root) {
    if (makers_[root] == kNoId) pending.push_back(root);
    while (!pending.empty()) {
      const NodeId id = pending.back();
      makers_[id] = id;  // For now, which ends the cycle in a function that only it calls.
      const NodeId earlier = stepBack(id);
      if (makers_[earlier] == kNoId) {
        pending.push_back(earlier);
      } else {
        makers_[id] = makers_[earlier];
        pending.pop_back();
      }
    }
  }
}

void Links::linkTo(const Program& program, NodeId id) {
  const ExprNode& expr = program.expr(id);
  const std::vector<NodeId>& arguments = program.nodes[id].arguments;
  for (size_t i = 0; expr.op != nullptr && i < arguments.size(); ++i) {
    if (expr.op->operands[i] != OperandRole::Data) continue;
    const NodeId data = makers_[arguments[i]];
    const bool isTuple = program.expr(data).kind == ExprKind::Tuple;
    for (const NodeId part : isTuple ? std::span(program.nodes[data].arguments) : std::span(&data, 1)) add(part, id, i);
  }
  if (expr.kind == ExprKind::Field && program.expr(makers_[arguments[0]]).op != nullptr) add(arguments[0], id);
  if (expr.kind == ExprKind::If || expr.kind == ExprKind::Match) {
    for (const ScopeId branch : program.graph.nodes[id].inner) add(program.blocks[branch].result, id);
  }
  if (expr.kind == ExprKind::Apply && program.expr(arguments[0]).kind == ExprKind::Function) {
    const std::vector<NodeId>& variables = program.graph.bodyOf(arguments[0]).variables;
    for (size_t i = 0; i < variables.size() && i + 1 < arguments.size(); ++i) add(arguments[i + 1], variables[i]);
    add(program.resultOf(arguments[0]), id);
  }
}

void Links::add(NodeId from, NodeId to, size_t position) {
  const Link link{makers_[from], to, position};
  links_[link.from].push_back(link);
  links_[link.to].push_back(link);
}

}  // namespace relayscope
