// A model's kernels: its fused functions, and the operators outside them.
#pragma once

#include "core/backend/kernel_nodes.h"
#include "core/backend/loops/te/compute.h"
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

/// For the types that are known before a run. Fails, and says what can be done, if they leave an extent open.
Compute lowerKernel(const Model& model, const ModelKernel& kernel);

/// What one of a kernel's inputs is in the model.
struct InputSource {
  /// Such as `%2`, or `%2.0` for a field. Empty for a constant without a name.
  std::string name;
  /// If it is a constant or bound.
  Tensor value;
};

/// One for each input of the kernel's Compute.
std::vector<InputSource> sourcesOf(const Model& model, const ModelKernel& kernel);

}  // namespace relayscope::loops
