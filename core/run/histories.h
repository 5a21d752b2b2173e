// What a trace knows of the values that the interpreter makes: those inside functions, branches and loops, and the
// results of these. It stores as many as the budget has room for, and says how to compute the others again.
#pragma once

#include <optional>
#include <queue>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

#include "core/run/holdings.h"
#include "core/run/plan.h"
#include "core/run/value_outline.h"

namespace relayscope {

/// When and how a node took a value.
struct Occasion {
  /// The statement of main that was under way.
  NodeId statement = kNoId;
  /// The number of the call of its function, in which it is evaluated at most once. Main's own is 0.
  uint64_t call = 0;
  /// The node whose value it only passed on, as a parameter, a call and a branch do.
  NodeId source = kNoId;
  size_t times = 1;
};

class Histories {
 public:
  /// The tensors among `given` last as long as the trace, and so cost nothing to store.
  Histories(const Plan& plan, std::span<const Value> given);
  Histories(const Histories&) = delete;
  Histories& operator=(const Histories&) = delete;

  // Writing.

  void note(NodeId id, const Occasion& occasion);
  /// The value that was last noted, for a node that may be read. It is none inside a whole step.
  void store(NodeId id, const Value& value);
  /// Drops values until those that are left fit.
  void fitInto(double bytes);
  /// From now on, a statement of main may have had other values than the trace's.
  void noteCallOfMain() { mainWasCalled_ = true; }

  // Reading.

  double bytes() const { return lasts_.bytes() + earlier_.bytes(); }
  double earlierBytes() const { return earlier_.bytes(); }
  /// Whether store() was given a value of it.
  bool has(NodeId id) const { return entries_[id].isOffered; }
  /// How many values it took.
  size_t count(NodeId id) const { return entries_[id].count; }
  /// No value if it was dropped. A long sequence is packed.
  const Value& last(NodeId id) const { return entries_[id].last; }
  ValueOutline outline(NodeId id) const {
    return entries_[id].isDropped ? entries_[id].outline : ValueOutline(last(id));
  }
  /// Its first values, up to limits::kHistory, unless they were dropped.
  std::optional<std::vector<Value>> first(NodeId id) const;

  /// The nodes from whose last values its own last value follows. Nothing if it read an earlier value of one, or only
  /// the interpreter can evaluate it. Then its statement has to run again.
  std::optional<std::span<const NodeId>> operandsOf(NodeId id) const;
  NodeId statementOf(NodeId id) const { return entries_[id].occasion.statement; }

 private:
  struct Entry {
    Occasion occasion;
    size_t count = 0;
    Value last;
    /// The values before the last.
    std::vector<Value> earlier;
    /// Of the last value, once values are dropped.
    ValueOutline outline;
    bool isOffered = false;
    /// Whether `last` is among the holdings, and whether the node is among the candidates.
    bool isCounted = false;
    bool isCandidate = false;
    // What has been dropped once is not stored again, so that a loop does not weigh it in each round.
    bool isDropped = false;
    bool isEarlierDropped = false;
  };

  void addEarlier(NodeId id, const Value& value, size_t times);
  void dropEarlier(Entry& entry);
  void releaseLast(Entry& entry);
  /// Whether the node has had only one value in the whole run.
  bool isSingle(NodeId id) const;

  const Plan& plan_;
  const Program& program_;
  std::vector<Entry> entries_;
  std::unordered_set<const Buffer*> free_;
  Holdings lasts_{free_};
  Holdings earlier_{free_};
  /// The nodes whose last values may be dropped, by rank, and those that have earlier values.
  std::priority_queue<std::pair<uint32_t, NodeId>> candidates_;
  std::vector<NodeId> repeated_;
  uint32_t rank_ = 0;
  bool mainWasCalled_ = false;
};

}  // namespace relayscope
