// Hash maps from nodes.
#pragma once

#include <unordered_map>

#include "core/ir/expr.h"

namespace relayscope {

/// Nodes that were made together get neighbouring buckets, so a walk over a large graph stays in the cache.
struct HashBySerial {
  template <class Pointer>
  size_t operator()(const Pointer& node) const {
    return static_cast<size_t>(node->serial);
  }
};

/// `Key` is Expr for a map that keeps its nodes alive.
template <class Mapped, class Key = const ExprNode*>
using ExprMap = std::unordered_map<Key, Mapped, HashBySerial>;

}  // namespace relayscope
