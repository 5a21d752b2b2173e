#include "core/run/fusion.h"

#include <algorithm>

namespace relayscope {
namespace {

/// Each member may need a tile of scratch memory, and together they should fit the first-level cache.
constexpr size_t kLargestGroup = 24;

/// Whether a node with an argument in the group can be its next member.
bool follows(const Program& program, const std::vector<Deduction>& deductions, NodeId id, FusionRole role,
             const Group& group) {
  const ExprNode& expr = program.expr(id);
  const std::vector<NodeId>& arguments = program.nodes[id].arguments;
  const auto isMember = [&](NodeId other) { return std::ranges::count(group.members, other) > 0; };
  if (expr.kind == ExprKind::Field) return expr.index == 0 && deductions[arguments[0]].type.isTuple();
  if (role == FusionRole::Reshape) return group.role == FusionRole::Product && isMember(arguments[0]);
  if (role != FusionRole::Elementwise) return false;
  const Type& type = deductions[id].type.isTuple() ? deductions[id].type.parts()[0] : deductions[id].type;
  return std::ranges::all_of(arguments, [&](NodeId argument) {
    const Type& operand = deductions[argument].type;
    return !isMember(argument) || (operand.isTensor() && operand.shape() == type.shape());
  });
}

class Grouper {
 public:
  Grouper(const Program& program, const std::vector<Deduction>& deductions, const Backend* backend)
      : program_(program), deductions_(deductions), backend_(backend), groupOf_(program.nodes.size(), kNoId) {}

  void add(NodeId id, size_t position, bool fusable) {
    const FusionRole role = fusable ? roleOf(program_, deductions_, *backend_, id) : FusionRole::None;
    uint32_t chosen = kNoId;
    for (const NodeId argument : program_.nodes[id].arguments) {
      const uint32_t group = groupOf_[argument];
      if (!fusable || group == kNoId || !canJoin(id, role, group)) continue;
      if (chosen == kNoId || groups_[group].last > groups_[chosen].last) chosen = group;
    }
    // A group runs where its last member stands, so it cannot grow once anything else has used it.
    const Program::Node& node = program_.nodes[id];
    for (const NodeId dependency : node.enclosure == kNoId ? node.dependencies : node.arguments) {
      if (groupOf_[dependency] != kNoId && groupOf_[dependency] != chosen) groups_[groupOf_[dependency]].open = false;
    }
    if (chosen == kNoId) {
      chosen = static_cast<uint32_t>(groups_.size());
      groups_.push_back({{{}, role}, position, role != FusionRole::None && role != FusionRole::Reshape});
    }
    groups_[chosen].group.members.push_back(id);
    groups_[chosen].last = position;
    groupOf_[id] = chosen;
  }

  std::vector<Group> finish(size_t positions) {
    std::vector<Group> ordered(positions);
    for (Growing& growing : groups_) ordered[growing.last] = std::move(growing.group);
    std::erase_if(ordered, [](const Group& group) { return group.members.empty(); });
    return ordered;
  }

 private:
  struct Growing {
    Group group;
    size_t last;
    bool open;
  };

  bool canJoin(NodeId id, FusionRole role, uint32_t index) const {
    const Growing& growing = groups_[index];
    if (!growing.open || growing.group.members.size() == kLargestGroup) return false;
    return follows(program_, deductions_, id, role, growing.group);
  }

  const Program& program_;
  const std::vector<Deduction>& deductions_;
  const Backend* backend_;
  std::vector<uint32_t> groupOf_;
  std::vector<Growing> groups_;
};

}  // namespace

FusionRole roleOf(const Program& program, const std::vector<Deduction>& deductions, const Backend& backend, NodeId id) {
  if (program.expr(id).op == nullptr || !deductions[id].type.isStatic()) return FusionRole::None;
  std::vector<Type> types;
  for (const NodeId argument : program.nodes[id].arguments) {
    if (!deductions[argument].type.isStatic()) return FusionRole::None;
    types.push_back(deductions[argument].type);
  }
  return backend.roleOf(program.expr(id), types, deductions[id].type);
}

bool fitTogether(const Program& program, const std::vector<Deduction>& deductions, const Backend& backend,
                 const std::vector<NodeId>& members) {
  Group group;
  for (const NodeId id : members) {
    const FusionRole role = roleOf(program, deductions, backend, id);
    if (group.members.empty()) group.role = role;
    if (!group.members.empty() && !follows(program, deductions, id, role, group)) return false;
    group.members.push_back(id);
  }
  return true;
}

std::vector<Group> groupStatements(const Program& program, const std::vector<Deduction>& deductions,
                                   const std::vector<NodeId>& statements, const std::vector<bool>& alone,
                                   const Backend* backend) {
  Grouper grouper(program, deductions, backend);
  for (size_t i = 0; i < statements.size(); ++i) {
    grouper.add(statements[i], i, backend != nullptr && !alone[statements[i]]);
  }
  return grouper.finish(statements.size());
}

}  // namespace relayscope
