// The time, arithmetic and bytes of each layer of a run.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/facts/cost.h"
#include "core/run/task.h"
#include "core/run/trace.h"

namespace relayscope {

/// Sums over all rounds. What calls a function, or holds other layers, has the cost of all that it runs.
struct ProfileRow {
  std::string name{};
  std::string op{};
  std::optional<std::string> within{};
  size_t calls = 0;
  Cost cost{};
  /// The run's own. A replay tells how it divides inside a loop, a branch or a function that is not one kernel.
  double milliseconds = 0;
  /// Of the run's time, without that of the rows that it runs or holds. All rows' shares add up to 1.
  double share = 0;
  std::string_view kernel{};
  /// The row whose kernel did the work.
  std::optional<std::string> fusedInto{};
};

/// A row for each layer that ran, in the file's order; with `nodes`, for each Relay node.
Task<std::vector<ProfileRow>> profileOf(const Trace& trace, bool nodes);

}  // namespace relayscope
