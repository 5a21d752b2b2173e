// What became of a node in a model derived from its own.
#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"

namespace relayscope {

struct Fate {
  enum class Kind : uint8_t { Kept, Rewritten, Fused, Folded, Removed };

  Kind kind = Kind::Removed;
  /// The named nodes of the later model that do its work.
  std::vector<NodeId> nodes;
  /// The one that has its very value, or kNoId.
  NodeId holder = kNoId;
  /// The calls of the fused functions that those lie in.
  std::vector<NodeId> kernels;
};

/// The name of a layer stands for the work of all its nodes, and for the value of its result.
Fate fateOf(const Model& model, const std::string& name, const Model& later);

}  // namespace relayscope
