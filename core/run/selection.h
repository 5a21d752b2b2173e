// Which nodes a run evaluates, and which of them it keeps.
#pragma once

#include <optional>
#include <vector>

#include "core/ir/program.h"
#include "core/model/model.h"

namespace relayscope {

/// What a run is asked for, with its names resolved.
struct Wanted {
  /// Nothing means all.
  std::optional<std::vector<NodeId>> keep{};
  /// Nodes that a pattern matched, which are kept if they are run at all.
  std::vector<NodeId> keepIfRun{};
  /// Empty means main's result.
  std::vector<NodeId> until{};

  bool operator==(const Wanted&) const = default;
};

struct Selection {
  std::vector<NodeId> outputs;
  /// For main's own statements, parameters and constants. An inner node runs when its enclosure does.
  std::vector<bool> needed;
  std::vector<bool> kept;
};

/// `supplied` marks the parameters that have values or can be generated, and the nodes that are set. Fails if an
/// operator that cannot be run is needed; what is needed and not supplied is for the caller to report.
Selection selectNodes(const Model& model, const Wanted& wanted, const std::vector<bool>& supplied);

}  // namespace relayscope
