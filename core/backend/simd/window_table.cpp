#include "core/backend/simd/window_table.h"

#include <algorithm>
#include <numeric>

#include "core/backend/simd/simd.h"

namespace relayscope::simd {
namespace {

constexpr double kMostEntries = 64e6;
constexpr int32_t kOutside = -1;

/// Extends the pixels that the taps over the earlier axes read by one more axis.
void addAxis(const std::vector<int32_t>& earlier, const WindowAxis& axis, int64_t position,
             std::vector<int32_t>& pixels) {
  pixels.clear();
  for (const int32_t row : earlier) {
    for (int64_t tap = 0; tap < axis.size; ++tap) {
      const int64_t input = position * axis.stride - axis.before + tap * axis.dilation;
      const bool inside = row != kOutside && input >= 0 && input < axis.input;
      pixels.push_back(inside ? static_cast<int32_t>(row * axis.input + input) : kOutside);
    }
  }
}

void writeOffsets(const float** entries, size_t entryStep, size_t count, size_t offset, size_t step) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (; count > 0; --count, entries += entryStep, offset += step) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the microkernels take offsets in the form of pointers.
    *entries = reinterpret_cast<const float*>(offset);
  }
}

}  // namespace

Tensor channelsLast(const Tensor& canonical) {
  std::vector<int64_t> order(canonical.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return canonical.transposed(order);
}

Tensor channelsFirst(const Tensor& image) {
  std::vector<int64_t> order(image.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return image.transposed(order);
}

Tensor canonicalOfFlat(const Tensor& flat, const Shape& canonicalShape) {
  Shape shape = canonicalShape;
  std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  return channelsFirst(flat.reshaped(shape));
}

size_t productOf(const Window& window, int64_t WindowAxis::* field) {
  return static_cast<size_t>(elementCount(shapeOf({}, window, field)));
}

bool isTableAffordable(const Window& window, int64_t WindowAxis::* positions) {
  double entries = 1;
  for (const WindowAxis& axis : window)
    entries *= static_cast<double>(axis.size) * static_cast<double>(axis.*positions);
  return entries <= kMostEntries;
}

WindowTable::WindowTable(const Window& window, size_t channels, size_t interleave, size_t taps, size_t tapWords,
                         size_t elementBytes)
    : taps_(taps),
      zero_(Tensor::zeros(DType::Float32, {static_cast<int64_t>(roundUp(std::max(channels, tapWords), 2 * kLanes))})) {
  const size_t windows = productOf(window, &WindowAxis::output);
  entries_.assign(roundUp(windows, interleave) * taps, zero());
  const auto entriesOf = [&](size_t index) {
    return entries_.data() + index / interleave * interleave * taps + index % interleave;
  };
  const WindowAxis last = window.back();
  const size_t pixelBytes = channels * elementBytes;
  const Shape lines = shapeOf({}, Window(window.begin(), window.end() - 1), &WindowAxis::output);
  std::vector<int64_t> position(lines.size());
  // The taps over the first `n` axes.
  std::vector<std::vector<int32_t>> pixels(window.size(), {0});
  for (size_t index = 0; index < windows; nextIndex(position, lines)) {
    for (size_t axis = 0; axis < lines.size(); ++axis)
      addAxis(pixels[axis], window[axis], position[axis], pixels[axis + 1]);
    for (int64_t place = 0; place < last.output; ++place) {
      const int64_t start = place * last.stride - last.before;
      const Reach reach =
          start >= 0 && start + last.span() <= last.input ? Reach{start, 0, last.size} : last.reach(place);
      const float** entry = entriesOf(index++) + static_cast<size_t>(reach.firstTap) * interleave;
      for (const int32_t row : pixels.back()) {
        if (row != kOutside) {
          writeOffsets(entry, interleave, static_cast<size_t>(reach.count),
                       static_cast<size_t>(row * last.input + reach.firstInput) * pixelBytes + kBias,
                       static_cast<size_t>(last.dilation) * pixelBytes);
        }
        entry += static_cast<size_t>(last.size) * interleave;
      }
    }
  }
  for (size_t index = windows; index % interleave != 0; ++index) {
    for (size_t tap = 0; tap < taps; ++tap)
      entriesOf(index)[tap * interleave] = entriesOf(windows - 1)[tap * interleave];
  }
}

bool WindowTable::replacePaddingByNeighbours() {
  const float* padding = zero();
  for (auto first = entries_.begin(); first != entries_.end(); first += static_cast<ptrdiff_t>(taps_)) {
    const auto last = first + static_cast<ptrdiff_t>(taps_);
    const auto inside = std::find_if(first, last, [&](const float* entry) { return entry != padding; });
    if (inside == last) return false;
    std::replace(first, last, padding, *inside);
  }
  return true;
}

}  // namespace relayscope::simd
