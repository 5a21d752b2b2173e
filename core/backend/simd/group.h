// The kernel of a group: a producer, elementwise members, or both.
#pragma once

#include <memory>

#include "core/backend/backend.h"
#include "core/backend/simd/producer.h"

namespace relayscope::simd {

/// `producer` computes the first member, or is null if that is elementwise too.
std::unique_ptr<Kernel> makeGroupKernel(const KernelRequest& request, std::unique_ptr<Producer> producer);

}  // namespace relayscope::simd
