// The geometry of ONNX's pools.
#pragma once

#include "core/ops/network/window.h"

namespace relayscope {

/// Of onnx.max_pool, onnx.avg_pool and onnx.lp_pool.
Window poolWindow(const Call& call);

}  // namespace relayscope
