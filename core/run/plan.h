// Everything about a run that can be settled before it: what is evaluated, by which kernels, and how long values live.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "core/backend/dispatcher.h"
#include "core/backend/kernel_nodes.h"
#include "core/facts/facts.h"
#include "core/model/model.h"
#include "core/run/selection.h"

namespace relayscope {

/// Runs with equal keys can share a plan.
struct PlanKey {
  Wanted wanted{};
  /// The parameters given to the run, and the nodes that it sets.
  std::map<NodeId, Type> given{};
  bool fills = false;
  /// Null for the plain kernels.
  const Backend* backend = nullptr;

  bool operator==(const PlanKey&) const = default;
};

/// A node, or a group that one kernel computes. Its outputs are the members that are stored.
struct Step : KernelNodes {
  /// The values that no later step uses.
  std::vector<NodeId> lastUses;
  /// For a group of more than one, and for a whole step.
  std::shared_ptr<Kernel> kernel;
  /// Whether it is one of findWholeSteps(). Its kernel then suits any shapes, and gives only the outputs.
  bool isWhole = false;
};

/// A fused function that the back end takes whole. Its outputs are its result and all that is kept inside it.
struct WholeFunction : KernelNodes {
  Dispatcher dispatcher;
};

/// What becomes of a value once the run has no more use for it. Whatever is dropped can be computed again.
enum class Retention : uint8_t { Drop, WithinBudget, Always };

class Plan {
 public:
  /// `unusedKeys` only improves the error for a parameter that has no value. It shares what the model's `earlier` plans
  /// have computed from weights.
  Plan(std::shared_ptr<const Model> model, PlanKey key, const std::vector<std::string>& unusedKeys,
       const std::list<std::shared_ptr<Plan>>& earlier);

  /// A plan with the same steps, if only the inputs' extents differ and the steps suit them. Otherwise null.
  std::shared_ptr<Plan> reshaped(const PlanKey& other) const;

  /// The value of a call, tuple or field.
  Value evaluate(NodeId id, std::span<const Value> arguments);
  /// The kernel that last evaluated the node by itself.
  std::string_view kernelOf(NodeId id) const;
  /// Null if the function's nodes must be evaluated one by one.
  WholeFunction* wholeFunction(NodeId function);
  KernelRequest requestFor(const KernelNodes& nodes) const;

  /// Whether a run evaluates that statement of main.
  bool runs(NodeId id) const { return selection.needed[id] && !key.given.contains(id); }

  const Program& program() const { return model->program(); }
  /// Of every node. They are inferred when first asked for, if the plan was reshaped.
  const std::vector<Type>& types() const;
  Facts& facts();

  std::shared_ptr<const Model> model;
  PlanKey key;
  Selection selection;
  std::vector<Recipe> recipes;
  Warnings warnings;
  /// In a reshaped plan they hold only for what its steps take and give.
  std::vector<Deduction> deductions;
  /// Constants, bound values, and the nodes of main that depend only on them and on shapes.
  std::vector<bool> precomputed;
  /// Those that do not depend on shapes, and so are the same in every plan.
  std::vector<bool> ofWeights;
  /// Those that only the first run computes: all but large copies of weights that stay in a file, and what follows
  /// them.
  std::vector<bool> runsOnce;
  /// Nodes that depend only on constants and bound values, inside fused functions too, where every run computes them.
  std::vector<bool> invariant;
  std::vector<std::shared_ptr<const Step>> steps;
  /// By step, among those that run once: whether no earlier plan has done its work.
  std::vector<bool> awaited;
  /// The groups inside fused functions, and the whole steps inside any function or branch, by each member.
  std::map<NodeId, std::shared_ptr<const Step>> innerSteps;
  std::vector<Retention> retention;
  /// Of all that is retained within the budget, where sizes are known.
  double retainedBytes = 0;

  /// What a run starts with: constants and bound values and, once `hasPrecomputedValues`, the precomputed nodes that
  /// are used.
  std::vector<Value> initialValues;
  bool hasPrecomputedValues = false;
  /// The kernels that computed the nodes that run once.
  std::vector<std::string_view> onceKernels;

 private:
  /// A packed form lasts as long as the weights, so a view that each new shape cuts anew must not get one.
  bool isWorthPacking(NodeId id) const { return precomputed[id] ? ofWeights[id] : invariant[id]; }
  std::optional<KernelNodes> nodesOfFunction(NodeId function) const;

  std::vector<std::shared_ptr<Dispatcher>> dispatchers_;
  std::map<NodeId, std::optional<WholeFunction>> wholeFunctions_;
  bool isReshaped_ = false;
  mutable std::shared_ptr<const std::vector<Type>> types_;
  std::shared_ptr<Facts> facts_;
};

/// The few plans that a model used last.
class PlanCache {
 public:
  explicit PlanCache(Model model) : model_(std::make_shared<const Model>(std::move(model))) {}

  const Model& model() const { return *model_; }
  std::shared_ptr<Plan> planFor(PlanKey key, const std::vector<std::string>& unusedKeys);

 private:
  std::shared_ptr<const Model> model_;
  std::list<std::shared_ptr<Plan>> plans_;
};

}  // namespace relayscope
