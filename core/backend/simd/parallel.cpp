#include "core/backend/simd/parallel.h"

#include <pthreadpool.h>

#include "core/backend/simd/simd.h"
#include "core/base/error.h"

namespace relayscope::simd {
namespace {

/// About five microseconds of work.
constexpr double kLeastSharedOperations = 100'000;

pthreadpool_t pool = nullptr;
/// Written only by the main thread, while the workers are idle.
bool sharing = false;

/// Each thread's floats have cache lines of their own, unless the padding would hide an overrun from the sanitizer.
size_t scratchStride(size_t floats) {
#ifdef RELAYSCOPE_CHECK_OVERRUNS
  return floats;
#else
  constexpr size_t kCacheLineFloats = 16;
  return roundUp(floats, kCacheLineFloats) + kCacheLineFloats;
#endif
}

size_t scratchBytes(size_t stride, size_t threads) {
  if (stride > SIZE_MAX / sizeof(float) / threads)
    fail(ErrorCode::Memory, "out of memory for a kernel's scratch space");
  return stride * threads * sizeof(float);
}

}  // namespace

void startThreads(size_t count) {
  if (count <= 1 || pool != nullptr) return;
  pool = pthreadpool_create(count);
  if (pool == nullptr) fail(ErrorCode::Memory, "cannot start ", count, " threads");
}

size_t threadCount() { return pthreadpool_get_threads_count(pool); }

void runTasks(size_t tasks, double operations, TaskFunction function, void* context) {
  if (pool == nullptr || sharing || tasks < 2 || operations < kLeastSharedOperations) {
    for (size_t task = 0; task < tasks; ++task) function(context, 0, task);
    return;
  }
  sharing = true;
  pthreadpool_parallelize_1d_with_thread(pool, function, context, tasks, 0);
  sharing = false;
}

Scratch::Scratch(size_t floats, size_t threads)
    : stride_(scratchStride(floats)), buffer_(scratchBytes(stride_, threads)) {}

}  // namespace relayscope::simd
