#include "core/analysis/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/analysis/scan.h"

namespace relayscope {
namespace {

template <class Visit>
void forEachElement(const std::vector<Tensor>& tensors, Visit visit) {
  for (const Tensor& tensor : tensors) forEachValue(tensor, visit);
}

}  // namespace

Statistics statisticsOf(const std::vector<Tensor>& views) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // A power of two that keeps a sum of the largest doubles finite.
  constexpr double kHeadroom = 0x1p-32;
  std::vector<Tensor> tensors;
  tensors.reserve(views.size());
  for (const Tensor& view : views) tensors.push_back(view.rowMajor());

  Statistics result{kInfinity, -kInfinity, 0, 0};
  double finite = 0;
  double sum = 0;
  forEachElement(tensors, [&](double value) {
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? result.nans : result.infinities);
      return;
    }
    result.min = std::min(result.min, value);
    result.max = std::max(result.max, value);
    result.zeros += value == 0 ? 1 : 0;
    sum += value * kHeadroom;
    ++finite;
  });
  if (finite == 0) {
    result.min = result.max = result.mean = result.deviation = std::numeric_limits<double>::quiet_NaN();
    return result;
  }
  result.mean = std::clamp(sum / finite / kHeadroom, result.min, result.max);

  // Measuring in halves of the range keeps differences and their squares finite.
  const double halfRange = std::max(result.max / 2 - result.min / 2, std::numeric_limits<double>::min());
  const double perHalfRange = 1 / halfRange;
  double squares = 0;
  forEachElement(tensors, [&](double value) {
    if (!std::isfinite(value)) return;
    const double offset = (value / 2 - result.mean / 2) * perHalfRange;
    squares += offset * offset;
    const auto bin = static_cast<size_t>((value / 2 - result.min / 2) / halfRange * kHistogramBins);
    ++result.histogram[std::min(bin, kHistogramBins - 1)];
  });
  result.deviation = std::sqrt(squares / finite) * 2 * halfRange;
  return result;
}

}  // namespace relayscope
