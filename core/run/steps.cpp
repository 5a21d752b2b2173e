#include "core/run/steps.h"

#include <algorithm>

#include "core/run/fusion.h"

namespace relayscope {
namespace {

/// Views cost nothing to make again, but a read should not have to walk an endless row of them.
constexpr size_t kLongestRedo = 32;

bool holds(const std::vector<NodeId>& ids, NodeId id) { return std::ranges::find(ids, id) != ids.end(); }

double bytesOf(const Type& type) {
  if (!type.isStatic()) return 0;
  if (type.isTensor()) {
    return static_cast<double>(elementCount(type.shape())) * static_cast<double>(bytesPerElement(type.dtype()));
  }
  double bytes = 0;
  for (const Type& part : type.parts()) bytes += bytesOf(part);
  return bytes;
}

class StepLayout {
 public:
  explicit StepLayout(Plan& plan)
      : plan_(plan),
        program_(plan.program()),
        usedOutsideGroup_(program_.nodes.size()),
        usedByRun_(program_.nodes.size()),
        isOutput_(program_.nodes.size()),
        neededToRedo_(program_.nodes.size()),
        redoLength_(program_.nodes.size()) {}

  void run(const std::vector<Deduction>& deductions) {
    plan_.retention.assign(program_.nodes.size(), Retention::Always);
    std::vector<NodeId> statements = program_.mainBlock().statements;
    std::erase_if(statements, [&](NodeId id) { return !plan_.runs(id); });
    const std::vector<Group> groups =
        groupStatements(program_, deductions, statements, plan_.precomputed, plan_.key.backend);
    for (const NodeId output : plan_.selection.outputs) isOutput_[output] = usedOutsideGroup_[output] = true;
    findNeededToRedo(statements);
    for (const Group& group : groups) {
      for (const NodeId input : inputsOf(group.members)) {
        usedOutsideGroup_[input] = true;
        if (!plan_.precomputed[group.members[0]]) usedByRun_[input] = true;
      }
    }
    for (const Group& group : groups) addGroup(group);
    findLastUses();
  }

 private:
  std::vector<NodeId> inputsOf(const std::vector<NodeId>& members) const {
    if (members.size() == 1) {
      return plan_.initialValues[members[0]] ? std::vector<NodeId>{} : program_.nodes[members[0]].dependencies;
    }
    std::vector<NodeId> inputs;
    for (const NodeId member : members) {
      for (const NodeId dependency : program_.nodes[member].dependencies) {
        if (!holds(members, dependency) && !holds(inputs, dependency)) inputs.push_back(dependency);
      }
    }
    return inputs;
  }

  void findNeededToRedo(const std::vector<NodeId>& statements) {
    for (auto id = statements.rbegin(); id != statements.rend(); ++id) {
      if (program_.isControl(*id) || isOutput_[*id] || !(plan_.selection.kept[*id] || neededToRedo_[*id])) continue;
      for (const NodeId argument : program_.nodes[*id].arguments) neededToRedo_[argument] = true;
    }
  }

  bool isFreeToRedo(NodeId id) const {
    const Operator* op = program_.expr(id).op;
    const bool computes =
        is(op, Computation::Cast, Family::Resampling) || (is(op, Family::Indexing) && is(op, Computation::Pick));
    const bool isView = op == nullptr || (op->reads == Reads::Views && !computes);
    return isView && redoLength_[id] < kLongestRedo;
  }

  /// Whether what follows the first member uses nothing but it and weights.
  bool dependsOnHeadAlone(const Group& group) const {
    return std::all_of(group.members.begin() + 1, group.members.end(), [&](NodeId member) {
      const std::vector<NodeId>& arguments = program_.nodes[member].arguments;
      return std::all_of(arguments.begin(), arguments.end(), [&](NodeId argument) {
        return plan_.precomputed[argument] || holds(group.members, argument);
      });
    });
  }

  /// Keeping is not storing: of a group, only what would be slow to compute again is stored.
  Retention retentionOf(NodeId id, const Group& group) const {
    if (plan_.initialValues[id] || isOutput_[id]) return Retention::Always;
    // Only a run can call a function, so its result cannot be computed again.
    if (program_.isControl(id))
      return plan_.selection.kept[id] || neededToRedo_[id] ? Retention::Always : Retention::Drop;
    if (plan_.precomputed[id]) return usedByRun_[id] ? Retention::Always : Retention::Drop;
    if (!plan_.selection.kept[id]) return Retention::Drop;
    if (plan_.key.wanted.keep) return Retention::WithinBudget;
    if (group.members.size() == 1) return isFreeToRedo(id) ? Retention::Drop : Retention::WithinBudget;
    const bool heavyHead = group.role != FusionRole::Elementwise;
    if (heavyHead && id == group.members[0]) return Retention::WithinBudget;
    return usedOutsideGroup_[id] && !(heavyHead && dependsOnHeadAlone(group)) ? Retention::WithinBudget
                                                                              : Retention::Drop;
  }

  void addGroup(const Group& group) {
    Step step{{.inputs = inputsOf(group.members), .members = group.members}};
    for (const NodeId id : group.members) {
      for (const NodeId argument : program_.nodes[id].arguments) {
        if (plan_.retention[argument] != Retention::Drop) continue;
        redoLength_[id] = std::max(redoLength_[id], redoLength_[argument] + 1);
      }
      plan_.retention[id] = retentionOf(id, group);
      if (plan_.retention[id] == Retention::WithinBudget) plan_.retainedBytes += bytesOf(plan_.types[id]);
      if (usedOutsideGroup_[id] || plan_.retention[id] != Retention::Drop || id == group.members.back()) {
        step.outputs.push_back(id);
      }
    }
    if (group.members.size() > 1) step.kernel = compileStep(plan_, step);
    plan_.steps.push_back(std::move(step));
  }

  void findLastUses() {
    std::vector<bool> usedLater(program_.nodes.size());
    for (auto step = plan_.steps.rbegin(); step != plan_.steps.rend(); ++step) {
      for (const std::vector<NodeId>* ids : {&step->members, &step->inputs}) {
        for (const NodeId id : *ids) {
          if (!usedLater[id] && plan_.retention[id] != Retention::Always) step->lastUses.push_back(id);
          usedLater[id] = true;
        }
      }
    }
  }

  Plan& plan_;
  const Program& program_;
  std::vector<bool> usedOutsideGroup_;
  /// By a step that every run takes.
  std::vector<bool> usedByRun_;
  std::vector<bool> isOutput_;
  /// What a kept node may have to be computed from again.
  std::vector<bool> neededToRedo_;
  /// The longest row of dropped nodes that leads to each.
  std::vector<size_t> redoLength_;
};

}  // namespace

std::unique_ptr<Kernel> compileStep(const Plan& plan, const Step& step) {
  KernelRequest request = plan.requestFor(step);
  for (size_t i = 0; i < step.inputs.size(); ++i) request.inputs[i].type = plan.types[step.inputs[i]];
  for (KernelRequest::Member& member : request.members) member.type = plan.types[member.node];
  return plan.key.backend->compile(request);
}

void layOutSteps(Plan& plan, const std::vector<Deduction>& deductions) { StepLayout(plan).run(deductions); }

}  // namespace relayscope
