// A tensor that a forward hook saved, and the steps that find its place among our nodes.
#pragma once

#include <string>
#include <vector>

#include "core/compare/files/likeness.h"
#include "core/compare/hooks/paths.h"

namespace relayscope::compare {

struct Hook {
  void place(NodeId id, Likeness found, bool byName) {
    node = id;
    likeness = found;
    isFirm = byName;
  }

  void leaveOut(std::string why) {
    place(kNoId, {}, false);
    reason = std::move(why);
  }

  /// Whether it has neither a place nor a reason for having none.
  bool isOpen() const { return node == kNoId && reason.empty(); }

  Counterpart tensor;
  ModulePath path;
  NodeId node = kNoId;
  Likeness likeness{};
  /// Whether its name says that it is that node's value, whatever its own values are.
  bool isFirm = false;
  /// Why it has no node.
  std::string reason{};
  /// Whether another hook is compared in its place.
  bool isReplaced = false;
};

/// Gives the hooks of modules that have layers the results of those modules, at the right call.
void placeAtCalls(const Gauge& gauge, const ModuleTree& tree, std::vector<Hook>& hooks);

/// Gives a convolution into which a batch norm was folded the batch norm's hook, and leaves its own out.
void placeAtFoldedNorms(const Gauge& gauge, const ModuleTree& tree, std::vector<Hook>& hooks);

/// The nearest results that an operation in place could have written over the node's value.
std::vector<NodeId> overwritersOf(const Side& side, NodeId id);

/// Moves each hook that was saved without a copy to the node that overwrote it.
void placeAtOverwriters(const Gauge& gauge, std::vector<Hook>& hooks);

}  // namespace relayscope::compare
