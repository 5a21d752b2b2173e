// Refuses a loop or recursion that shows no sign of ending, before it has taken minutes or all of the memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/buffer_usage.h"

namespace relayscope {

namespace limits {

/// A run of fewer calls may do any amount of work.
inline constexpr size_t kUnmeteredCalls = 10'000;
/// What a run of more may do: bytes of tensors made, and kNodeWork for each node.
inline constexpr int64_t kLoopWork = int64_t{16} << 30;
inline constexpr int64_t kNodeWork = 2048;
/// A loop of fewer rounds, or a recursion less deep, may hold any amount of memory.
inline constexpr size_t kUnweighedRounds = 32;
/// Bytes of tensors that a longer one may pile up, beside what the trace keeps for history.
inline constexpr int64_t kLoopBytes = int64_t{512} << 20;

}  // namespace limits

class LoopGuard {
 public:
  void beginStatement() { heldBytes_ = 0; }
  /// After a node, with the usage before it and the bytes that it added to the trace's history. Runs may overlap, so
  /// only the differences across their own nodes count.
  void countNode(const BufferUsage& before, double recordedBytes);
  /// Fails if the call would go beyond a limit. `tailCalls` are those that its frame has made.
  void countCall(size_t depth, size_t tailCalls, size_t locals);

 private:
  size_t calls_ = 0;
  int64_t work_ = 0;
  /// By the statement of main that is under way.
  int64_t heldBytes_ = 0;
};

}  // namespace relayscope
