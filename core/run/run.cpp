#include "core/run/run.h"

#include <algorithm>
#include <chrono>

namespace relayscope {
namespace {

/// Reading the clock costs more than most nodes inside a loop do.
constexpr size_t kNodesBetweenClockReads = 16;

double now() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Whether each tensor that the type promises is there, whatever else the value holds.
bool keepsPromise(const Value& value, const Type& type) {
  if (type.isTensor()) return value.isTensor() && typesAgree(value.type(), type);
  return !type.isTuple() || (value.isTuple() && std::equal(value.fields().begin(), value.fields().end(),
                                                           type.parts().begin(), type.parts().end(), keepsPromise));
}

}  // namespace

Run::Run(PlanCache& plans, const RunRequest& request)
    : trace_(prepareTrace(plans, request)),
      machine_(*trace_),
      hasPrecomputedValues_(trace_->plan().hasPrecomputedValues) {
  for (const std::shared_ptr<const Step>& step : trace_->plan().steps) nodeCount_ += step->members.size();
  trace_->timings.reserve(nodeCount_);
}

NodeId Run::currentNode() const {
  const auto& steps = trace_->plan().steps;
  return nextStep_ < steps.size() ? steps[nextStep_]->members[0] : kNoId;
}

bool Run::advance(double milliseconds) {
  const auto& steps = trace_->plan().steps;
  double time = now();
  const double deadline = time + milliseconds;
  while (nextStep_ < steps.size()) {
    const Step& step = *steps[nextStep_];

    // Reading the clock costs more than a step that has nothing to compute.
    if (!machine_.isBusy() && !beginStep(step)) {
      finishStep(step);
      continue;
    }
    for (size_t i = 0; i < kNodesBetweenClockReads && machine_.isBusy(); ++i) machine_.advance();
    const double before = std::exchange(time, now());
    milliseconds_ += time - before;
    if (!machine_.isBusy()) finishStep(step);
    if (time >= deadline && nextStep_ < steps.size()) return false;
  }
  if (!trace_->plan().hasPrecomputedValues) sharePrecomputedValues();
  return true;
}

bool Run::beginStep(const Step& step) {
  Trace& trace = *trace_;
  Plan& plan = trace.plan();
  const NodeId first = step.members[0];
  kernel_ = plan.onceKernels[first];
  milliseconds_ = 0;
  if (trace.reused[first] &&
      std::all_of(step.members.begin(), step.members.end(), [&](NodeId id) { return trace.reused[id]; })) {
    kernel_ = {};
    return false;
  }
  if (plan.runsOnce[first] && (hasPrecomputedValues_ || !plan.awaited[nextStep_])) return false;
  for (const NodeId input : step.inputs) {
    if (!trace.values[input]) trace.values[input] = trace.obtain(input);
  }
  if (plan.program().isControl(first)) {
    machine_.start(first);
    return true;
  }
  evaluateGroup(step);
  arguments_.clear();
  if (plan.runsOnce[first]) plan.onceKernels[first] = kernel_;
  return plan.program().expr(first).kind == ExprKind::Call;
}

void Run::evaluateGroup(const Step& step) {
  Plan& plan = trace_->plan();
  std::vector<Value>& values = trace_->values;
  const auto gather = [&](const std::vector<NodeId>& ids) -> std::span<const Value> {
    arguments_.clear();
    for (const NodeId id : ids) arguments_.push_back(values[id]);
    return arguments_;
  };
  if (step.kernel) {
    std::vector<Value> results(step.outputs.size());
    try {
      kernel_ = runLoaded(*step.kernel, gather(step.inputs), results);
    } catch (const Error& error) {
      throw attributeTo(plan.program().expr(step.members[0]), error);
    }
    for (size_t i = 0; i < results.size(); ++i) values[step.outputs[i]] = std::move(results[i]);
    if (!kernel_.empty()) return;
  }
  for (const NodeId id : step.members) values[id] = plan.evaluate(id, gather(plan.program().nodes[id].arguments));
  kernel_ = plan.kernelOf(step.members[0]);
}

void Run::finishStep(const Step& step) {
  Trace& trace = *trace_;
  const Plan& plan = trace.plan();
  const NodeId first = step.members[0];
  if (plan.program().isControl(first)) {
    kernel_ = machine_.kernelName();
    // Later steps were compiled for the type that a function's signature promised.
    if (!keepsPromise(trace.values[first], plan.deductions[first].type)) {
      const std::string reason =
          concat("the result is declared as ", plan.deductions[first].type, ", but is ", trace.values[first].type());
      throw attributeTo(plan.program().expr(first), Error(ErrorCode::Type, reason));
    }
  }
  // Among loops, "reference" tells that an operator was not lowered, so what only passes values on is left out.
  const ExprKind kind = plan.program().expr(first).kind;
  const bool passesOn = kind == ExprKind::Tuple || kind == ExprKind::Field || kind == ExprKind::Function;
  for (const NodeId id : step.members) {
    if (kernel_.empty()) break;
    trace.evaluated[id] = true;
    if (passesOn && plan.key.backend != nullptr && plan.key.backend->compilesFunctions()) continue;
    trace.timings.push_back({id, kernel_, id == first ? milliseconds_ : 0, first});
  }
  for (const NodeId id : step.lastUses) trace.retire(id);
  nodesDone_ += step.members.size();
  ++nextStep_;
}

void Run::sharePrecomputedValues() {
  Plan& plan = trace_->plan();
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    if (!plan.awaited[index]) continue;
    for (const NodeId id : plan.steps[index]->outputs) {
      if (plan.retention[id] == Retention::Always) plan.initialValues[id] = trace_->obtain(id);
    }
  }
  plan.hasPrecomputedValues = true;
}

}  // namespace relayscope
