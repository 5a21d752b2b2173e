// Everything about a run that can be settled before it: what is evaluated, by which kernels, and how long values live.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "core/backend/accelerator.h"
#include "core/backend/call_site.h"
#include "core/backend/lowering.h"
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
  const Accelerator* accelerator = nullptr;
  /// Null unless lowered loops are evaluated.
  const Lowering* lowering = nullptr;

  bool operator==(const PlanKey&) const = default;
};

struct Step {
  std::vector<NodeId> members;
  std::vector<NodeId> inputs;
  /// The members that are stored.
  std::vector<NodeId> outputs;
  /// The values that no later step uses.
  std::vector<NodeId> lastUses;
  /// For a group of more than one.
  std::unique_ptr<FastKernel> kernel;
};

/// What becomes of a value once the run has no more use for it. Whatever is dropped can be computed again.
enum class Retention : uint8_t { Drop, WithinBudget, Always };

class Plan {
 public:
  /// `unusedKeys` only improves the error for a parameter that has no value.
  Plan(std::shared_ptr<const Model> model, PlanKey key, const std::vector<std::string>& unusedKeys);

  /// The value of a call, tuple or field.
  Value evaluate(NodeId id, std::span<const Value> arguments);
  /// The kernel that last evaluated the node by itself.
  std::string_view kernelOf(NodeId id) const;
  /// Evaluates a call, or a fused function with all that is kept inside it, as loops. Null if that is not to be tried.
  LoopSite* loopsOf(NodeId id);

  const Program& program() const { return model->program(); }

  std::shared_ptr<const Model> model;
  PlanKey key;
  Selection selection;
  std::vector<Recipe> recipes;
  Warnings warnings;
  std::vector<Type> types;
  /// The nodes that have the same value in every run.
  std::vector<bool> fixed;
  /// Those, and what follows from them through the calls of fused functions, though each run computes it.
  std::vector<bool> steady;
  std::vector<Step> steps;
  /// The groups inside fused functions, by each member.
  std::map<NodeId, std::shared_ptr<const Step>> innerSteps;
  std::vector<Retention> retention;
  /// Of all that is retained within the budget, where sizes are known.
  double retainedBytes = 0;

  /// What a run starts with: constants and bound values and, once `hasFixedValues`, the fixed nodes that are used.
  std::vector<Value> initialValues;
  bool hasFixedValues = false;

 private:
  std::optional<Region> regionOf(NodeId id) const;
  Value evaluateLoops(NodeId call, std::span<const Value> arguments);

  std::vector<std::unique_ptr<CallSite>> sites_;
  std::map<NodeId, std::unique_ptr<LoopSite>> loopSites_;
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
