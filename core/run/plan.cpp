#include "core/run/plan.h"

#include <algorithm>

#include "core/base/suggest.h"
#include "core/run/fused_calls.h"
#include "core/run/precomputed.h"
#include "core/run/steps.h"
#include "core/run/wholes.h"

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

InferenceRequest inferenceFor(const Plan& plan) {
  InferenceRequest request{.goal = InferenceGoal::Plan, .given = plan.model->boundDeductions()};
  for (const auto& [id, type] : plan.key.given) request.given[id] = {type};
  return request;
}

/// Selects the nodes, and returns the deductions about them.
std::vector<Deduction> analyse(Plan& plan, const std::vector<std::string>& unusedKeys) {
  const Model& model = *plan.model;
  const Program& program = model.program();
  InferenceRequest request = inferenceFor(plan);
  std::vector<bool> supplied(program.nodes.size());
  for (const auto& entry : plan.key.given) supplied[entry.first] = true;
  std::vector<NodeId> missing;
  for (const NodeId parameter : program.parameters) {
    if (!supplied[parameter] && !model.bindings().contains(parameter)) missing.push_back(parameter);
    supplied[parameter] = plan.key.fills || missing.empty() || missing.back() != parameter;
  }
  plan.selection = selectNodes(model, plan.key.wanted, supplied);

  std::erase_if(missing, [&](NodeId parameter) { return !plan.selection.needed[parameter]; });
  if (!missing.empty() && !plan.key.fills) refuseMissing(model, missing, unusedKeys);
  plan.recipes = model.recipesFor(missing, request.given, plan.warnings);
  for (const Recipe& recipe : plan.recipes) request.given[recipe.parameter] = {recipe.type};
  return inferModule(program.module, program.graph, request);
}

}  // namespace

Plan::Plan(std::shared_ptr<const Model> model, PlanKey key, const std::vector<std::string>& unusedKeys,
           const std::list<std::shared_ptr<Plan>>& earlier)
    : model(std::move(model)),
      key(std::move(key)),
      precomputed(program().nodes.size()),
      ofWeights(program().nodes.size()),
      initialValues(program().nodes.size()),
      onceKernels(program().nodes.size(), kPlainKernel),
      dispatchers_(program().nodes.size()) {
  deductions = analyse(*this, unusedKeys);

  findPrecomputedNodes(*this);
  planFusedCalls(*this, deductions);
  std::vector<Step> wholes = findWholeSteps(*this);
  findNodesThatRunOnce(*this, wholes);
  layOutSteps(*this, std::move(wholes));
  findAwaitedSteps(*this, inheritWeights(*this, earlier));
}

const std::vector<Type>& Plan::types() const {
  if (types_) return *types_;
  std::vector<Type> types;
  for (const Deduction& each :
       isReshaped_ ? inferModule(program().module, program().graph, inferenceFor(*this)) : deductions)
    types.push_back(each.type);
  types_ = std::make_shared<const std::vector<Type>>(std::move(types));
  return *types_;
}

Facts& Plan::facts() {
  if (!facts_) facts_ = std::make_shared<Facts>(program(), types());
  return *facts_;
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
    if (!dispatchers_[id]) {
      std::vector<bool> invariantOperands;
      for (const NodeId argument : program().nodes[id].arguments) invariantOperands.push_back(isWorthPacking(argument));
      dispatchers_[id] = std::make_shared<Dispatcher>(expr, key.backend, invariantOperands);
    }
    return dispatchers_[id]->run(arguments);
  } catch (const Error& error) {
    throw attributeTo(expr, error);
  }
}

std::string_view Plan::kernelOf(NodeId id) const {
  return dispatchers_[id] ? dispatchers_[id]->kernelName() : kPlainKernel;
}

KernelRequest Plan::requestFor(const KernelNodes& nodes) const {
  return relayscope::requestFor(program(), nodes, [&](NodeId id) { return isWorthPacking(id); });
}

std::optional<KernelNodes> Plan::nodesOfFunction(NodeId function) const {
  std::optional<KernelNodes> nodes = KernelNodes::ofFunction(program(), function);
  if (!nodes) return nodes;
  // A value that is set inside a function would have to replace one in the middle of its kernel.
  for (const NodeId variable : program().graph.bodyOf(function).variables) {
    if (key.given.contains(variable)) return std::nullopt;
  }
  for (const NodeId member : nodes->members) {
    if (key.given.contains(member)) return std::nullopt;
    if (selection.kept[member] && member != nodes->outputs[0]) nodes->outputs.push_back(member);
  }
  return nodes;
}

WholeFunction* Plan::wholeFunction(NodeId function) {
  if (key.backend == nullptr || !key.backend->compilesFunctions()) return nullptr;
  const auto [entry, isNew] = wholeFunctions_.try_emplace(function);
  if (const std::optional<KernelNodes> nodes = isNew ? nodesOfFunction(function) : std::nullopt) {
    entry->second = WholeFunction{*nodes, Dispatcher(requestFor(*nodes), *key.backend)};
  }
  return entry->second ? &*entry->second : nullptr;
}

std::shared_ptr<Plan> PlanCache::planFor(PlanKey key, const std::vector<std::string>& unusedKeys) {
  const auto found = std::find_if(plans_.begin(), plans_.end(), [&](const auto& plan) { return plan->key == key; });
  if (found != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, found);
  } else {
    std::shared_ptr<Plan> plan = plans_.empty() ? nullptr : plans_.front()->reshaped(key);
    plans_.push_front(plan ? plan : std::make_shared<Plan>(model_, std::move(key), unusedKeys, plans_));
    if (plans_.size() > kCachedPlans) plans_.pop_back();
  }
  return plans_.front();
}

}  // namespace relayscope
