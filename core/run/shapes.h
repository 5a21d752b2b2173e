// The shapes that a run met, for lowering a model whose extents are open.
#pragma once

#include "core/backend/loops/kernels.h"
#include "core/run/trace.h"

namespace relayscope {

/// It reads from the trace, and must not outlive it.
loops::RunShapes shapesOf(const Trace& trace);

}  // namespace relayscope
