// A model's kernels: its fused functions, and the operators outside them.
#pragma once

#include <functional>

#include "core/backend/kernel_nodes.h"
#include "core/backend/loops/te/schedule.h"
#include "core/model/model.h"

namespace relayscope::loops {

struct ModelKernel {
  /// As TVM would name it: fused_nn_conv2d_add.
  std::string name;
  KernelNodes nodes;
  /// The nodes that call a fused function.
  std::vector<NodeId> callers;
  /// What stands for each of its inputs: a lone caller's arguments, or the inputs themselves.
  std::vector<NodeId> arguments;
};

/// In the order in which they are first called.
std::vector<ModelKernel> findKernels(const Model& model);

/// Fails, and suggests a name, if there is none.
ModelKernel findKernel(const Model& model, const std::string& name);

/// An input of a kernel's Compute.
struct KernelInput {
  const Array* array;
  /// What it is in the model, such as `%2`, or `%2.0` for a field. Nothing for a constant without a name.
  std::optional<std::string> source;
  /// If it is a constant or bound.
  Tensor value;
};

/// All that is shown of a kernel. Where it cannot be lowered, there is only the note.
struct KernelListings {
  std::optional<std::string> note{};
  Compute compute{};
  /// Without the literals.
  std::vector<KernelInput> inputs{};
  std::vector<Stage> externalCalls{};
  /// TE, and then TIR after each LoweringStep.
  std::vector<Listing> listings{};
};

/// What a run tells of the extents that its model leaves open.
struct RunShapes {
  /// By node, for the types of the run's inputs.
  std::vector<Deduction> deductions;
  /// A node's operands when it last ran, or none if it never did. This costs a replay, so the deductions go first.
  std::function<std::vector<Deduction>(NodeId)> operandsOf;
};

KernelListings listKernel(const Model& model, const ModelKernel& kernel, const RunShapes* run = nullptr);

/// One of a model's kernels under a schedule of the user's.
struct ScheduledKernel {
  ScheduledKernel(const Model& model, const ModelKernel& kernel, LoweringStep from,
                  const std::vector<ScheduleChange>& changes);

  Listing listing() const;
  /// The keys of `given` are names of placeholders. Constants and bound parameters may be left out.
  std::vector<Tensor> run(const NamedValues& given) const;

  std::string name;
  ScheduledCompute scheduled;
  /// Without the literals.
  std::vector<KernelInput> inputs;
};

}  // namespace relayscope::loops
