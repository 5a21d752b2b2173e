// Sharing a loop among the threads. Its body must not allocate, throw, or copy a tensor handle.
#pragma once

#include <cstddef>

#include "core/base/buffer.h"

namespace relayscope::simd {

void startThreads(size_t count);
size_t threadCount();

using TaskFunction = void (*)(void* context, size_t thread, size_t task);
void runTasks(size_t tasks, double operations, TaskFunction function, void* context);

/// Calls `body(task, thread)` for each task. `operations` is roughly how many multiply-adds all of them amount to: too
/// few are not worth waking a thread for. Inside another such loop it runs on the caller's thread, as thread 0.
template <class Body>
void parallelFor(size_t tasks, double operations, const Body& body) {
  const TaskFunction function = [](void* context, size_t thread, size_t task) {
    (*static_cast<const Body*>(context))(task, thread);
  };
  runTasks(tasks, operations, function, const_cast<Body*>(&body));
}

/// Uninitialised floats for each thread.
class Scratch {
 public:
  explicit Scratch(size_t floats, size_t threads = threadCount());

  float* of(size_t thread) const { return reinterpret_cast<float*>(buffer_.data()) + thread * stride_; }

 private:
  size_t stride_;
  Buffer buffer_;
};

}  // namespace relayscope::simd
