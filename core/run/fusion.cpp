#include "core/run/fusion.h"

#include <algorithm>

namespace relayscope {
namespace {

/// Each member may need a tile of scratch memory, and together they should fit the first-level cache.
constexpr size_t kLargestGroup = 24;

class Grouper {
 public:
  Grouper(const Program& program, const std::vector<Deduction>& deductions, const Backend* backend)
      : program_(program), deductions_(deductions), backend_(backend), groupOf_(program.nodes.size(), kNoId) {}

  void add(NodeId id, size_t position, bool fusable) {
    const FusionRole role = fusable ? roleOf(id) : FusionRole::None;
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

  FusionRole roleOf(NodeId id) const {
    if (program_.expr(id).op == nullptr || !deductions_[id].type.isStatic()) return FusionRole::None;
    std::vector<Type> types;
    for (const NodeId argument : program_.nodes[id].arguments) {
      if (!deductions_[argument].type.isStatic()) return FusionRole::None;
      types.push_back(deductions_[argument].type);
    }
    return backend_->roleOf(program_.expr(id), types, deductions_[id].type);
  }

  bool canJoin(NodeId id, FusionRole role, uint32_t index) const {
    const Growing& growing = groups_[index];
    if (!growing.open || growing.group.members.size() == kLargestGroup) return false;
    const ExprNode& expr = program_.expr(id);
    const std::vector<NodeId>& arguments = program_.nodes[id].arguments;
    if (expr.kind == ExprKind::Field) return expr.index == 0 && deductions_[arguments[0]].type.isTuple();
    if (role == FusionRole::Reshape)
      return growing.group.role == FusionRole::Product && groupOf_[arguments[0]] == index;
    if (role != FusionRole::Elementwise) return false;
    const Type& type = deductions_[id].type.isTuple() ? deductions_[id].type.parts()[0] : deductions_[id].type;
    return std::all_of(arguments.begin(), arguments.end(), [&](NodeId argument) {
      const Type& operand = deductions_[argument].type;
      return groupOf_[argument] != index || (operand.isTensor() && operand.shape() == type.shape());
    });
  }

  const Program& program_;
  const std::vector<Deduction>& deductions_;
  const Backend* backend_;
  std::vector<uint32_t> groupOf_;
  std::vector<Growing> groups_;
};

}  // namespace

std::vector<Group> groupStatements(const Program& program, const std::vector<Deduction>& deductions,
                                   const std::vector<NodeId>& statements, const std::vector<bool>& precomputed,
                                   const Backend* backend) {
  Grouper grouper(program, deductions, backend);
  for (size_t i = 0; i < statements.size(); ++i) {
    grouper.add(statements[i], i, backend != nullptr && !precomputed[statements[i]]);
  }
  return grouper.finish(statements.size());
}

}  // namespace relayscope
