#include "core/analysis/precision/range.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/analysis/scan.h"

namespace relayscope {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr size_t kLanes = 4;
constexpr size_t kChunk = 1024;
using Vector [[gnu::vector_size(kLanes * sizeof(float))]] = float;
/// A comparison gives -1 in each lane where it holds.
using Mask = decltype(Vector{} < Vector{});

/// A vector at a time, since a branch on each value would cost more than the layer that computed it.
void addChunk(ValueRange& range, const float* values, size_t count, const FormatBounds& bounds) {
  Vector least = Vector{} + kInfinity;
  Vector most = -least;
  Vector smallest = least;
  Mask overflow{};
  Mask underflow{};
  for (size_t i = 0; i < count; i += kLanes) {
    Vector value;
    std::memcpy(&value, values + i, sizeof(value));
    const Vector size = value < -value ? -value : value;
    const Mask isFinite = size < kInfinity;
    const Mask isNonZero = size > 0;
    least = (isFinite & (value < least)) ? value : least;
    most = (isFinite & (value > most)) ? value : most;
    smallest = (isNonZero & (size < smallest)) ? size : smallest;
    overflow -= isFinite & ((value <= bounds.low) | (value >= bounds.high));
    underflow -= isNonZero & (size <= bounds.tiny);
  }
  for (size_t lane = 0; lane < kLanes; ++lane) {
    range.min = std::min<float>(range.min, least[lane]);
    range.max = std::max<float>(range.max, most[lane]);
    range.smallest = std::min<float>(range.smallest, smallest[lane]);
    range.overflow += static_cast<size_t>(overflow[lane]);
    range.underflow += static_cast<size_t>(underflow[lane]);
  }
}

}  // namespace

void ValueRange::add(const Tensor& view, const FormatBounds& bounds) {
  if (view.dtype() != DType::Float32) return;
  // The order does not matter, so a tensor that is held channels-last is not copied.
  const Tensor tensor = view.transposed(storageOrder(view)).rowMajor();
  std::array<float, kChunk + kLanes> chunk{};
  for (size_t first = 0; first < tensor.size(); first += kChunk) {
    const size_t size = std::min(kChunk, tensor.size() - first);
    std::copy_n(tensor.data<float>() + first, size, chunk.data());
    std::fill_n(chunk.data() + size, kLanes, std::numeric_limits<float>::quiet_NaN());
    addChunk(*this, chunk.data(), size, bounds);
  }
  count += tensor.size();
}

}  // namespace relayscope
