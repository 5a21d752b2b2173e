// Depthwise convolution of floats along a line with a stride and dilation of 1. The weights of four channels stay in
// registers while the line slides past them, so each value is loaded once for several taps.
#pragma once

#include <cstdint>
#include <span>

#include "core/backend/simd/simd.h"
#include "core/ops/network/window.h"

namespace relayscope::simd::depthwise {

/// The channels of a panel of weights, which is a cache line for each tap.
inline constexpr size_t kPanelChannels = 4 * kLanes;

/// In bytes, from the start of a window and of a panel. Offsets wrap around, since a window may start in the padding.
struct TapOffsets {
  size_t input;
  size_t weight;
};

/// Packed weights.
struct Panels {
  uintptr_t of(size_t channel) const {
    return reinterpret_cast<uintptr_t>(words + channel / kPanelChannels * panelWords + channel % kPanelChannels);
  }

  const float* words;
  size_t panelWords;
};

inline const void* at(uintptr_t address) {
  return reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// A line of the result.
struct Line {
  /// The first tap of each of the window's rows that lie inside the image, for a window that starts at 0.
  std::span<const TapOffsets> rows;
  uintptr_t image;
  Panels weights;
  size_t channels;
  float* output;
};

bool canSlide(const WindowAxis& axis, size_t channels);
/// Computes the line's pixels from `first` to `end`.
void slideAlong(const WindowAxis& axis, const Line& line, size_t first, size_t end);

}  // namespace relayscope::simd::depthwise
