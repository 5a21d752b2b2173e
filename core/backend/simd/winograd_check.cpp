#include "core/backend/simd/winograd_check.h"

#include <cmath>
#include <limits>

#include "core/backend/simd/rows.h"
#include "core/backend/simd/window_table.h"
#include "core/base/half_arrays.h"

namespace relayscope::simd::winograd {
namespace {

constexpr int64_t kLeastChannels = 32;
constexpr size_t kMostTaps = 32;
/// With weights and norms below it, no sum of products can overflow.
constexpr float kLargestMagnitude = 1e15F;
/// These keep a threshold clear of underflow, unless the window or the filter is all zeros.
constexpr float kLeastEnergy = 1e-30F;
constexpr double kLeastThreshold = 1e-22;

float thresholdOf(const float* filter, size_t size, float largest, size_t roundings) {
  if (largest == 0) return 0;
  // The worst error, so that a result above it has the right sign. The transforms' own roundings add under 100.
  const double norm = std::sqrt(sumOfRow(filter, size, [](Floats x) { return widen(x).squared(); }));
  const double worstError = (static_cast<double>(roundings) + 100) * 0x1p-24 * norm;
  // An enormous value in the window that meets a small weight leaves a result above this about four good digits.
  const double leastAccurate = largest * 0x1p-10;
  return static_cast<float>(std::max({worstError, leastAccurate, kLeastThreshold}));
}

bool areHalves(const float* values, size_t filters, size_t size) {
  std::vector<float> rounded(size);
  for (size_t i = 0; i < filters; ++i, values += size) {
    roundToHalves(DType::Float16, values, rounded.data(), size);
    if (!std::equal(rounded.begin(), rounded.end(), values)) return false;
  }
  return true;
}

/// Without columns if the filters are better left to the direct method.
Packed packFilters(const Tensor& filters, bool withWeights, size_t roundings) {
  const Tensor byChannel = channelsFirst(filters).rowMajor();
  const float* weights = byChannel.data<float>();
  // Whole numbers sum exactly up to 2^24 by the direct method, but by Winograd's only up to a fraction of that.
  if (std::all_of(weights, weights + filters.size(), [](float x) { return x == std::trunc(x); })) return {0, 0, 0};
  const auto count = static_cast<size_t>(filters.shape()[0]);
  const size_t size = filters.size() / count;
  const bool halves = withWeights && areHalves(weights, count, size);
  Packed packed(1, withWeights ? size / (halves ? 2 : 1) : 0, count, 1);
  for (size_t i = 0; i < count; ++i, weights += size) {
    const float largest = largestMagnitude(weights, size);
    if (largest >= kLargestMagnitude) return {0, 0, 0};
    *packed.panel(0, i) = thresholdOf(weights, size, largest, roundings);
    float* copy = packed.panel(0, i) + 1;
    if (halves) {
      narrowToHalves(DType::Float16, weights, reinterpret_cast<uint16_t*>(copy), size);
    } else {
      std::copy_n(weights, packed.depth, copy);
    }
  }
  return packed;
}

float energyOf(const float* pixel, size_t channels) {
  Floats squares = splat(0);
  v128_t bits = bitsOf(splat(0));
  for (size_t i = 0; i < channels; i += kLanes) {
    const Floats x = load(pixel + i);
    squares = multiplyAdd(x, x, squares);
    bits = wasm_v128_or(bits, bitsOf(x));
  }
  return sumOfLanes(squares) + (wasm_v128_any_true(bitsOf(absolute(floatsOf(bits)))) ? kLeastEnergy : 0);
}

/// Sums the windows along an axis, on which a step is `inner` values.
std::vector<float> sumWindows(const std::vector<float>& values, const WindowAxis& axis, size_t inner) {
  const size_t inputs = static_cast<size_t>(axis.input) * inner;
  const size_t outputs = static_cast<size_t>(axis.output) * inner;
  std::vector<float> sums(values.size() / inputs * outputs);
  for (size_t line = 0; line < values.size() / inputs; ++line) {
    for (int64_t tap = 0; tap < axis.size; ++tap) {
      const int64_t shift = tap * axis.dilation - axis.before;
      const int64_t first = std::max<int64_t>(0, -shift);
      const int64_t end = std::min(axis.output, axis.input - shift);
      if (first >= end) continue;
      const float* from = &values[line * inputs + static_cast<size_t>(first + shift) * inner];
      float* to = &sums[line * outputs + static_cast<size_t>(first) * inner];
      for (size_t i = 0, count = static_cast<size_t>(end - first) * inner; i < count; ++i) to[i] += from[i];
    }
  }
  return sums;
}

/// For a size that is a multiple of kLanes.
float dotProduct(const float* left, const float* right, size_t size) {
  std::array<Floats, 4> sums{};
  const float* end = left + size;
  for (; left + sums.size() * kLanes <= end; left += sums.size() * kLanes, right += sums.size() * kLanes) {
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = multiplyAdd(load(left + i * kLanes), load(right + i * kLanes), sums[i]);
  }
  for (; left < end; left += kLanes, right += kLanes) sums[0] = multiplyAdd(load(left), load(right), sums[0]);
  return sumOfLanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// Writes four channels of four taps, channel by channel and `step` apart.
void storeByChannel(const float* const* taps, size_t channel, float* to, size_t step) {
  const std::array<Floats, kLanes> x = {load(taps[0] + channel), load(taps[1] + channel), load(taps[2] + channel),
                                        load(taps[3] + channel)};
  const Floats lowFirst = __builtin_shufflevector(x[0], x[1], 0, 4, 1, 5);
  const Floats highFirst = __builtin_shufflevector(x[0], x[1], 2, 6, 3, 7);
  const Floats lowSecond = __builtin_shufflevector(x[2], x[3], 0, 4, 1, 5);
  const Floats highSecond = __builtin_shufflevector(x[2], x[3], 2, 6, 3, 7);
  store(to, __builtin_shufflevector(lowFirst, lowSecond, 0, 1, 4, 5));
  store(to + step, __builtin_shufflevector(lowFirst, lowSecond, 2, 3, 6, 7));
  store(to + 2 * step, __builtin_shufflevector(highFirst, highSecond, 0, 1, 4, 5));
  store(to + 3 * step, __builtin_shufflevector(highFirst, highSecond, 2, 3, 6, 7));
}

}  // namespace

Packed packByChannel(const Tensor& filters) {
  const Tensor byChannel = channelsFirst(filters);
  Shape shape = byChannel.shape();
  shape.insert(shape.begin(), 1);
  return packMatrices(byChannel.reshaped(shape));
}

bool Check::suits(const ConvolutionGeometry& geometry) {
  const auto suitsChannels = [](int64_t channels) { return channels >= kLeastChannels && channels % kLanes == 0; };
  return geometry.groups == 1 && suitsChannels(geometry.inputChannels) && suitsChannels(geometry.outputChannels) &&
         productOf(geometry.window, &WindowAxis::size) <= kMostTaps;
}

Check::Check(const Window& window, const ConvolutionOperands& operands, size_t roundings)
    : window_(window),
      channels_(static_cast<size_t>(operands.image.shape().back())),
      taps_(productOf(window, &WindowAxis::size)),
      storedFilters_(operands.storedFilters),
      filters_(operands.weights(
          Packing::WinogradCheck, storedFilters_ == nullptr ? 1 : 0,
          [&](const Tensor& filters) { return packFilters(filters, storedFilters_ == nullptr, roundings); })),
      zeros_(channels_),
      scratch_(2 * taps_ * channels_) {
  if (!isPossible()) return;
  thresholds_.reserve(filters_->columns);
  for (size_t i = 0; i < filters_->columns; ++i) thresholds_.push_back(*filters_->panel(0, i));
  image_ = operands.image.rowMajor();
  energies_.resize(image_.size() / channels_);
  forEachRow(energies_.size(), channels_, 1, [&, pixels = image()](size_t pixel) {
    energies_[pixel] = energyOf(pixels + pixel * channels_, channels_);
  });
  size_t inner = 1;
  for (auto axis = window.rbegin(); axis != window.rend(); ++axis) {
    energies_ = sumWindows(energies_, *axis, inner);
    inner *= static_cast<size_t>(axis->output);
  }
}

void Check::mend(size_t first, size_t count, float* result, size_t thread) const {
  const float* thresholds = thresholds_.data();
  const size_t filters = thresholds_.size();
  for (size_t pixel = first; pixel < first + count; ++pixel) {
    // A NaN in the window has rightly reached every result. After an overflow none is trusted, as none compares to NaN.
    const float root = std::sqrt(energies_[pixel]);
    if (std::isnan(root)) continue;
    const float norm = root < kLargestMagnitude ? root : std::numeric_limits<float>::quiet_NaN();
    float* results = result + pixel * filters;
    v128_t trusted = wasm_i32x4_splat(-1);
    for (size_t i = 0; i < filters; i += kLanes) trusted &= absolute(load(results + i)) >= load(thresholds + i) * norm;
    if (!wasm_i32x4_all_true(trusted)) mendPixel(pixel, norm, results, thread);
  }
}

void Check::mendPixel(size_t pixel, float norm, float* results, size_t thread) const {
  float* values = scratch_.of(thread);
  gather(pixel, values);
  const size_t size = taps_ * channels_;
  for (size_t first = 0; first < thresholds_.size(); first += kLanes) {
    const uint32_t trusted = wasm_i32x4_bitmask(absolute(load(results + first)) >= load(&thresholds_[first]) * norm);
    for (uint32_t lanes = trusted ^ 0xf; lanes != 0; lanes &= lanes - 1) {
      const size_t i = first + static_cast<size_t>(__builtin_ctz(lanes));
      results[i] = dotProduct(values, filterAt(i, values + size), size);
    }
  }
}

const float* Check::filterAt(size_t index, float* room) const {
  const size_t size = taps_ * channels_;
  if (storedFilters_ != nullptr) return storedFilters_ + index * size;
  const float* copy = filters_->panel(0, index) + 1;
  if (filters_->depth == size) return copy;
  widenHalves(DType::Float16, reinterpret_cast<const uint16_t*>(copy), room, size);
  return room;
}

void Check::gather(size_t pixel, float* values) const {
  // A window has one axis or two.
  const WindowAxis rows = window_.size() == 2 ? window_[0] : WindowAxis();
  const WindowAxis& columns = window_.back();
  const size_t line = pixel / static_cast<size_t>(columns.output);
  const int64_t left = static_cast<int64_t>(pixel % static_cast<size_t>(columns.output)) - columns.before;
  const int64_t top = static_cast<int64_t>(line % static_cast<size_t>(rows.output)) - rows.before;
  const int64_t rowsBefore = static_cast<int64_t>(line / static_cast<size_t>(rows.output)) * rows.input;
  std::array<const float*, kMostTaps> taps;
  taps.fill(zeros());
  for (int64_t y = 0; y < rows.size; ++y) {
    const int64_t row = top + y * rows.dilation;
    for (int64_t x = 0; x < columns.size && row >= 0 && row < rows.input; ++x) {
      const int64_t column = left + x * columns.dilation;
      if (column < 0 || column >= columns.input) continue;
      taps[y * columns.size + x] =
          image() + static_cast<size_t>((rowsBefore + row) * columns.input + column) * channels_;
    }
  }
  // The last taps go first, since what they write past a channel's end belongs to the first taps of the next.
  for (size_t tap = roundUp(taps_, kLanes); tap > 0;) {
    tap -= kLanes;
    const std::array four = {taps[tap], taps[tap + 1], taps[tap + 2], taps[tap + 3]};
    for (size_t channel = 0, channels = channels_, step = taps_; channel < channels; channel += kLanes)
      storeByChannel(four.data(), channel, values + channel * step + tap, step);
  }
}

}  // namespace relayscope::simd::winograd
