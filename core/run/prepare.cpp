// The start of a run.
#include <algorithm>

#include "core/ir/equality.h"
#include "core/run/run.h"

namespace relayscope {
namespace {

/// Marks the nodes whose inputs are as they were in `earlier`, and takes over those of their values that it stored.
void reuseUpstream(Trace& trace, const Trace& earlier) {
  const Plan& plan = trace.plan();
  const Plan& earlierPlan = earlier.plan();
  if (earlierPlan.model != plan.model || earlierPlan.key.backend != plan.key.backend) {
    fail(ErrorCode::Argument, "reuse needs a trace of the same model, run with the same kernels");
  }
  const Program& program = plan.program();
  std::vector<bool> unchanged(program.nodes.size());
  for (NodeId id = 0; id < unchanged.size(); ++id) {
    const bool isLeaf = program.expr(id).kind == ExprKind::Var || program.expr(id).kind == ExprKind::Constant;
    const bool setInBoth = plan.key.given.contains(id) && earlierPlan.key.given.contains(id);
    unchanged[id] = (isLeaf || setInBoth) && haveSameBits(trace.values[id], earlier.values[id]);
  }
  for (const std::shared_ptr<const Step>& step : plan.steps) {
    for (const NodeId id : step->members) {
      const std::vector<NodeId>& arguments = program.nodes[id].arguments;
      if (program.isControl(id) || !(earlier.evaluated[id] || earlier.reused[id])) continue;
      if (!std::all_of(arguments.begin(), arguments.end(), [&](NodeId other) { return unchanged[other]; })) continue;
      unchanged[id] = trace.reused[id] = true;
      if (!trace.values[id]) trace.values[id] = earlier.values[id];
    }
  }
}

void addSetValues(const Model& model, const NamedValues& set, std::map<NodeId, Value>& given) {
  const bool replacesBound =
      std::ranges::any_of(given, [&](const auto& entry) { return model.bindings().contains(entry.first); });
  for (const auto& [name, value] : set) {
    const NodeId id = model.findReplaced(name);
    const Type& type = model.deductions()[id].type;
    // The type may follow from a bound value that this run does not use.
    const auto fitsDeclared = [&](const Type& actual) {
      return typesAgree(model.declared().deductions()[id].type, actual);
    };
    if (!typesAgree(type, value.type()) &&
        !((replacesBound || model.bindings().contains(id)) && fitsDeclared(value.type()))) {
      failAt(model.program().expr(id).origin.place, ErrorCode::Binding, name, " is ", type, ", but set gives it ",
             value.type());
    }
    if (!given.emplace(id, value).second) fail(ErrorCode::Binding, name, " is given a value twice");
  }
}

}  // namespace

std::shared_ptr<Trace> prepareTrace(PlanCache& plans, const RunRequest& request) {
  const Model& model = plans.model();
  const Matching matching = matchKeys(model, keysOf(request.inputs), {});
  std::map<NodeId, Value> given;
  for (size_t key = 0; key < request.inputs.size(); ++key) {
    if (matching.parameters[key] == kNoId) continue;
    model.checkPinned(matching.parameters[key], request.inputs[key].second);
    given[matching.parameters[key]] = request.inputs[key].second;
  }
  addSetValues(model, request.set, given);

  PlanKey key{.wanted = request.wanted, .fills = request.fill.has_value(), .backend = request.backend};
  for (const auto& [id, value] : given) key.given[id] = value.type();
  auto trace = std::make_shared<Trace>(plans.planFor(std::move(key), matching.unusedKeys), request.memory);
  reportMatching(matching, trace->warnings);
  for (auto& [id, value] : given) trace->values[id] = std::move(value);
  for (const Recipe& recipe : trace->plan().recipes) {
    trace->values[recipe.parameter] =
        generateValue(request.fill.value_or(0), model.names().nameOf(recipe.parameter), recipe.type, recipe.role);
  }
  if (request.reuse != nullptr) reuseUpstream(*trace, *request.reuse);
  return trace;
}

}  // namespace relayscope
