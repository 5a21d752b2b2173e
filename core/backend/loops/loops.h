// The route `kernels: "loops"`.
#pragma once

#include "core/backend/lowering.h"

namespace relayscope::lower {

/// Lowers a region for the types that a run gives it, and evaluates the TIR under our schedule.
const Lowering& loopEvaluator();

}  // namespace relayscope::lower
