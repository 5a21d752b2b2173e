#include "core/run/loop_guard.h"

#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {

void LoopGuard::countNode(const BufferUsage& before, double recordedBytes) {
  const BufferUsage after = bufferUsage();
  work_ += limits::kNodeWork + after.allocated - before.allocated;
  heldBytes_ += after.live - before.live - static_cast<int64_t>(recordedBytes);
}

void LoopGuard::countCall(size_t depth, size_t tailCalls, size_t locals) {
  if (++calls_ > limits::kCalls) {
    fail(ErrorCode::Limit, "the run has made ", limits::kCalls, " calls, which is the limit; does this loop ever end?");
  }
  if (calls_ > limits::kUnmeteredCalls && work_ > limits::kLoopWork) {
    fail(ErrorCode::Limit, "the run has made ", calls_ - 1, " calls, which is the limit for calls that do this much ",
         "work; does this loop ever end?");
  }
  if (depth > limits::kCallDepth || locals > limits::kLiveLocals) {
    fail(ErrorCode::Limit, "calls are nested ", depth, " deep, beyond the limit; does this recursion ever end?");
  }
  if (depth + tailCalls > limits::kUnweighedRounds && heldBytes_ > limits::kLoopBytes) {
    fail(ErrorCode::Limit, depth + tailCalls, " calls have piled up more than ", limits::kLoopBytes >> 20,
         " MiB of tensors, which is the limit; does this loop or recursion ever end?");
  }
}

}  // namespace relayscope
