// What a call of `scatter_nd` or `scatter_elements` writes, and where.
#pragma once

#include "core/ir/call.h"
#include "core/ops/loops/scatter.h"

namespace relayscope {

/// The arguments of scatterBlocks() after the data.
struct Scattering {
  Tensor updates;
  std::vector<int64_t> blocks;
  Merge merge;
};

Merge mergeOf(const Call& call);
/// It reads no element of the data.
Scattering scatteringOf(const Call& call);

}  // namespace relayscope
