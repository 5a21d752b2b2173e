// The pixels and weights around a point.
#include "core/ops/network/stencil.h"

#include <cmath>

#include "core/ops/network/resample.h"

namespace relayscope {

AxisTaps AxisTaps::nearest(double position) { return {1, {std::nearbyint(position)}, {1}}; }

AxisTaps AxisTaps::linear(double position) {
  const double below = std::floor(position);
  return {2, {below, below + 1}, {1 - (position - below), position - below}};
}

AxisTaps AxisTaps::cubic(double position, float alpha) {
  const double below = std::floor(position);
  const std::vector<float> weights = cubicWeights(static_cast<float>(position - below), alpha);
  return {4, {below - 1, below, below + 1, below + 2}, {weights[0], weights[1], weights[2], weights[3]}};
}

void Stencil::addAxis(const AxisTaps& along, int64_t extent) {
  taps_.swap(earlier_);
  taps_.clear();
  for (const WeightedTap& tap : earlier_) {
    const size_t row = tap.offset * static_cast<size_t>(extent);
    for (size_t i = 0; i < along.count; ++i) {
      const double position = along.positions[i];
      if (position >= 0 && position < static_cast<double>(extent)) {
        taps_.push_back({row + static_cast<size_t>(position), tap.weight * along.weights[i]});
      } else if (std::isnan(position) && extent > 0) {
        taps_.push_back({row, position});
      }
    }
  }
}

}  // namespace relayscope
