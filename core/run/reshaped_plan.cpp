// A plan from an earlier one, for inputs that differ from its inputs only in their extents. Only the nodes whose types
// change are looked at again.
#include <algorithm>

#include "core/ir/composite.h"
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

bool areSame(const Deduction& left, const Deduction& right) {
  return left.type == right.type && (left.value ? haveSameBits(left.value, right.value) : !right.value);
}

class Reshaper {
 public:
  Reshaper(Plan& plan, const Plan& earlier)
      : plan_(plan), earlier_(earlier), program_(plan.program()), retyped_(plan.deductions.size()), stale_(retyped_) {}

  /// False if the new types call for other steps.
  bool run() {
    for (const auto& [id, type] : plan_.key.given) setDeduction(id, {type});
    return std::ranges::all_of(plan_.steps, [&](std::shared_ptr<const Step>& step) {
      return step->isWhole ? updateWhole(*step) : updateGroup(step);
    });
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
    Deduction& held = plan_.deductions[id];
    if (areSame(held, deduction)) return;
    retyped_[id] = stale_[id] = true;
    if (plan_.retention[id] == Retention::WithinBudget)
      plan_.retainedBytes += static_cast<double>(bytesOf(deduction.type) - bytesOf(held.type));
    held = std::move(deduction);
  }

  bool staysAsStatic(NodeId id) const {
    return plan_.deductions[id].type.isStatic() == earlier_.deductions[id].type.isStatic();
  }

  bool updateNode(NodeId id) {
    const std::vector<NodeId>& arguments = program_.nodes[id].arguments;
    if (!anyOf(arguments, stale_)) return true;
    if (anyOf(arguments, retyped_)) setDeduction(id, deduceAgain(id));
    if (plan_.precomputed[id] && !plan_.deductions[id].value) stale_[id] = true;
    if (stale_[id]) {
      // A node that inference folded has a step without inputs.
      const bool wasFolded = earlier_.deductions[id].value && !areAllMarked(arguments, plan_.precomputed);
      judgePrecomputed(plan_, id);
      if (plan_.precomputed[id] != earlier_.precomputed[id] || (wasFolded && !plan_.initialValues[id])) return false;
    }
    if (!staysAsStatic(id)) return false;
    const Backend* backend = plan_.key.backend;
    return backend == nullptr || plan_.runsOnce[id] ||
           roleOf(program_, plan_.deductions, *backend, id) == roleOf(program_, earlier_.deductions, *backend, id);
  }

  bool updateGroup(std::shared_ptr<const Step>& step) {
    if (!std::ranges::all_of(step->members, [&](NodeId id) { return updateNode(id); })) return false;
    if (step->members.size() == 1 || !anyOf(step->inputs, stale_)) return true;
    const auto recompiled = std::make_shared<Step>(*step);
    recompiled->kernel = compileStep(plan_, *recompiled);
    // Members that no longer fit together may make other groups.
    const bool fits = recompiled->kernel || !step->kernel;
    step = recompiled;
    return fits;
  }

  const Composite* compositeOf(const Step& step) const { return program_.expr(step.outputs[0]).origin.composite.get(); }

  /// Whether both are the same computation, on inputs of which the same is known.
  bool areAlike(const Step& left, const Step& right) const {
    const auto areSameNodes = [&](NodeId one, NodeId other) {
      return one == other || areSame(plan_.deductions[one], plan_.deductions[other]);
    };
    return compositeOf(left)->isLike(*compositeOf(right)) &&
           std::ranges::equal(left.inputs, right.inputs, areSameNodes);
  }

  /// A decoder's layers are alike, so only the first has its nodes deduced.
  bool updateWhole(const Step& step) {
    if (!anyOf(step.inputs, stale_)) return true;
    // The kernels of weights rely on the checks of a whole plan.
    const Composite* composite = compositeOf(step);
    if (composite == nullptr || step.members.size() == 1 || composite->kind != Composite::Kind::GroupedAttention ||
        plan_.precomputed[step.outputs[0]])
      return false;
    if (deduced_ != nullptr && areAlike(*deduced_, step)) {
      for (size_t i = 0; i < step.outputs.size(); ++i)
        setDeduction(step.outputs[i], plan_.deductions[deduced_->outputs[i]]);
    } else {
      for (const NodeId member : step.members) setDeduction(member, deduceAgain(member));
      deduced_ = &step;
    }
    // Whoever computes its nodes again must not take kernels that were made for other shapes.
    for (const NodeId member : step.members) {
      if (std::ranges::count(step.outputs, member) == 0) stale_[member] = true;
    }
    return std::ranges::all_of(step.outputs,
                               [&](NodeId id) { return staysAsStatic(id) && !plan_.deductions[id].value; });
  }

  Plan& plan_;
  const Plan& earlier_;
  const Program& program_;
  std::vector<bool> retyped_;
  std::vector<bool> stale_;
  std::vector<Deduction> operands_;
  /// The last whole step whose nodes were deduced.
  const Step* deduced_ = nullptr;
};

}  // namespace

std::shared_ptr<Plan> Plan::reshaped(const PlanKey& other) const {
  if (!recipes.empty() || !differOnlyInExtents(key, other) || !(isReshaped_ || isStraight(program()))) return nullptr;
  auto plan = std::make_shared<Plan>(*this);
  plan->key = other;
  plan->isReshaped_ = true;
  plan->types_.reset();
  plan->facts_.reset();
  plan->hasPrecomputedValues = false;
  Reshaper reshaper(*plan, *this);
  if (!reshaper.run()) return nullptr;
  std::vector<bool> done(deductions.size());
  for (NodeId id = 0; id < done.size(); ++id) {
    done[id] = hasPrecomputedValues && !reshaper.stale()[id];
    // A kernel may hold what it made of an invariant operand, and each plan's kernels keep their own types.
    if (dispatchers_[id] && anyOf(program().nodes[id].arguments, reshaper.stale())) plan->dispatchers_[id].reset();
  }
  findAwaitedSteps(*plan, done);
  return plan;
}

}  // namespace relayscope
