// How near the other side's tensor is to ours, for choosing among pairs. It judges nothing.
#pragma once

#include <utility>

#include "core/compare/judging/comparator.h"

namespace relayscope::compare {

/// float32's rounding stays below the first distance, and that of bytes below the second.
inline constexpr double kEqual = 1e-5;
inline constexpr double kAlike = 0.25;

class Nearness {
 public:
  explicit Nearness(const Side& ours) : ours_(ours), comparator_(ours, {}) {}

  const Side& side() const { return ours_; }
  /// The norm of the error over that of our tensor, in the layout that fits best. It is infinite if none fits.
  double distance(NodeId id, const Counterpart& counterpart) const { return nearest(id, counterpart).second; }
  /// Reads the counterpart with its channels moved, if only that fits our node's shape or its values.
  void chooseLayout(NodeId id, Counterpart& counterpart) const;

 private:
  std::pair<Layouts, double> nearest(NodeId id, Counterpart counterpart) const;

  const Side& ours_;
  Comparator comparator_;
};

}  // namespace relayscope::compare
