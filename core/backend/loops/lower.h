// From Relay to TE.
#pragma once

#include "core/backend/backend.h"
#include "core/backend/loops/te/compute.h"

namespace relayscope::loops {

/// The request's first output is the kernel's result. The stages point into the request's program.
Compute lowerRequest(const KernelRequest& request);

}  // namespace relayscope::loops
