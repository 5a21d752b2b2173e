// Where each tap of each window lies in a channels-last image: the indirection that XNNPACK's microkernels read.
#pragma once

#include <vector>

#include "core/base/tensor.h"
#include "core/ops/network/window.h"

namespace relayscope::simd {

/// From (N, C, spatial...) to (N, spatial..., C) as a view, and the way back.
Tensor channelsLast(const Tensor& canonical);
Tensor channelsFirst(const Tensor& image);
/// The canonical view of a flat, channels-last result.
Tensor canonicalOfFlat(const Tensor& flat, const Shape& canonicalShape);

/// One field multiplied over the axes: the taps of a window, or the pixels of the input or output.
size_t productOf(const Window& window, int64_t WindowAxis::* field);

/// Whether a table for the window is of a size worth making.
bool isTableAffordable(const Window& window, int64_t WindowAxis::* positions = &WindowAxis::output);

/// The entries are offsets, so one table serves every image of its size.
class WindowTable {
 public:
  /// A pixel has `channels` elements. Entries go by groups of `interleave` windows, tap by tap; a last group that is
  /// short repeats its last window. Each window is padded out to `taps` entries. `tapWords` is for a tap that reads
  /// more than a pixel.
  WindowTable(const Window& window, size_t channels, size_t interleave, size_t taps, size_t tapWords = 0,
              size_t elementBytes = sizeof(float));

  /// For a window that begins a group.
  const float** at(size_t window) const { return const_cast<const float**>(entries_.data()) + window * taps_; }
  /// What a microkernel must add to the entries to read that image.
  static size_t offsetFor(const float* image) { return reinterpret_cast<uintptr_t>(image) - kBias; }
  static float* resolve(const float* entry, float* image) {
    const size_t floats = (reinterpret_cast<uintptr_t>(entry) - kBias) / sizeof(float);
    return image + floats;
  }
  /// The entry for padding, and a pixel of zeros.
  const float* zero() const { return zero_.data<float>(); }

  /// For a maximum, to which a tap counted twice makes no difference. Returns false if a window is all padding.
  bool replacePaddingByNeighbours();

 private:
  /// Makes every offset odd, so that none is mistaken for the address of the zeros.
  static constexpr uintptr_t kBias = 1;

  size_t taps_;
  Tensor zero_;
  std::vector<const float*> entries_;
};

}  // namespace relayscope::simd
