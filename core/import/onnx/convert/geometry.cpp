// Reads a window's attributes, and works out `auto_pad`.
#include "core/import/onnx/convert/geometry.h"

#include <algorithm>
#include <utility>

namespace relayscope::onnx {

Geometry::Geometry(Node& node, Ints sizes)
    : sizes(std::move(sizes)),
      strides(node.extents("strides", rank(), 1)),
      dilations(node.extents("dilations", rank(), 1)),
      pads(node.extents("pads", 2 * rank(), 0)),
      autoPad(node.text("auto_pad", "")) {
  node.choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (isSame() || autoPad == "VALID") {
    const Ints stated = std::exchange(pads, Ints(2 * rank(), 0));
    // Some exporters write out the pads that auto_pad implies.
    if (stated != pads && !implies(stated)) refuse("its pads ", stated, " contradict its auto_pad, ", autoPad);
  }
  if (!isSame()) autoPad = "NOTSET";
}

int64_t Geometry::span(size_t axis) const {
  if (sizes[axis] == kAnyExtent) refuse("the size of its kernel is not known before the run");
  return (sizes[axis] - 1) * dilations[axis] + 1;
}

bool Geometry::implies(const Ints& amounts) const {
  if (!isSame()) return false;
  for (size_t axis = 0; axis < rank(); ++axis) {
    const int64_t total = amounts[axis] + amounts[axis + rank()];
    const int64_t smaller = amounts[autoPad == "SAME_UPPER" ? axis : axis + rank()];
    if (smaller != total / 2 || total >= span(axis) || total < span(axis) - strides[axis]) return false;
  }
  return true;
}

void Geometry::sharePadding(size_t axis, int64_t total, bool upper) {
  pads[axis] = upper ? total / 2 : total - total / 2;
  pads[axis + rank()] = total - pads[axis];
}

void Geometry::resolveSame(Term data) {
  if (!isSame()) return;
  const auto extent = [&](size_t axis) { return strides[axis] == 1 ? 1 : data.extent(static_cast<int64_t>(axis) + 2); };
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (extent(axis) == kAnyExtent) return;
  }
  for (size_t axis = 0; axis < rank(); ++axis) {
    const int64_t lastStride = (extent(axis) + strides[axis] - 1) % strides[axis] + 1;
    sharePadding(axis, std::max<int64_t>(span(axis) - lastStride, 0), autoPad == "SAME_UPPER");
  }
  autoPad = "NOTSET";
}

Ints kernelSizes(Node& node, Term weights) {
  const size_t listed = node.integers("kernel_shape").size();
  if (listed > 0) return node.extents("kernel_shape", listed, 1);
  if (!weights) fail(ErrorCode::Attribute, "the attribute kernel_shape is missing");
  require(weights.rank() > 2, "the weights must have spatial axes, but their shape is ", weights.shape());
  Ints sizes(weights.shape().begin() + 2, weights.shape().end());
  require(elementCount(sizes) != 0, "the kernel is empty: its shape is ", weights.shape());
  return sizes;
}

}  // namespace relayscope::onnx
