// The nodes of a program that one kernel computes, and the request for that kernel.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/backend/backend.h"
#include "core/ir/program.h"

namespace relayscope {

struct KernelNodes {
  static KernelNodes ofCall(const Program& program, NodeId call);
  /// Nothing unless the function is `Primitive`, captures nothing, and has only calls, tuples and fields. The inputs
  /// are its parameters and then its constants, and the output is its result.
  static std::optional<KernelNodes> ofFunction(const Program& program, NodeId function);

  /// Each once.
  std::vector<NodeId> inputs{};
  std::vector<NodeId> members{};
  /// The nodes whose values are wanted.
  std::vector<NodeId> outputs{};
};

/// The request, as yet without types.
KernelRequest requestFor(const Program& program, const KernelNodes& nodes,
                         const std::function<bool(NodeId)>& isInvariant);

/// Deduces the members from the inputs, and fails if one is ill-typed. Stops at the first input or member whose type is
/// not static, and returns its index.
std::optional<size_t> deduceMembers(KernelRequest& request);

}  // namespace relayscope
