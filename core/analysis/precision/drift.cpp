#include "core/analysis/precision/drift.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/analysis/scan.h"

namespace relayscope {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double worstError(const Tensor& exact, const Tensor& rounded, size_t entrySize) {
  const bool isReal = isFloat(exact.dtype());
  double worst = 0;
  double errors = 0;
  double norm = 0;
  size_t end = entrySize;
  forEachPair<double>(exact, rounded, [&](size_t index, double ours, double theirs) {
    const double gap = theirs - ours;
    if (!isReal) {
      errors += gap == 0 ? 0 : 1;
    } else if (std::isfinite(gap)) {
      errors += gap * gap;
      norm += ours * ours;
    } else if (!areEqual(ours, theirs)) {
      worst = kInfinity;
    }
    if (index + 1 < end) return;
    const double error = isReal ? std::sqrt(errors / (norm > 0 ? norm : 1)) : errors / static_cast<double>(entrySize);
    worst = std::max(worst, std::isnan(error) ? kInfinity : error);
    errors = norm = 0;
    end += entrySize;
  });
  return worst;
}

/// The first of the largest scores. Scores with a NaN have none.
struct TopClass {
  void add(size_t place, double value) {
    if (place == 0 || value > score) *this = {place, value, place > 0 && hasNan};
    hasNan = hasNan || std::isnan(value);
  }

  size_t index = 0;
  double score = 0;
  bool hasNan = false;
};

size_t countTopChanges(const Tensor& exact, const Tensor& rounded, size_t classes) {
  TopClass before;
  TopClass after;
  size_t changed = 0;
  forEachPair<double>(exact, rounded, [&](size_t index, double ours, double theirs) {
    const size_t place = index % classes;
    before.add(place, ours);
    after.add(place, theirs);
    if (place + 1 == classes && (before.hasNan != after.hasNan || before.index != after.index)) ++changed;
  });
  return changed;
}

}  // namespace

Drift measureDrift(const Tensor& exact, const Tensor& rounded, size_t batch, size_t classes) {
  const size_t predictions = classes > 0 ? exact.size() / classes : 0;
  if (exact.shape() != rounded.shape()) return {kInfinity, predictions, predictions};
  const bool isBatch = batch > 1 && exact.rank() > 1 && static_cast<size_t>(exact.shape()[0]) == batch;
  // Sums need no order, so tensors that are both held channels-last are not copied.
  const bool takesAnyOrder = !isBatch && classes == 0;
  const auto inOrder = [&](const Tensor& view) {
    return (takesAnyOrder ? view.transposed(storageOrder(exact)) : view).rowMajor();
  };
  const Tensor ours = inOrder(exact);
  const Tensor theirs = inOrder(rounded);
  return {worstError(ours, theirs, ours.size() / (isBatch ? batch : 1)), predictions,
          classes > 0 ? countTopChanges(ours, theirs, classes) : 0};
}

}  // namespace relayscope
