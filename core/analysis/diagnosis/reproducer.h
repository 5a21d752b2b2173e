// Cuts the smallest program that computes a node, with the values that it had in a run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/run/trace.h"

namespace relayscope {

struct Reproducer {
  /// Relay text, whose result is the node's value.
  std::string text;
  /// One for each of its parameters, by their names there.
  NamedTensors inputs;
  /// What it should give.
  Value result;
};

/// Without `from`, it begins at the node's operands. `round` is by default the last.
Reproducer cutReproducer(const Trace& trace, NodeId node, const std::vector<std::string>& from,
                         std::optional<size_t> round);

}  // namespace relayscope
