#include "core/analysis/scan.h"

#include <cmath>
#include <numeric>

namespace relayscope {

std::vector<int64_t> storageOrder(const Tensor& tensor) {
  std::vector<int64_t> order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t axis) { return tensor.strides()[axis]; });
  return order;
}

namespace {

/// The quick answer for most tensors: whether every element is a number of a magnitude below `bound`.
bool staysBelow(const Tensor& view, double bound) {
  if (view.dtype() != DType::Float32) return false;
  const Tensor tensor = view.transposed(storageOrder(view)).rowMajor();
  const auto limit = static_cast<float>(bound);
  uint32_t beyond = 0;
  for (const float value : std::span(tensor.data<float>(), tensor.size())) beyond |= std::abs(value) < limit ? 0 : 1;
  return beyond == 0;
}

}  // namespace

NonFiniteCounts countNonFinite(const Tensor& tensor) {
  NonFiniteCounts counts;
  if (!isFloat(tensor.dtype()) || staysBelow(tensor, INFINITY)) return counts;
  size_t position = 0;
  forEachValue(tensor, [&](double value) {
    if (std::isnan(value) && counts.nans++ == 0) counts.firstNan = position;
    if (std::isinf(value) && counts.infinities++ == 0) counts.firstInfinity = position;
    ++position;
  });
  return counts;
}

LargeValues findLargeValues(const Tensor& tensor, double bound) {
  LargeValues large;
  if (staysBelow(tensor, bound)) return large;
  size_t position = 0;
  forEachValue(tensor, [&](double value) {
    if (std::isfinite(value) && std::abs(value) >= bound) {
      ++large.count;
      if (std::abs(value) > std::abs(large.largest)) large = {large.count, value, position};
    }
    ++position;
  });
  return large;
}

size_t countEqual(const Tensor& tensor, double wanted) {
  size_t count = 0;
  forEachValue(tensor.transposed(storageOrder(tensor)), [&](double value) { count += value == wanted ? 1 : 0; });
  return count;
}

std::vector<bool> constantChannels(const Tensor& tensor, const Strides& steps, size_t channels, double level) {
  const std::vector<int64_t> order = storageOrder(tensor);
  const Tensor stored = tensor.transposed(order);
  const Strides storedSteps = permuted(steps, order);
  std::vector<uint8_t> varies(channels);
  std::vector<int64_t> index(stored.rank());
  int64_t channel = 0;
  forEachValue(stored, [&](double value) {
    varies[static_cast<size_t>(channel)] |= value == level ? 0 : 1;
    for (size_t axis = index.size(); axis-- > 0;) {
      channel += storedSteps[axis];
      if (++index[axis] < stored.shape()[axis]) break;
      channel -= storedSteps[axis] * std::exchange(index[axis], 0);
    }
  });
  std::vector<bool> levels(channels);
  for (size_t i = 0; i < channels; ++i) levels[i] = varies[i] == 0;
  return levels;
}

bool isDense(const Tensor& tensor) { return tensor.transposed(storageOrder(tensor)).isRowMajor(); }

}  // namespace relayscope
