// A summary of a tensor's values.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

inline constexpr size_t kHistogramBins = 64;

/// The range, moments and histogram are those of the finite values, and NaN (or empty) if there are none.
struct Statistics {
  double min;
  double max;
  double mean;
  /// Of the population.
  double deviation;
  size_t zeros = 0;
  size_t nans = 0;
  size_t infinities = 0;
  /// Equal bins from `min` to `max`.
  std::array<size_t, kHistogramBins> histogram{};
};

/// Of all the tensors' elements together.
Statistics statisticsOf(const std::vector<Tensor>& views);

}  // namespace relayscope
