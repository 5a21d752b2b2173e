// Joins for a tensor that grows in each round of a loop. Its buffer gets spare room, into which the next rounds write
// their parts. The earlier tensors are views that end before those, so none of them changes.
#pragma once

#include "core/run/edit.h"

namespace relayscope {

/// The parts end to end along `axis`, written around `parts[base]`. No tensor unless the room next to that is free.
Tensor joinInPlace(const std::vector<Tensor>& parts, size_t base, size_t axis, std::optional<Edit>& edit);

/// The same in a new buffer, with room on the sides where `parts[base]` has neighbours.
Tensor joinWithRoom(const std::vector<Tensor>& parts, size_t base, size_t axis);

}  // namespace relayscope
