#include "core/facts/links.h"

#include "core/base/lists.h"

namespace relayscope {
namespace {

/// For each node, the one whose value it only passes on, or itself. Fields are left to findMakers().
std::vector<NodeId> findPassed(const Program& program) {
  std::vector<NodeId> passed = mapped(program.nodes, &Program::Node::source);
  for (NodeId function = 0; function < passed.size(); ++function) {
    for (const Link& link : passingsOf(program, program.soleCallOf(function))) passed[link.to] = link.from;
  }
  return passed;
}

}  // namespace

Type leadingType(const Type& type) { return type.isTuple() && !type.parts().empty() ? type.parts()[0] : type; }

std::vector<Link> passingsOf(const Program& program, NodeId call) {
  if (call == kNoId || program.expr(call).kind != ExprKind::Apply) return {};
  const std::vector<NodeId>& arguments = program.nodes[call].arguments;
  if (program.expr(arguments[0]).kind != ExprKind::Function) return {};
  const std::vector<NodeId>& parameters = program.graph.bodyOf(arguments[0]).variables;
  std::vector<Link> links;
  for (size_t i = 0; i < parameters.size() && i + 1 < arguments.size(); ++i)
    links.push_back({arguments[i + 1], parameters[i]});
  links.push_back({program.resultOf(arguments[0]), call});
  return links;
}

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
  for (const Link& link : passingsOf(program, id)) add(link.from, link.to);
}

void Links::add(NodeId from, NodeId to, size_t position) {
  const Link link{makers_[from], to, position};
  links_[link.from].push_back(link);
  links_[link.to].push_back(link);
}

}  // namespace relayscope
