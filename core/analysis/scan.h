// Passes over all the elements of a tensor, of any dtype and strides.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/base/elements.h"
#include "core/ops/loops/indexing.h"

namespace relayscope {

inline bool areEqual(double left, double right) { return left == right || (std::isnan(left) && std::isnan(right)); }

/// Calls `visit(value)` for each element, in row-major order.
template <class Visit>
void forEachValue(const Tensor& view, Visit visit) {
  const Tensor tensor = view.rowMajor();
  std::array<double, 512> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init): it is written before it is read.
  for (size_t first = 0; first < tensor.size(); first += chunk.size()) {
    const std::span<double> values(chunk.data(), std::min(chunk.size(), tensor.size() - first));
    readElements<double>(tensor, first, values);
    for (const double value : values) visit(value);
  }
}

/// Calls `visit(index, ours, theirs)` for each element of two row-major tensors of one size.
template <class T, class Visit>
void forEachPair(const Tensor& ours, const Tensor& theirs, Visit visit) {
  constexpr size_t kChunk = 512;
  std::array<T, kChunk> left;
  std::array<T, kChunk> right;
  const size_t size = ours.size();
  for (size_t first = 0; first < size; first += kChunk) {
    const size_t count = std::min(kChunk, size - first);
    readElements<T>(ours, first, {left.data(), count});
    readElements<T>(theirs, first, {right.data(), count});
    for (size_t i = 0; i < count; ++i) visit(first + i, left[i], right[i]);
  }
}

/// Positions are row-major, and mean nothing where the count is 0.
struct NonFiniteCounts {
  bool isFinite() const { return nans + infinities == 0; }

  size_t nans = 0;
  size_t infinities = 0;
  size_t firstNan = 0;
  size_t firstInfinity = 0;
};

NonFiniteCounts countNonFinite(const Tensor& tensor);

struct LargeValues {
  size_t count = 0;
  /// The one of the greatest magnitude, and its row-major position.
  double largest = 0;
  size_t position = 0;
};

/// The finite elements whose magnitude is at least `bound`.
LargeValues findLargeValues(const Tensor& tensor, double bound);

size_t countEqual(const Tensor& tensor, double wanted);

/// For each channel, whether all its elements equal `level`. An element's channel is the sum of its indices times
/// `steps`.
std::vector<bool> constantChannels(const Tensor& tensor, const Strides& steps, size_t channels, double level);

/// The axes from the one with the longest stride to that with the shortest, in which a transposed tensor is read
/// without a copy.
std::vector<int64_t> storageOrder(const Tensor& tensor);

/// Whether its elements fill their memory without gaps or repeats, in whatever order of the axes.
bool isDense(const Tensor& tensor);

}  // namespace relayscope
