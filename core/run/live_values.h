// Holds values that were computed again for as long as a reader who goes through the graph in order may need them.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "core/facts/flat_graph.h"
#include "core/ir/value.h"

namespace relayscope {

/// A value is live until the reader has passed its last user, as in a run. So no node is computed twice, however long
/// a skip connection is, and little more is held than the run held.
class LiveValues {
 public:
  explicit LiveValues(const FlatGraph& graph);

  /// No value if it is not held.
  Value find(NodeId id) const;
  /// The reader is about to compute the node, after whatever that needs.
  void moveTo(NodeId id);
  void add(NodeId id, const Value& value);
  /// Drops the values of the node and of those that come after it.
  void dropFrom(NodeId id);

 private:
  struct Passed {
    uint32_t position;
    size_t move;
    double bytes;
  };

  void dropFromPosition(uint32_t first);
  void dropPassed();

  /// By node.
  std::vector<uint32_t> positions_;
  /// By position: that of the last user, or the node's own.
  std::vector<uint32_t> lastUses_;
  /// By position.
  std::map<uint32_t, Value> values_;
  /// The last use and the position of each value that the reader has yet to pass.
  std::set<std::pair<uint32_t, uint32_t>> live_;
  /// The reader may look back a little: at a layer's operands, or after it has tried the layers ahead.
  std::deque<Passed> passed_;
  double passedBytes_ = 0;
  /// The last few values that were only steps on the way.
  std::deque<std::pair<uint32_t, Value>> steps_;
  /// Where the reader was at its last few moves.
  std::deque<uint32_t> stops_;
  size_t moves_ = 0;
};

/// Of the tensors in a value, or in its tuples. A deferred one has no memory.
double bytesOf(const Value& value);

}  // namespace relayscope
