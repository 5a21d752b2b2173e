// Scatters into a large tensor that a loop carries. The operand cannot be written, since a trace may hold it. But an
// earlier version that nobody holds any more differs from it in a few blocks only, so that one is brought up to date.
#pragma once

#include <deque>
#include <list>

#include "core/ops/loops/scatter.h"
#include "core/run/edit.h"

namespace relayscope {

class Recycler {
 public:
  /// `data` is row-major, and there is at least one update.
  Tensor scatter(const Tensor& data, const Scattering& scattering, std::optional<Edit>& edit);

 private:
  struct Version {
    /// Only views of it are handed out. No tensor once it has been reused or let go.
    Tensor storage;
    /// Where it differs from the version before.
    std::vector<int64_t> blocks;
    size_t blockBytes;
  };
  /// Of one tensor, oldest first.
  using Versions = std::deque<Version>;

  static Tensor copyOfNewest(Versions& versions);

  /// The one that was used last comes first.
  std::list<Versions> tensors_;
};

}  // namespace relayscope
