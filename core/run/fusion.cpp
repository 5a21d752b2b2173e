#include "core/run/fusion.h"

#include <algorithm>
#include <optional>

namespace relayscope {
namespace {

/// Each member may need a tile of scratch memory, and together they should fit the first-level cache.
constexpr size_t kLargestGroup = 24;

/// Stands for a `?` until the run tells what it is.
constexpr int64_t kLikelyExtent = 8;

bool startsGroup(FusionRole role) { return role != FusionRole::None && role != FusionRole::Reshape; }

struct Operand {
  const Type& type;
  bool isMember;
};

/// Whether a node with an operand in a group can be its next member. `head` is the role of the first.
bool follows(const ExprNode& expr, FusionRole role, const Type& result, const std::vector<Operand>& operands,
             FusionRole head) {
  if (expr.kind == ExprKind::Field) return expr.index == 0 && operands[0].type.isTuple();
  if (role == FusionRole::Reshape) return head == FusionRole::Product && operands[0].isMember && result.isStatic();
  if (role != FusionRole::Elementwise) return false;
  const Shape& shape = (result.isTuple() ? result.parts()[0] : result).shape();
  return std::ranges::all_of(operands, [&](const Operand& operand) {
    return !operand.isMember || (operand.type.isTensor() && operand.type.shape() == shape);
  });
}

/// Unknown if more than extents is open.
Type likelyType(const Type& type) {
  if (type.isStatic()) return type;
  if (!type.isTensor()) return {};
  Shape shape = type.shape();
  std::ranges::replace(shape, kAnyExtent, kLikelyExtent);
  try {
    return Type::tensor(type.dtype(), std::move(shape));
  } catch (const Error&) {
    return {};  // It would be beyond the limits.
  }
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
      groups_.push_back({{{}, role}, position, startsGroup(role)});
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
    std::vector<Operand> operands;
    for (const NodeId argument : program_.nodes[id].arguments)
      operands.push_back({deductions_[argument].type, groupOf_[argument] == index});
    return follows(program_.expr(id), role, deductions_[id].type, operands, growing.group.role);
  }

  const Program& program_;
  const std::vector<Deduction>& deductions_;
  const Backend* backend_;
  std::vector<uint32_t> groupOf_;
  std::vector<Growing> groups_;
};

}  // namespace

FusionRole roleOf(const Program& program, const std::vector<Deduction>& deductions, const Backend& backend, NodeId id) {
  const Type result = likelyType(deductions[id].type);
  if (program.expr(id).op == nullptr || result.isUnknown()) return FusionRole::None;
  std::vector<Type> types;
  for (const NodeId argument : program.nodes[id].arguments) {
    if (types.emplace_back(likelyType(deductions[argument].type)).isUnknown()) return FusionRole::None;
  }
  return backend.roleOf(program.expr(id), types, result);
}

bool isGroup(const KernelRequest& request, const Backend& backend) {
  std::optional<FusionRole> head;
  for (const KernelRequest::Member& member : request.members) {
    std::vector<Type> types;
    std::vector<Operand> operands;
    for (const size_t operand : member.operands) {
      types.push_back(request.at(operand).type);
      operands.push_back({request.at(operand).type, operand >= request.inputs.size()});
    }
    const FusionRole role =
        member.expr->op == nullptr ? FusionRole::None : backend.roleOf(*member.expr, types, member.type);
    if (head ? !follows(*member.expr, role, member.type, operands, *head) : !startsGroup(role)) return false;
    if (!head) head = role;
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
