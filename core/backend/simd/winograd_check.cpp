#include "core/backend/simd/winograd_check.h"

#include <cmath>
#include <limits>

#include "core/backend/simd/rows.h"

namespace relayscope::simd {
namespace {

constexpr size_t kTaps = 9;
/// With weights and norms below it, no sum of products can overflow.
constexpr float kLargestMagnitude = 1e15F;
/// These keep a threshold clear of underflow, unless the window or the filter is all zeros.
constexpr float kLeastEnergy = 1e-30F;
constexpr double kLeastThreshold = 1e-22;

using Taps = std::array<const float*, kTaps>;

float thresholdOf(const float* filter, size_t channels) {
  const size_t size = kTaps * channels;
  const float largest = largestMagnitude(filter, size);
  if (largest == 0) return 0;
  // The worst error, so that a result above it has the right sign. The transforms' norms multiply to under 6 and a sum
  // rounds once for each channel; the transforms' own roundings add under 100.
  const double norm = std::sqrt(sumOfRow(filter, size, [](Floats x) { return widen(x).squared(); }));
  const double worstError = (6 * static_cast<double>(channels) + 100) * 0x1p-24 * norm;
  // An enormous value in the window that meets a small weight leaves a result above this about four good digits.
  const double leastAccurate = largest * 0x1p-10;
  return static_cast<float>(std::max({worstError, leastAccurate, kLeastThreshold}));
}

float energyOf(const float* pixel, size_t channels) {
  Floats squares = splat(0);
  v128_t bits = bitsOf(splat(0));
  for (size_t i = 0; i < channels; i += kLanes) {
    const Floats x = absolute(load(pixel + i));
    squares += x * x;
    bits = wasm_v128_or(bits, bitsOf(x));
  }
  return sumOfLanes(squares) + (wasm_v128_any_true(bits) ? kLeastEnergy : 0);
}

float convolveDirectly(const Taps& taps, const float* filter, size_t channels) {
  std::array<Floats, 3> sums{};
  for (size_t first = 0; first < kTaps; first += sums.size()) {
    for (size_t channel = 0; channel < channels; channel += kLanes) {
      for (size_t i = 0; i < sums.size(); ++i) {
        const size_t tap = first + i;
        sums[i] = multiplyAdd(load(taps[tap] + channel), load(filter + tap * channels + channel), sums[i]);
      }
    }
  }
  return sumOfLanes(sums[0] + sums[1] + sums[2]);
}

}  // namespace

Packed WinogradCheck::packFilters(const Tensor& filters) {
  Shape shape = filters.shape();
  shape.insert(shape.begin(), 1);
  // A panel is one filter, with its threshold in the place of a bias.
  Packed packed = packMatrices(filters.reshaped(shape), 1);
  const std::span<const float> words(packed.words.data<float>(), packed.words.size());
  // Whole numbers sum exactly up to 2^24 by the direct method, but by Winograd's only up to a fraction of that.
  const bool whole = std::all_of(words.begin(), words.end(), [](float x) { return x == std::trunc(x); });
  if (whole || !(largestMagnitude(words.data(), words.size()) < kLargestMagnitude)) return {0, 0, 0};
  for (size_t i = 0; i < packed.columns; ++i)
    *packed.panel(0, i) = thresholdOf(packed.panel(0, i) + 1, packed.depth / kTaps);
  return packed;
}

WinogradCheck::WinogradCheck(const Window& window, const Tensor& image, const Packed& filters)
    : window_(window),
      image_(image.data<float>()),
      filters_(filters),
      channels_(filters.depth / kTaps),
      energies_(image.size() / channels_),
      zeros_(channels_) {
  forEachRow(energies_.size(), channels_, 1,
             [&](size_t pixel) { energies_[pixel] = energyOf(image_ + pixel * channels_, channels_); });
  thresholds_.reserve(filters.columns);
  for (size_t i = 0; i < filters.columns; ++i) thresholds_.push_back(*filters.panel(0, i));
}

void WinogradCheck::mend(size_t batch, int64_t row, int64_t column, float* results) const {
  Taps taps{};
  float energy = 0;
  for (size_t tap = 0; tap < kTaps; ++tap) {
    const std::optional<size_t> pixel =
        pixelAt(window_, batch, row + static_cast<int64_t>(tap / 3), column + static_cast<int64_t>(tap % 3));
    taps[tap] = pixel ? image_ + *pixel * channels_ : zeros_.data();
    if (pixel) energy += energies_[*pixel];
  }
  // A NaN in the window has rightly reached every result. After an overflow none is trusted, as none compares to NaN.
  if (std::isnan(energy)) return;
  const float norm =
      std::sqrt(energy) < kLargestMagnitude ? std::sqrt(energy) : std::numeric_limits<float>::quiet_NaN();
  const float* thresholds = thresholds_.data();
  for (size_t first = 0, count = thresholds_.size(); first < count; first += kLanes) {
    const auto trusted = absolute(load(results + first)) >= load(thresholds + first) * norm;
    if (wasm_i32x4_all_true(trusted)) continue;
    const uint32_t lanes = wasm_i32x4_bitmask(trusted);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      if ((lanes >> lane & 1) == 0)
        results[first + lane] = convolveDirectly(taps, filters_.panel(0, first + lane) + 1, channels_);
    }
  }
}

}  // namespace relayscope::simd
