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

/// Extents that only the run can tell are taken to be ordinary ones.
FusionRole roleOf(const Program& program, const std::vector<Deduction>& deductions, const Backend& backend, NodeId id);

/// Whether the members of a group that was formed for other types, or for open ones, make one with these.
bool isGroup(const KernelRequest& request, const Backend& backend);

/// Partitions `statements` into groups, in an order in which they can run. The marked nodes stay alone, as all do
/// without a back end.
std::vector<Group> groupStatements(const Program& program, const std::vector<Deduction>& deductions,
                                   const std::vector<NodeId>& statements, const std::vector<bool>& alone,
                                   const Backend* backend);

}  // namespace relayscope
