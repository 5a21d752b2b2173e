// The attributes that ONNX's convolutions and pools share.
#pragma once

#include "core/export/onnx/translate/arrange.h"
#include "core/ops/network/window.h"

namespace relayscope::to_onnx {

/// All the padding before, and then all that after.
inline Ints padsOf(const Window& window) {
  return shapeOf(shapeOf({}, window, &WindowAxis::before), window, &WindowAxis::after);
}

/// With the axis padded with zeros.
inline Wire windowsAlong(Wire x, size_t place, const WindowAxis& axis) {
  return windowsAlong(padAxis(x, place, axis.before, axis.after), place, axis.size, axis.stride, axis.dilation);
}

/// Gives the attributes to the node that has just made `result`.
inline Wire withWindow(Wire result, const Window& window) {
  const Shape sizes = shapeOf({}, window, &WindowAxis::size);
  const Ints dilations = shapeOf({}, window, &WindowAxis::dilation);
  if (isStatic(sizes) && result->maker->node.op != "Col2Im") result.with("kernel_shape", sizes);
  if (elementCount(dilations) != 1) result.with("dilations", dilations);
  return result.with("strides", shapeOf({}, window, &WindowAxis::stride)).with("pads", padsOf(window));
}

}  // namespace relayscope::to_onnx
