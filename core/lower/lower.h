// From Relay to TE.
#pragma once

#include "core/ir/deduce.h"
#include "core/lower/te/compute.h"
#include "core/run/lowering.h"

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

/// `inputs` has a fact for each of the region's. Fails if a member is ill-typed.
LoweredRegion lowerRegion(const Program& program, const Region& region, std::span<const Fact> inputs);

}  // namespace relayscope::lower
