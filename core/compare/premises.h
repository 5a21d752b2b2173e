// What a comparison takes for granted: that both sides ran on the same inputs and weights.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compare/pairing.h"
#include "core/compare/report.h"

namespace relayscope::compare {

struct Premise {
  /// One of our parameters.
  NodeId parameter;
  /// The other side's name for it. Nothing if that side does not hold it, so that its value there is not known.
  std::optional<std::string> theirs;
  /// Whether the first row that is not ok answers for a node that reads it.
  bool feedsFirstFault;
};

std::vector<Premise> premisesOf(const Side& ours, const Pairing& pairing, const std::vector<Row>& rows);

}  // namespace relayscope::compare
