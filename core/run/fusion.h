// Groups neighbouring nodes so that one kernel computes them in one pass over memory. The graph is not changed.
#pragma once

#include <vector>

#include "core/backend/backend.h"
#include "core/ir/deduce.h"
#include "core/ir/program.h"

namespace relayscope {

struct Group {
  std::vector<NodeId> members;
  /// Of the first member.
  FusionRole role = FusionRole::None;
};

/// Partitions `statements` into groups, in an order in which they can run. Precomputed nodes stay alone, as all do
/// without a back end.
std::vector<Group> groupStatements(const Program& program, const std::vector<Deduction>& deductions,
                                   const std::vector<NodeId>& statements, const std::vector<bool>& precomputed,
                                   const Backend* backend);

}  // namespace relayscope
