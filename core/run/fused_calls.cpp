#include "core/run/fused_calls.h"

#include <algorithm>

#include "core/run/fusion.h"
#include "core/run/group_kernel.h"

namespace relayscope {
namespace {

class FusedCallPlanner {
 public:
  explicit FusedCallPlanner(Plan& plan) : plan_(plan), program_(plan.program()), uses_(program_.nodes.size()) {
    for (NodeId id = 0; id < uses_.size(); ++id) uses_[id] = program_.uses[id].size();
    for (const Program::Block& block : program_.blocks) {
      if (block.result != kNoId) ++uses_[block.result];
    }
  }

  void run(const std::vector<Deduction>& deductions) {
    std::vector<NodeId> inner;
    for (const NodeId id : program_.mainBlock().statements) {
      if (!plan_.runs(id)) continue;
      if (!program_.isControl(id)) followArguments(id);
      const Program::Block* body = bodyCalledBy(id);
      if (body == nullptr) continue;
      const std::vector<NodeId>& arguments = program_.nodes[id].arguments;
      const std::vector<NodeId>& parameters = program_.graph.bodyOf(arguments[0]).variables;
      for (size_t i = 0; i < parameters.size(); ++i) plan_.invariant[parameters[i]] = plan_.invariant[arguments[i + 1]];
      for (const NodeId statement : body->statements) followArguments(statement);
      plan_.invariant[id] = plan_.invariant[body->result];
      inner.insert(inner.end(), body->statements.begin(), body->statements.end());
    }
    if (inner.empty()) return;
    for (const Group& group : groupStatements(program_, deductions, inner, plan_.precomputed, plan_.key.backend)) {
      if (group.members.size() > 1) addStep(group.members);
    }
  }

 private:
  void followArguments(NodeId id) {
    const auto isInvariant = [&](NodeId argument) { return plan_.invariant[argument]; };
    if (std::ranges::all_of(program_.nodes[id].arguments, isInvariant)) plan_.invariant[id] = true;
  }

  /// Null unless nothing else can call the function, and the run sets nothing in it.
  const Program::Block* bodyCalledBy(NodeId id) const {
    if (program_.expr(id).kind != ExprKind::Apply) return nullptr;
    const std::vector<NodeId>& arguments = program_.nodes[id].arguments;
    const NodeId callee = arguments[0];
    const bool isLocal = program_.expr(callee).kind == ExprKind::Function && program_.nodes[callee].function != kNoId;
    if (!isLocal || uses_[callee] != 1) return nullptr;
    const std::vector<NodeId>& parameters = program_.graph.bodyOf(callee).variables;
    const Program::Block& body = program_.blocks[program_.graph.nodes[callee].inner[0]];
    const auto isGiven = [&](NodeId node) { return plan_.key.given.contains(node); };
    const auto isPlain = [&](NodeId node) { return !program_.isControl(node) && !isGiven(node); };
    const bool fits = parameters.size() + 1 == arguments.size() && std::ranges::none_of(parameters, isGiven);
    return fits && std::ranges::all_of(body.statements, isPlain) ? &body : nullptr;
  }

  void addStep(const std::vector<NodeId>& members) {
    const auto step = std::make_shared<Step>();
    step->members = members;
    for (const NodeId member : members) {
      for (const NodeId argument : program_.nodes[member].arguments) {
        if (std::ranges::count(members, argument) > 0) {
          --uses_[argument];
        } else if (std::ranges::count(step->inputs, argument) == 0) {
          step->inputs.push_back(argument);
        }
      }
    }
    for (const NodeId member : members) {
      if (uses_[member] > 0 || plan_.selection.kept[member] || member == members.back())
        step->outputs.push_back(member);
    }
    step->kernel = compileStep(plan_, *step);
    if (!step->kernel) return;
    for (const NodeId member : members) plan_.innerSteps[member] = step;
  }

  Plan& plan_;
  const Program& program_;
  /// Once a node's group has been added, only those from outside it.
  std::vector<size_t> uses_;
};

}  // namespace

void planFusedCalls(Plan& plan, const std::vector<Deduction>& deductions) {
  plan.invariant = plan.precomputed;
  const auto calls = [&](NodeId id) { return plan.program().expr(id).kind == ExprKind::Apply; };
  if (std::ranges::any_of(plan.program().mainBlock().statements, calls)) FusedCallPlanner(plan).run(deductions);
}

}  // namespace relayscope
