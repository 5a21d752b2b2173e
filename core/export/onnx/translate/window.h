// The attributes that ONNX's convolutions and pools share.
#pragma once

#include <algorithm>

#include "core/export/onnx/translate/wire.h"
#include "core/ops/loops/rules.h"
#include "core/ops/network/window.h"

namespace relayscope::to_onnx {

/// All the padding before, and then all that after.
inline Ints padsOf(const Window& window) {
  return shapeOf(shapeOf({}, window, &WindowAxis::before), window, &WindowAxis::after);
}

/// Gives them to the node that has just made `result`.
inline Wire withWindow(Wire result, const Window& window) {
  const Shape sizes = shapeOf({}, window, &WindowAxis::size);
  const Ints dilations = shapeOf({}, window, &WindowAxis::dilation);
  if (isStatic(sizes) && result->maker->node.op != "Col2Im") result.with("kernel_shape", sizes);
  if (elementCount(dilations) != 1) result.with("dilations", dilations);
  return result.with("strides", shapeOf({}, window, &WindowAxis::stride)).with("pads", padsOf(window));
}

}  // namespace relayscope::to_onnx
