#include "core/run/plan.h"

#include <algorithm>

#include "core/base/suggest.h"
#include "core/run/fused_calls.h"
#include "core/run/steps.h"

namespace relayscope {
namespace {

constexpr size_t kCachedPlans = 6;
/// Each is compared with every missing name.
constexpr size_t kSuspectedKeys = 8;

[[noreturn]] void refuseMissing(const Model& model, const std::vector<NodeId>& missing,
                                const std::vector<std::string>& unusedKeys) {
  std::vector<std::string> names;
  names.reserve(missing.size());
  for (const NodeId id : missing) names.push_back(model.program().expr(id).symbol);
  std::string message = concat("no value for ", listSome(names));
  for (const std::string& key : std::span(unusedKeys).first(std::min(unusedKeys.size(), kSuspectedKeys))) {
    const std::vector<std::string> nearest = nearestNames(key, names, 1);
    if (nearest.empty()) continue;
    message += concat("; \"", key, "\" was given but matches nothing: did you mean ", nearest[0], "?");
    break;
  }
  if (!unusedKeys.empty() && !message.ends_with('?')) message += "; given but unused: " + listSome(unusedKeys);
  const ExprNode& first = model.program().expr(missing[0]);
  const bool isConstant = first.kind == ExprKind::Constant;
  failAt(isConstant ? first.origin.place : Place{}, ErrorCode::MissingValue, message,
         message.ends_with('?') ? " " : ". ",
         isConstant ? "The text has no #[metadata] table: print it with astext(show_meta_data=True)"
                    : "Give or bind what is missing",
         ", or generate it with fill");
}

/// Selects the nodes, and returns the deductions about them.
std::vector<Deduction> analyse(Plan& plan, const std::vector<std::string>& unusedKeys) {
  const Model& model = *plan.model;
  const Program& program = model.program();
  InferenceRequest request{.goal = InferenceGoal::Plan, .given = model.boundDeductions()};
  std::vector<bool> supplied(program.nodes.size());
  for (const auto& [id, type] : plan.key.given) {
    request.given[id] = {type};
    supplied[id] = true;
  }
  std::vector<NodeId> missing;
  for (const NodeId parameter : program.parameters) {
    if (!supplied[parameter] && !model.bindings().contains(parameter)) missing.push_back(parameter);
    supplied[parameter] = plan.key.fills || missing.empty() || missing.back() != parameter;
  }
  plan.selection = selectNodes(program, model.names(), model.deductions(), plan.key.wanted, supplied);

  std::erase_if(missing, [&](NodeId parameter) { return !plan.selection.needed[parameter]; });
  if (!missing.empty() && !plan.key.fills) refuseMissing(model, missing, unusedKeys);
  plan.recipes = model.recipesFor(missing, request.given, plan.warnings);
  for (const Recipe& recipe : plan.recipes) request.given[recipe.parameter] = {recipe.type};
  return inferModule(program.module, program.graph, request);
}

void findFixedValues(Plan& plan, const std::vector<Deduction>& deductions) {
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
    plan.fixed[id] = plan.initialValues[id] && !plan.key.given.contains(id);
  // With everything bound, the whole program would be one constant: computed once, unfused, and none of it kept.
  if (plan.key.given.empty() && plan.recipes.empty()) return;
  for (const NodeId id : program.mainBlock().statements) {
    if (!plan.selection.needed[id] || program.isControl(id) || plan.key.given.contains(id)) continue;
    const std::vector<NodeId>& arguments = program.nodes[id].arguments;
    const bool ofFixed =
        std::all_of(arguments.begin(), arguments.end(), [&](NodeId other) { return plan.fixed[other]; });
    // Inference has folded the shape arithmetic.
    if (!ofFixed && deductions[id].value) plan.initialValues[id] = deductions[id].value;
    plan.fixed[id] = ofFixed || deductions[id].value;
  }
}

}  // namespace

Plan::Plan(std::shared_ptr<const Model> model, PlanKey key, const std::vector<std::string>& unusedKeys)
    : model(std::move(model)),
      key(std::move(key)),
      fixed(program().nodes.size()),
      initialValues(program().nodes.size()),
      sites_(program().nodes.size()) {
  const std::vector<Deduction> deductions = analyse(*this, unusedKeys);
  types.reserve(deductions.size());
  for (const Deduction& deduction : deductions) types.push_back(deduction.type);
  findFixedValues(*this, deductions);
  planFusedCalls(*this, deductions);
  layOutSteps(*this, deductions);
}

Value Plan::evaluate(NodeId id, std::span<const Value> arguments) {
  const ExprNode& expr = program().expr(id);
  try {
    if (expr.kind == ExprKind::Tuple) return Value::tuple(std::vector(arguments.begin(), arguments.end()));
    if (expr.kind == ExprKind::Field) {
      const Value& tuple = arguments[0];
      require(tuple.isTuple(), "cannot take field ", expr.index, " of a value that is not a tuple");
      require(expr.index < tuple.fields().size(), "cannot take field ", expr.index, " of a tuple of ",
              countOf(tuple.fields().size(), "field"));
      return tuple.fields()[expr.index];
    }
    if (Value value = evaluateLoops(id, arguments)) return value;
    if (!sites_[id]) {
      std::vector<bool> fixedOperands;
      for (const NodeId argument : program().nodes[id].arguments) fixedOperands.push_back(steady[argument]);
      sites_[id] = std::make_unique<CallSite>(expr, key.accelerator, std::move(fixedOperands));
    }
    return sites_[id]->run(arguments);
  } catch (const Error& error) {
    throw attributeTo(expr, error);
  }
}

std::string_view Plan::kernelOf(NodeId id) const {
  const auto loops = program().isControl(id) ? loopSites_.end() : loopSites_.find(id);
  if (loops != loopSites_.end() && !loops->second->kernelName().empty()) return loops->second->kernelName();
  return sites_[id] ? sites_[id]->kernelName() : kReferenceKernel;
}

std::optional<Region> Plan::regionOf(NodeId id) const {
  if (!program().isControl(id)) return Region::ofCall(program(), id);
  std::optional<Region> region = Region::ofFunction(program(), id);
  if (!region) return region;
  // A value that is set inside a function replaces one in the middle of its loops.
  for (const NodeId variable : program().graph.bodyOf(id).variables) {
    if (key.given.contains(variable)) return std::nullopt;
  }
  for (const NodeId member : region->members) {
    if (key.given.contains(member)) return std::nullopt;
    if (selection.kept[member] && member != region->outputs[0]) region->outputs.push_back(member);
  }
  return region;
}

LoopSite* Plan::loopsOf(NodeId id) {
  if (key.lowering == nullptr) return nullptr;
  const auto [entry, isNew] = loopSites_.try_emplace(id);
  if (std::optional<Region> region = isNew ? regionOf(id) : std::nullopt) {
    entry->second = std::make_unique<LoopSite>(*key.lowering, program(), std::move(*region));
  }
  return entry->second.get();
}

Value Plan::evaluateLoops(NodeId call, std::span<const Value> arguments) {
  LoopSite* site = loopsOf(call);
  if (site == nullptr) return {};
  const std::vector<NodeId>& ids = program().nodes[call].arguments;
  std::vector<Value> inputs;
  for (const NodeId input : site->region().inputs) {
    inputs.push_back(arguments[static_cast<size_t>(std::find(ids.begin(), ids.end(), input) - ids.begin())]);
  }
  const std::vector<Value> outputs = site->run(inputs);
  return outputs.empty() ? Value() : outputs[0];
}

std::shared_ptr<Plan> PlanCache::planFor(PlanKey key, const std::vector<std::string>& unusedKeys) {
  const auto found = std::find_if(plans_.begin(), plans_.end(), [&](const auto& plan) { return plan->key == key; });
  if (found != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, found);
  } else {
    if (plans_.size() == kCachedPlans) plans_.pop_back();
    plans_.push_front(std::make_shared<Plan>(model_, std::move(key), unusedKeys));
  }
  return plans_.front();
}

}  // namespace relayscope
