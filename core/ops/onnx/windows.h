// The geometry of ONNX's pools.
#pragma once

#include "core/ops/network/pooling.h"

namespace relayscope {

/// Of any of the `onnx.*` pools.
Window poolWindow(const Call& call);

/// onnx.max_pool_values or onnx.avg_pool as the SIMD kernels take it. Nothing for more than three spatial axes.
std::optional<Pooling> onnxPooling(const Call& call);

}  // namespace relayscope
