#include "core/ops/loops/order.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

uint64_t keyOf(double value) {
  if (std::isnan(value)) return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(std::fabs(value));
  return value < 0 ? kSignBit - bits : kSignBit + bits;
}

}  // namespace

std::vector<uint64_t> orderKeys(const Tensor& tensor) {
  if (isFloat(tensor.dtype())) {
    const std::vector<double> values = elementsOf<double>(tensor);
    std::vector<uint64_t> keys(values.size());
    std::transform(values.begin(), values.end(), keys.begin(), keyOf);
    return keys;
  }
  std::vector<uint64_t> keys = elementsOf<uint64_t>(tensor);
  if (isSignedInteger(tensor.dtype())) {
    for (uint64_t& key : keys) key ^= kSignBit;
  }
  return keys;
}

Tensor sortedPositions(const Tensor& input, size_t axis, int64_t count, bool descending) {
  const size_t last = input.rank() - 1;
  const Tensor rows = input.transposed(orderMovingAxis(input.rank(), axis, last));
  const Tensor positions = Tensor::uninitialized(DType::Int64, withExtent(rows.shape(), last, count));
  const std::vector<uint64_t> keys = orderKeys(rows);
  std::vector<std::pair<uint64_t, int64_t>> entries(keys.empty() ? 0 : static_cast<size_t>(rows.shape()[last]));
  int64_t* next = positions.data<int64_t>();
  for (size_t first = 0; first < keys.size(); first += entries.size()) {
    for (size_t i = 0; i < entries.size(); ++i) entries[i] = {descending ? ~keys[first + i] : keys[first + i], i};
    const auto wanted = entries.begin() + static_cast<ptrdiff_t>(count);
    std::nth_element(entries.begin(), wanted, entries.end());
    std::sort(entries.begin(), wanted);
    next = std::transform(entries.begin(), wanted, next, [](const auto& entry) { return entry.second; });
  }
  return positions.transposed(orderMovingAxis(input.rank(), last, axis)).rowMajor();
}

}  // namespace relayscope
