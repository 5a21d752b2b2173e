// Stops a loop or recursion that cannot end or shows no sign of ending. The sign is a comparison of two numbers that
// come ever nearer, as a counter and its bound do; a loop that has one may take as long as it needs.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/ir/program.h"

namespace relayscope {

class LoopGuard {
 public:
  explicit LoopGuard(const Program& program) : program_(program) {}

  void beginStatement() { heldBytes_ = 0; }
  /// After a node, with the live bytes before it and the bytes that it added to the trace's history. Runs may overlap,
  /// so only the differences across their own nodes count.
  void countNode(int64_t liveBefore, double recordedBytes);
  /// Looks for a sign of ending in what an operator was given and gave.
  void watch(NodeId id, std::span<const Value> operands, const Value& result);

  // These fail if the call would go beyond a limit. `locals` counts those of all the calls under way.

  void enterCall(const Value& closure, size_t locals);
  void countTailCall(const Value& closure, std::span<const Value> arguments, size_t locals);
  void leaveCall() { calls_.pop_back(); }

 private:
  /// A call under way, with the tail calls that took its place.
  struct Loop {
    /// Whether the distance is less than any that the comparison had before.
    bool comesNearer(NodeId comparison, double distance);

    Value closure;
    /// Rounds and enclosing calls since the last sign of ending.
    size_t stalled;
    size_t round = 0;
    std::map<NodeId, double> distances{};
    /// The arguments of an earlier round of this same closure, against which the later ones are held.
    std::vector<Value> marked{};
    size_t markedRound = 0;
  };

  void checkLimits(size_t locals) const;
  void checkRepetition(Loop& loop, std::span<const Value> arguments);

  const Program& program_;
  std::vector<Loop> calls_;
  std::map<NodeId, std::vector<size_t>> deciders_;
  /// By the statement of main that is under way.
  int64_t heldBytes_ = 0;
};

}  // namespace relayscope
