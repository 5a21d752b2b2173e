// The kernel of a group of nodes, for the types that a plan has of them.
#pragma once

#include "core/run/plan.h"

namespace relayscope {

/// Null if the back end has none, or if the members make no group with these types. Where extents are open, the kernel
/// is compiled when its inputs arrive.
std::unique_ptr<Kernel> compileStep(const Plan& plan, const Step& step);

}  // namespace relayscope
