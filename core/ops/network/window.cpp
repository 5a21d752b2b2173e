// The geometry of sliding windows, and the loop over them.
#include "core/ops/network/window.h"

#include <algorithm>

namespace relayscope {
namespace {

/// Keeps a tile of large windows within the cache.
constexpr size_t kTapsPerTile = size_t{1} << 14;

int64_t floorDivide(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }
int64_t ceilDivide(int64_t value, int64_t divisor) { return -floorDivide(-value, divisor); }

void appendTaps(const Window& window, const std::vector<Reach>& reaches, size_t axis, Tap origin,
                std::vector<Tap>& taps) {
  if (axis == window.size()) {
    taps.push_back(origin);
    return;
  }
  const WindowAxis& along = window[axis];
  const Reach& reach = reaches[axis];
  for (int64_t i = 0; i < reach.count; ++i) {
    const Tap next{
        origin.input * static_cast<size_t>(along.input) + static_cast<size_t>(reach.firstInput + i * along.dilation),
        origin.kernel * static_cast<size_t>(along.size) + static_cast<size_t>(reach.firstTap + i)};
    appendTaps(window, reaches, axis + 1, next, taps);
  }
}

}  // namespace

void WindowAxis::slide(bool ceilMode) {
  if (input == kAnyExtent || size == kAnyExtent) {
    output = kAnyExtent;
    return;
  }
  const int64_t room = input + before + after - span();
  output = (ceilMode ? ceilDivide(room, stride) : floorDivide(room, stride)) + 1;
  require(output >= 0, "a window that spans ", span(), " does not fit an axis of extent ", input, " with padding ",
          before, " and ", after);
  overhang = std::max<int64_t>(0, (output - 1) * stride - room);
}

Reach WindowAxis::reach(int64_t position) const {
  if (adaptive) {
    const int64_t first = position * input / output;
    return {first, 0, ceilDivide((position + 1) * input, output) - first};
  }
  const int64_t start = position * stride - before;
  const int64_t first = std::max<int64_t>(0, ceilDivide(-start, dilation));
  const int64_t end = std::min(size, ceilDivide(input - start, dilation));
  return end > first ? Reach{start + first * dilation, first, end - first} : Reach{};
}

std::vector<int64_t> readPadding(const Call& call, size_t rank, int64_t least) {
  const size_t given = call.integers("padding").size();
  if (given != 1 && given != rank && given != 2 * rank) {
    fail(ErrorCode::Attribute, "padding must have one value, one an axis or two an axis (", 2 * rank, "), but is ",
         call.attribute("padding"));
  }
  std::vector<int64_t> padding = call.extents("padding", given, least);
  for (size_t i = given; i < 2 * rank; ++i) padding.push_back(int64_t{padding[i - given]});
  return padding;
}

Window readWindow(const Call& call, const Shape& data, const Shape& sizes, std::string_view dilation,
                  int64_t leastPadding) {
  const size_t rank = sizes.size();
  const std::vector<int64_t> strides = call.extents("strides", rank, 1);
  // TVM prints the pools' gradients with an empty list.
  const Shape dilations = call.integers(dilation).empty() ? Shape(rank, 1) : call.extents(dilation, rank, 1);
  const std::vector<int64_t> padding = readPadding(call, rank, leastPadding);
  Window window;
  for (size_t i = 0; i < rank; ++i) {
    require(sizes[i] != 0, "the window must not be empty, but its size is ", sizes);
    window.push_back({.input = data[2 + i],
                      .size = sizes[i],
                      .stride = strides[i],
                      .dilation = dilations[i],
                      .before = padding[i],
                      .after = padding[rank + i]});
  }
  return window;
}

Shape shapeOf(Shape leading, const Window& window, int64_t WindowAxis::* field) {
  for (const WindowAxis& axis : window) leading.push_back(axis.*field);
  return leading;
}

void forEachWindowTile(const Window& window, const std::function<void(const WindowTile&)>& visit) {
  const Shape outputs = shapeOf({}, window, &WindowAxis::output);
  if (elementCount(outputs) == 0) return;
  std::vector<int64_t> position(window.size(), 0);
  std::vector<Reach> reaches(window.size());
  WindowTile tile;
  for (bool more = true; more;) {
    bool inside = true;
    for (size_t axis = 0; axis < window.size(); ++axis) {
      reaches[axis] = window[axis].reach(position[axis]);
      inside = inside && reaches[axis].count > 0;
    }
    if (inside) appendTaps(window, reaches, 0, {0, 0}, tile.taps);
    tile.bounds.push_back(tile.taps.size());
    more = nextIndex(position, outputs);
    if (more && tile.count() < WindowTile::kMostWindows && tile.taps.size() < kTapsPerTile) continue;
    visit(tile);
    tile.first += tile.count();
    tile.taps.clear();
    tile.bounds.resize(1);
  }
}

}  // namespace relayscope
