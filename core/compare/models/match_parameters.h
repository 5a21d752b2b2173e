// Finds which input or weight of a second trace stands for which of ours.
#pragma once

#include <vector>

#include "core/compare/pairing.h"

namespace relayscope::compare {

struct ParameterPair {
  NodeId ours;
  NodeId theirs;
  Layouts layouts;
};

/// By name, then by value, and then by place, since one side may have converted, quantised or transposed an input.
/// Ours that are in `pairing` already are left out.
std::vector<ParameterPair> matchParameters(const Side& ours, const Side& theirs, const Pairing& pairing);

}  // namespace relayscope::compare
