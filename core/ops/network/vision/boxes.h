// Boxes, their overlap, and the greedy choice that every non-maximum suppression makes.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace relayscope {

/// In float32, in which TVM decides whether an overlap reaches its threshold.
struct Box {
  /// From four coordinates in this order.
  static Box at(const double* corners);

  /// With the corners swapped where they are the wrong way round.
  Box upright() const;

  float left;
  float top;
  float right;
  float bottom;
};

/// Intersection over union, or 0 without any area. `pixel` is 1 where the far edges count as inside.
float overlap(const Box& first, const Box& second, float pixel = 0);

/// The indices of the scores from the highest down. Ties keep their order, and NaN comes last.
std::vector<size_t> descendingOrder(std::span<const double> scores);

/// Takes up to `most` candidates in turn, each unless one that was taken `suppresses(taken, candidate)`.
std::vector<size_t> chooseGreedily(const std::vector<size_t>& candidates, int64_t most,
                                   const std::function<bool(size_t, size_t)>& suppresses);

}  // namespace relayscope
