// The resolved geometry of a resize, for its shape rule, its kernel and whatever else computes it.
#pragma once

#include <vector>

#include "core/ir/call.h"
#include "core/ops/network/interpolation.h"
#include "core/ops/network/layout.h"

namespace relayscope {

/// What a resize, an upsampling or a crop does to the spatial axes of its canonical data.
struct Resize {
  Layout layout;
  Shape data;
  Interpolation how;
  std::vector<Stretch> axes;
  DType dtype;
};

/// Of any resize or upsampling. Extents may be kAnyExtent at load.
Resize resizeOf(const Call& call);

}  // namespace relayscope
