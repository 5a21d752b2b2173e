// A plan from an earlier one, for inputs that differ from its inputs only in their extents. Only the nodes whose types
// change are looked at again.
#include <algorithm>

#include "core/ir/equality.h"
#include "core/ir/sizes.h"
#include "core/run/fusion.h"
#include "core/run/group_kernel.h"
#include "core/run/plan.h"
#include "core/run/precomputed.h"

namespace relayscope {
namespace {

bool isCalculation(ExprKind kind) {
  return kind == ExprKind::Call || kind == ExprKind::Tuple || kind == ExprKind::Field;
}

/// Without lets, branches and functions, a node's type follows from its arguments' alone.
bool isStraight(const Program& program) {
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    const ExprKind kind = program.expr(id).kind;
    const bool isLeaf = kind == ExprKind::Var || kind == ExprKind::Constant;
    if (!isCalculation(kind) && !isLeaf && kind != ExprKind::WithUnused && id != program.main) return false;
  }
  return true;
}

bool differOnlyInExtents(const PlanKey& left, const PlanKey& right) {
  const auto areAlike = [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.isTensor() && other.second.isTensor() &&
           one.second.dtype() == other.second.dtype() && one.second.shape().size() == other.second.shape().size();
  };
  return left.wanted == right.wanted && left.fills == right.fills && left.backend == right.backend &&
         std::ranges::equal(left.given, right.given, areAlike);
}

bool anyOf(const std::vector<NodeId>& ids, const std::vector<bool>& marked) {
  return std::ranges::any_of(ids, [&](NodeId id) { return marked[id]; });
}

class Reshaper {
 public:
  Reshaper(Plan& plan, const Plan& earlier)
      : plan_(plan), earlier_(earlier), program_(plan.program()), retyped_(plan.types.size()), stale_(retyped_) {}

  /// False if the new types call for other steps.
  bool run() {
    for (const auto& [id, type] : plan_.key.given) setDeduction(id, {type});
    for (NodeId id = 0; id < stale_.size(); ++id) {
      if (!update(id)) return false;
    }
    return std::ranges::all_of(plan_.steps, [&](std::shared_ptr<const Step>& step) { return update(step); });
  }

  /// The nodes whose types differ, or whose values do though no run computes them.
  const std::vector<bool>& stale() const { return stale_; }

 private:
  Deduction deduceAgain(NodeId id) {
    operands_.clear();
    for (const NodeId argument : program_.nodes[id].arguments) operands_.push_back(plan_.deductions[argument]);
    try {
      return deduce(program_.expr(id), operands_);
    } catch (const Error&) {
      return {};  // As in inference, since the run may never come to it.
    }
  }

  void setDeduction(NodeId id, Deduction deduction) {
    const Deduction& before = plan_.deductions[id];
    const bool sameValue = before.value ? haveSameBits(before.value, deduction.value) : !deduction.value;
    if (sameValue && before.type == deduction.type) return;
    retyped_[id] = stale_[id] = true;
    if (plan_.retention[id] == Retention::WithinBudget && plan_.runs(id))
      plan_.retainedBytes += static_cast<double>(bytesOf(deduction.type) - bytesOf(before.type));
    plan_.types[id] = deduction.type;
    plan_.deductions[id] = std::move(deduction);
  }

  bool update(NodeId id) {
    const std::vector<NodeId>& arguments = program_.nodes[id].arguments;
    if (!anyOf(arguments, stale_) || !isCalculation(program_.expr(id).kind) || plan_.key.given.contains(id))
      return true;
    if (anyOf(arguments, retyped_)) setDeduction(id, deduceAgain(id));
    if (plan_.precomputed[id] && !plan_.deductions[id].value) stale_[id] = true;
    if (!stale_[id]) return true;
    judgePrecomputed(plan_, id);
    return plan_.precomputed[id] == earlier_.precomputed[id] &&
           plan_.types[id].isStatic() == earlier_.types[id].isStatic();
  }

  bool update(std::shared_ptr<const Step>& step) {
    if (step->isWhole) return !plan_.runsOnce[step->members[0]] || !anyOf(step->members, retyped_);
    if (!anyOf(step->inputs, stale_) && !anyOf(step->members, stale_)) return true;
    // A node that inference folded needs no inputs.
    const bool isFolded = step->inputs.empty() && !program_.nodes[step->members[0]].arguments.empty();
    if (isFolded && !plan_.initialValues[step->members[0]]) return false;
    if (plan_.key.backend == nullptr) return true;
    const auto keepsRole = [&](NodeId id) {
      return plan_.runsOnce[id] || roleOf(program_, plan_.deductions, *plan_.key.backend, id) ==
                                       roleOf(program_, earlier_.deductions, *plan_.key.backend, id);
    };
    if (!std::ranges::all_of(step->members, keepsRole)) return false;
    if (step->members.size() == 1) return true;

    const auto recompiled = std::make_shared<Step>(*step);
    recompiled->kernel = compileStep(plan_, *recompiled);
    // Members that no longer fit together may make other groups.
    const bool fits = recompiled->kernel || !step->kernel;
    step = recompiled;
    return fits;
  }

  Plan& plan_;
  const Plan& earlier_;
  const Program& program_;
  std::vector<bool> retyped_;
  std::vector<bool> stale_;
  std::vector<Deduction> operands_;
};

}  // namespace

std::shared_ptr<Plan> Plan::reshaped(const PlanKey& other) const {
  if (!recipes.empty() || !differOnlyInExtents(key, other) || !isStraight(program())) return nullptr;
  auto plan = std::make_shared<Plan>(*this);
  plan->key = other;
  plan->facts_.reset();
  plan->hasPrecomputedValues = false;
  Reshaper reshaper(*plan, *this);
  if (!reshaper.run()) return nullptr;
  std::vector<bool> done(types.size());
  for (NodeId id = 0; id < done.size(); ++id) {
    done[id] = hasPrecomputedValues && !reshaper.stale()[id];
    // A kernel may hold what it made of an invariant operand, and each plan's kernels keep their own types.
    if (dispatchers_[id] && anyOf(program().nodes[id].arguments, reshaper.stale())) plan->dispatchers_[id].reset();
  }
  findAwaitedSteps(*plan, done);
  return plan;
}

}  // namespace relayscope
