// Signs of trouble in a run whose values are all finite.
#pragma once

#include <vector>

#include "core/analysis/scan.h"
#include "core/run/trace.h"

namespace relayscope {

/// Channels that are zero at every position, in every round.
struct DeadChannels {
  NodeId node;
  /// In a blocked layout, that of the outer blocks.
  size_t axis;
  std::vector<bool> dead;
};

/// A quantised tensor's elements at the ends of its range, over all rounds.
struct Saturation {
  NodeId node;
  DType dtype;
  size_t low = 0;
  size_t high = 0;
  size_t size = 0;
};

struct HalfOverflow {
  NodeId node;
  size_t count = 0;
  size_t size = 0;
  double largest = 0;
  std::vector<int64_t> index{};
  /// Whether a named operand is beyond float16 too.
  bool inherited = false;
};

/// Each list is in the order of evaluation.
struct Health {
  std::vector<DeadChannels> dead;
  std::vector<Saturation> saturated;
  std::vector<HalfOverflow> overflows;
};

/// A tensor is saturated if more than one element, and more than `saturation` of them, are at the ends of its range.
Health healthOf(const Trace& trace, double saturation);

}  // namespace relayscope
