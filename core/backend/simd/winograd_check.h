// Finds the results of Winograd's method that its rounding may have spoilt, and computes those directly.
//
// The method multiplies every value of a window by every weight of the same channel, and lets the wrong products
// cancel. What is left of them matters where the true result is small beside the window's norm: it could make a sum of
// zeros non-zero, or one of non-negative terms negative. The test looks at the result's own window and filter alone.
#pragma once

#include <vector>

#include "core/backend/simd/convolutions.h"

namespace relayscope::simd::winograd {

/// Panels whose rows go channel by channel, each with all its taps: how weights are usually stored.
Packed packByChannel(const Tensor& filters);

class Check {
 public:
  /// The window has strides of 1, and must outlive the check. The worst error of the products is `roundings` times that
  /// of one rounding, of a number as large as the norms of the window and the filter multiplied.
  Check(const Window& window, const ConvolutionOperands& operands, size_t roundings);

  /// Whether the channels and taps are right for Winograd's method in floats.
  static bool suits(const ConvolutionGeometry& geometry);

  /// False if the weights are better left to the direct method.
  bool isPossible() const { return filters_->columns > 0; }
  /// Dense and channels-last.
  const float* image() const { return image_.data<float>(); }
  /// A pixel of padding.
  const float* zeros() const { return zeros_.data(); }

  /// For `count` pixels of the result, from `first` on.
  void mend(size_t first, size_t count, float* result, size_t thread) const;

 private:
  void mendPixel(size_t pixel, float norm, float* results, size_t thread) const;
  const float* filterAt(size_t index, float* room) const;
  /// Copies a window in the order of a filter. It may write a vector more.
  void gather(size_t pixel, float* values) const;

  const Window& window_;
  Tensor image_;
  size_t channels_;
  size_t taps_;
  const float* storedFilters_;
  /// A panel for each filter: its threshold in the place of a bias, and its weights unless they are stored. Those are
  /// float16s if that loses nothing.
  std::shared_ptr<const Packed> filters_;
  /// By filter, the least result that is trusted for a window of norm 1.
  std::vector<float> thresholds_;
  /// The sum of the squares of each window.
  std::vector<float> energies_;
  std::vector<float> zeros_;
  /// Room for a window and a filter.
  Scratch scratch_;
};

}  // namespace relayscope::simd::winograd
