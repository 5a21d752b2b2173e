// Which arguments of a function that calls itself last decide whether it goes on.
#pragma once

#include "core/ir/program.h"

namespace relayscope {

/// The positions of the parameters that its last branches depend on, in this round or a later one. If a round is given
/// the same values for them as an earlier one, the loop never ends, unless it writes to a reference.
std::vector<size_t> decidersOf(const Program& program, NodeId function);

}  // namespace relayscope
