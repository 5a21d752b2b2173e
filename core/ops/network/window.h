// Windows that slide over the spatial axes of a tensor: their geometry, and the one loop over them.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/ir/call.h"

namespace relayscope {

/// The part of one window that lies inside the input, along one axis.
struct Reach {
  int64_t firstInput = 0;
  int64_t firstTap = 0;
  int64_t count = 0;
};

/// Tap `t` of the window at `position` reads input `position * stride - before + t * dilation`.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  /// The declared padding.
  int64_t before = 0;
  int64_t after = 0;
  /// What lies beyond `after`: how far `ceil_mode` lets the last window go, or a transposed convolution's
  /// `output_padding`.
  int64_t overhang = 0;
  /// Whether the windows are an adaptive pool's uneven ones, of which only `input` and `output` tell.
  bool adaptive = false;

  /// From the first tap to the last.
  int64_t span() const { return (size - 1) * dilation + 1; }
  /// Sets `output` and `overhang` from the rest. Fails if the window is too large for the padded input.
  void slide(bool ceilMode = false);
  Reach reach(int64_t position) const;
};

using Window = std::vector<WindowAxis>;

/// A window of `sizes` over the spatial axes of a canonical (N, C, spatial...) shape, with the call's `strides`,
/// `padding` and dilation. `output` is still to be set.
Window readWindow(const Call& call, const Shape& data, const Shape& sizes, std::string_view dilation = "dilation",
                  int64_t leastPadding = 0);

/// `padding` as all the amounts before, then all those after.
std::vector<int64_t> readPadding(const Call& call, size_t rank, int64_t least = 0);

/// `leading`, then one field of each axis: `shapeOf({n, c}, window, &WindowAxis::output)`.
Shape shapeOf(Shape leading, const Window& window, int64_t WindowAxis::* field);
inline int64_t volume(const Window& window, int64_t WindowAxis::* field) {
  return elementCount(shapeOf({}, window, field));
}

/// Row-major offsets into one plane of the input, and into the kernel.
struct Tap {
  size_t input;
  size_t kernel;
};

/// The windows at some consecutive output positions. Taps that fall in the padding are left out.
struct WindowTile {
  static constexpr size_t kMostWindows = 32;

  /// The row-major offset of the first position in a plane of the output.
  size_t first = 0;
  std::vector<Tap> taps;
  /// Where each window's taps begin, and where the last one's end.
  std::vector<size_t> bounds{0};

  size_t count() const { return bounds.size() - 1; }
  std::span<const Tap> operator[](size_t window) const {
    return std::span(taps).subspan(bounds[window], bounds[window + 1] - bounds[window]);
  }
};

/// Visits every output position in row-major order. The work depends on the tensors' extents, not on `size`.
void forEachWindowTile(const Window& window, const std::function<void(const WindowTile&)>& visit);

}  // namespace relayscope
