// Signs of trouble in a run whose values are all finite.
#pragma once

#include <vector>

#include "core/analysis/diagnosis/subjects.h"
#include "core/run/task.h"

namespace relayscope {

/// Channels that are zero at every position, in every round.
struct DeadChannels {
  Subject subject;
  /// In a blocked layout, that of the outer blocks.
  size_t axis;
  std::vector<size_t> channels;
  size_t total;
};

/// A quantised tensor's elements at the ends of its range, over all rounds.
struct Saturation {
  Subject subject;
  DType dtype;
  size_t low = 0;
  size_t high = 0;
  size_t size = 0;
};

struct HalfOverflow {
  Subject subject;
  size_t count = 0;
  size_t size = 0;
  double largest = 0;
  std::vector<int64_t> index{};
  /// Whether a named input is beyond float16 too.
  bool inherited = false;
};

/// Each list is in the order of evaluation.
struct Health {
  std::vector<DeadChannels> dead;
  std::vector<Saturation> saturated;
  std::vector<HalfOverflow> overflows;
};

/// A tensor is saturated if more than one element, and more than `saturation` of them, are at the ends of its range.
Task<Health> healthOf(const Trace& trace, double saturation, bool nodes);

}  // namespace relayscope
