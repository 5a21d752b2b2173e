#include "core/run/precomputed.h"

#include <algorithm>

#include "core/ir/sizes.h"
#include "core/ir/views.h"

namespace relayscope {
namespace {

/// What is made of weights that stay in their file is held only if it is smaller than this.
constexpr int64_t kHeldBytes = int64_t{64} * 1024;

void findLeaves(Plan& plan) {
  const Program& program = plan.program();
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    const ExprNode& expr = program.expr(id);
    if (expr.value) plan.initialValues[id] = expr.value;
    const bool isGlobal = expr.kind == ExprKind::Function && program.nodes[id].function == kNoId;
    if (isGlobal || expr.kind == ExprKind::Constructor) {
      plan.initialValues[id] = Value::compound(ValueKind::Closure, id, {});
    }
  }
  for (const auto& [id, binding] : plan.model->bindings()) plan.initialValues[id] = binding.value;
  for (NodeId id = 0; id < program.nodes.size(); ++id)
    plan.ofWeights[id] = plan.precomputed[id] = plan.initialValues[id] && !plan.key.given.contains(id);
}

/// The nodes that the plan's steps leave deferred.
std::vector<bool> findStoredWeights(const Plan& plan) {
  const Program& program = plan.program();
  std::vector<bool> stored(program.nodes.size());
  for (const std::shared_ptr<const Step>& step : plan.steps) {
    const NodeId id = step->members.back();
    stored[id] = step->isWhole ? step->kernel->takesDeferred(0)
                               : givesView(program.expr(id).op) && stored[program.nodes[id].arguments[0]];
  }
  return stored;
}

}  // namespace

bool areAllMarked(const std::vector<NodeId>& ids, const std::vector<bool>& marked) {
  return std::ranges::all_of(ids, [&](NodeId id) { return marked[id]; });
}

void judgePrecomputed(Plan& plan, NodeId id) {
  // With everything bound, the whole program would be one constant: computed once, unfused, and none of it kept.
  if (plan.key.given.empty() && plan.recipes.empty()) return;
  if (!plan.runs(id) || plan.program().isControl(id)) return;
  const std::vector<NodeId>& arguments = plan.program().nodes[id].arguments;
  const bool ofPrecomputed = areAllMarked(arguments, plan.precomputed);
  // Inference has folded the shape arithmetic.
  const Value& folded = plan.deductions[id].value;
  plan.initialValues[id] = ofPrecomputed ? Value() : folded;
  plan.precomputed[id] = ofPrecomputed || folded;
  plan.ofWeights[id] = areAllMarked(arguments, plan.ofWeights);
}

void findPrecomputedNodes(Plan& plan) {
  findLeaves(plan);
  for (const NodeId id : plan.program().mainBlock().statements) judgePrecomputed(plan, id);
}

void findNodesThatRunOnce(Plan& plan, const std::vector<Step>& wholes) {
  const Program& program = plan.program();
  plan.runsOnce = plan.precomputed;
  std::vector<const Step*> wholeOf(program.nodes.size());
  for (const Step& whole : wholes) {
    for (const NodeId member : whole.members) wholeOf[member] = &whole;
  }
  std::vector<bool> fromFile(program.nodes.size());
  for (NodeId id = 0; id < fromFile.size(); ++id)
    fromFile[id] = plan.initialValues[id].isTensor() && plan.initialValues[id].tensor().isDeferred();
  for (const NodeId id : program.mainBlock().statements) {
    const Step* whole = wholeOf[id];
    if (whole == nullptr ? !plan.precomputed[id] || plan.initialValues[id] : id != whole->members.back()) continue;
    const std::vector<NodeId>& inputs = whole == nullptr ? program.nodes[id].arguments : whole->inputs;
    fromFile[id] = std::ranges::any_of(inputs, [&](NodeId input) { return fromFile[input]; });
    // Even a reshape may copy, and a true view costs nothing to make again.
    const bool holdsCopy = whole == nullptr && program.expr(id).op != nullptr && fromFile[id] &&
                           (!plan.deductions[id].type.isStatic() || bytesOf(plan.deductions[id].type) >= kHeldBytes);
    const bool once = plan.precomputed[id] && !holdsCopy && areAllMarked(inputs, plan.runsOnce);
    plan.runsOnce[id] = once;
    if (whole == nullptr) continue;
    for (const NodeId member : whole->members) {
      plan.runsOnce[member] = once;
      // What inference folded would not hold for other shapes, and the step has no use for it.
      plan.initialValues[member] = {};
    }
  }
}

std::vector<bool> inheritWeights(Plan& plan, const std::list<std::shared_ptr<Plan>>& earlier) {
  const std::vector<bool> staysStored = findStoredWeights(plan);
  std::vector<bool> done(staysStored.size());
  for (const std::shared_ptr<Plan>& other : earlier) {
    if (other->key.backend != plan.key.backend || !other->hasPrecomputedValues) continue;
    for (const NodeId id : plan.program().mainBlock().statements) {
      if (!plan.ofWeights[id] || !other->ofWeights[id] || !plan.runsOnce[id] || !other->runsOnce[id]) continue;
      const Value& value = other->initialValues[id];
      // The other plan widened these weights because its run wanted to see them.
      if (staysStored[id] && value.isTensor() && !value.tensor().isDeferred()) continue;
      done[id] = true;
      plan.onceKernels[id] = other->onceKernels[id];
      if (plan.retention[id] == Retention::Always && !plan.initialValues[id]) plan.initialValues[id] = value;
    }
  }
  return done;
}

void findAwaitedSteps(Plan& plan, const std::vector<bool>& done) {
  std::vector<bool> needed(done.size());
  const auto isAwaited = [&](NodeId id) {
    return !plan.initialValues[id] && (!done[id] || needed[id] || plan.retention[id] == Retention::Always);
  };
  plan.awaited.assign(plan.steps.size(), false);
  for (size_t index = plan.steps.size(); index-- > 0;) {
    const Step& step = *plan.steps[index];
    if (!plan.runsOnce[step.members[0]] || std::ranges::none_of(step.outputs, isAwaited)) continue;
    plan.awaited[index] = true;
    for (const NodeId input : step.inputs) needed[input] = true;
  }
}

}  // namespace relayscope
