// The kernel of a group: a producer, elementwise members, or both.
#pragma once

#include <memory>

#include "core/backend/accelerator.h"
#include "core/backend/simd/producer.h"

namespace relayscope::fast {

/// `producer` computes the first member, or is null if that is elementwise too.
std::unique_ptr<FastKernel> makeGroupKernel(const KernelRequest& request, std::unique_ptr<Producer> producer);

}  // namespace relayscope::fast
