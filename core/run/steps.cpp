#include "core/run/steps.h"

#include <algorithm>

#include "core/ir/sizes.h"
#include "core/run/fusion.h"
#include "core/run/group_kernel.h"

namespace relayscope {
namespace {

/// Views cost nothing to make again, but a read should not have to walk an endless row of them.
constexpr size_t kLongestRedo = 32;

bool holds(const std::vector<NodeId>& ids, NodeId id) { return std::ranges::find(ids, id) != ids.end(); }

class StepLayout {
 public:
  StepLayout(Plan& plan, std::vector<Step> wholes)
      : plan_(plan),
        program_(plan.program()),
        wholes_(std::move(wholes)),
        wholeOf_(program_.nodes.size()),
        usedOutsideGroup_(program_.nodes.size()),
        usedByRun_(program_.nodes.size()),
        isOutput_(program_.nodes.size()),
        neededToRedo_(program_.nodes.size()),
        redoLength_(program_.nodes.size()) {}

  void run() {
    plan_.retention.assign(program_.nodes.size(), Retention::Always);
    std::vector<NodeId> statements = program_.mainBlock().statements;
    std::erase_if(statements, [&](NodeId id) { return !plan_.runs(id); });
    const std::vector<Group> groups = groupsOf(statements);
    for (const NodeId output : plan_.selection.outputs) isOutput_[output] = usedOutsideGroup_[output] = true;
    findNeededToRedo(statements);
    for (const Group& group : groups) {
      for (const NodeId input : inputsOf(group.members)) {
        usedOutsideGroup_[input] = true;
        if (!plan_.runsOnce[group.members[0]]) usedByRun_[input] = true;
      }
    }
    for (const Group& group : groups) addGroup(group);
    findLastUses();
    for (Step& step : steps_) plan_.steps.push_back(std::make_shared<const Step>(std::move(step)));
  }

 private:
  std::vector<Group> groupsOf(const std::vector<NodeId>& statements) {
    std::vector<bool> alone = plan_.runsOnce;
    for (const Step& whole : wholes_) {
      for (const NodeId member : whole.members) {
        wholeOf_[member] = &whole;
        alone[member] = true;
      }
    }
    std::vector<Group> groups = groupStatements(program_, plan_.deductions, statements, alone, plan_.key.backend);
    for (Group& group : groups) {
      const Step* whole = wholeOf_[group.members[0]];
      if (whole != nullptr)
        group.members = group.members[0] == whole->members.back() ? whole->members : std::vector<NodeId>();
    }
    std::erase_if(groups, [](const Group& group) { return group.members.empty(); });
    return groups;
  }

  std::vector<NodeId> inputsOf(const std::vector<NodeId>& members) const {
    if (wholeOf_[members[0]] != nullptr) return wholeOf_[members[0]]->inputs;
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
      return std::all_of(arguments.begin(), arguments.end(),
                         [&](NodeId argument) { return plan_.runsOnce[argument] || holds(group.members, argument); });
    });
  }

  /// Keeping is not storing: of a group, only what would be slow to compute again is stored.
  Retention retentionOf(NodeId id, const Group& group) const {
    if (plan_.initialValues[id] || isOutput_[id]) return Retention::Always;
    // Running a function or a loop again is slow.
    if (program_.isControl(id))
      return plan_.selection.kept[id] || neededToRedo_[id] ? Retention::WithinBudget : Retention::Drop;
    if (plan_.runsOnce[id]) return usedByRun_[id] ? Retention::Always : Retention::Drop;
    if (!plan_.selection.kept[id]) return Retention::Drop;
    if (plan_.key.wanted.keep) return Retention::WithinBudget;
    if (wholeOf_[id] != nullptr) return holds(wholeOf_[id]->outputs, id) ? Retention::WithinBudget : Retention::Drop;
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
      if (plan_.retention[id] == Retention::WithinBudget)
        plan_.retainedBytes += static_cast<double>(bytesOf(plan_.deductions[id].type));
      if (usedOutsideGroup_[id] || plan_.retention[id] != Retention::Drop || id == group.members.back()) {
        step.outputs.push_back(id);
      }
    }
    const Step* whole = wholeOf_[group.members[0]];
    if (whole == nullptr && group.members.size() > 1) step.kernel = compileStep(plan_, step);
    steps_.push_back(whole == nullptr ? std::move(step) : Step(*whole));
  }

  void findLastUses() {
    std::vector<bool> usedLater(program_.nodes.size());
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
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
  std::vector<Step> wholes_;
  std::vector<const Step*> wholeOf_;
  std::vector<Step> steps_;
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

void layOutSteps(Plan& plan, std::vector<Step> wholes) { StepLayout(plan, std::move(wholes)).run(); }

}  // namespace relayscope
