// From Relay to TE.
#pragma once

#include "core/backend/loops/te/compute.h"
#include "core/backend/lowering.h"
#include "core/ir/deduce.h"

namespace relayscope::lower {

/// A value of `type` from the tensors at `next` and after.
Value assemble(const Type& type, std::vector<Tensor>::const_iterator& next);

struct LoweredRegion {
  Compute compute;
  /// Of the region's outputs.
  std::vector<Type> outputTypes;
  /// The first input or member whose type is not static, if there is one. There are then no stages.
  NodeId obstacle = kNoId;
  Type obstacleType;
};

/// `inputs` has a deduction for each of the region's. Fails if a member is ill-typed.
LoweredRegion lowerRegion(const Program& program, const Region& region, std::span<const Deduction> inputs);

}  // namespace relayscope::lower
