// Finds the results of Winograd's method that its rounding may have spoilt, and computes those directly.
//
// The method multiplies every value of a window by every weight of the same channel, and lets the wrong products
// cancel. What is left of them matters where the true result is small beside the window's norm: it could make a sum of
// zeros non-zero, or one of non-negative terms negative. The test looks at the result's own window and filter alone.
#pragma once

#include <optional>
#include <vector>

#include "core/backend/simd/convolutions.h"

namespace relayscope::simd {

/// The index among a batch's pixels of a place in a padded image. Nothing if it is padding.
inline std::optional<size_t> pixelAt(const Window& window, size_t batch, int64_t row, int64_t column) {
  row -= window[0].before;
  column -= window[1].before;
  if (row < 0 || row >= window[0].input || column < 0 || column >= window[1].input) return std::nullopt;
  return static_cast<size_t>((static_cast<int64_t>(batch) * window[0].input + row) * window[1].input + column);
}

class WinogradCheck {
 public:
  /// From (O, 3, 3, C) filters. Without columns if they are better left to the direct method.
  static Packed packFilters(const Tensor& filters);

  /// The image is dense and channels-last. All three must outlive the check.
  WinogradCheck(const Window& window, const Tensor& image, const Packed& filters);

  /// `results` has a float for each filter.
  void mend(size_t batch, int64_t row, int64_t column, float* results) const;

 private:
  const Window& window_;
  const float* image_;
  const Packed& filters_;
  size_t channels_;
  /// The sum of the squares of each pixel.
  std::vector<float> energies_;
  /// By filter, the least result that is trusted for a window of norm 1.
  std::vector<float> thresholds_;
  std::vector<float> zeros_;
};

}  // namespace relayscope::simd
