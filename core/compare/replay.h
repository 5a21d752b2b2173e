// Runs our nodes on the other side's values, which tells a node's own error from what it inherits.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "core/compare/comparator.h"

namespace relayscope::compare {

class Replay {
 public:
  Replay(const Side& side, const Comparator& comparator)
      : side_(side), comparator_(comparator), affected_(side.size()) {}

  /// From now on, the node's users read these in place of its own tensors.
  void substitute(NodeId id, std::vector<Counterpart> counterparts);
  void withdraw(NodeId id);

  /// Whether anything on the way to the node has been substituted.
  bool affects(NodeId id) const { return affected_[id]; }

  /// The node's value, going by the nearest substitutes before it. No value if it cannot be computed from them.
  Value evaluate(NodeId id);

 private:
  /// What the node's users read, if nothing has to be computed for it.
  Value known(NodeId id);
  Value withCounterparts(NodeId id, const std::vector<Counterpart>& counterparts) const;
  Value compute(NodeId id, const std::vector<Value>& operands) const;
  void remember(NodeId id, const Value& value);

  const Side& side_;
  const Comparator& comparator_;
  std::map<NodeId, std::vector<Counterpart>> substitutes_;
  std::vector<bool> affected_;
  std::deque<std::pair<NodeId, Value>> recent_;
};

}  // namespace relayscope::compare
