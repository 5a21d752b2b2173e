// Reading an image between its pixels, at points that do not lie on a regular grid.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace relayscope {

/// Up to four weighted positions along one axis. They are whole numbers, and may lie outside the image.
struct AxisTaps {
  static AxisTaps nearest(double position);
  static AxisTaps linear(double position);
  static AxisTaps cubic(double position, float alpha);

  size_t count = 0;
  std::array<double, 4> positions{};
  std::array<double, 4> weights{};
};

/// The weighted pixels around one point, the same in every channel. What lies outside the image counts as zero, and a
/// NaN position gives NaN.
class Stencil {
 public:
  /// Starts on a new point.
  void reset() { taps_.assign(1, {0, 1}); }
  /// For each axis of the plane in turn, the outermost first.
  void addAxis(const AxisTaps& along, int64_t extent);

  double apply(const double* plane) const {
    double sum = 0;
    for (const WeightedTap& tap : taps_) sum += plane[tap.offset] * tap.weight;
    return sum;
  }

 private:
  struct WeightedTap {
    size_t offset;
    double weight;
  };

  std::vector<WeightedTap> taps_;
  std::vector<WeightedTap> earlier_;
};

}  // namespace relayscope
