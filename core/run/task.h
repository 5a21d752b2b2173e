// Long work that can stop after any node and go on later, written as a coroutine. An analysis may go through a run many
// times, from deep inside its own loops, so it cannot keep its place in a few fields as a run does.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "core/ir/indexed_graph.h"

namespace relayscope {

/// In statements of main, over all the passes that have begun.
struct TaskProgress {
  size_t done = 0;
  size_t total = 0;
  /// The one that is next or under way, or kNoId.
  NodeId node = kNoId;
};

// What a task yields.

struct PassBegins {
  size_t statements;
};
struct PassReaches {
  NodeId node;
  /// With that one.
  size_t statementsLeft;
};

/// The part of a task's promise that does not depend on its result.
struct TaskState {
  /// Runs the innermost task that is awaited up to its next pause, and tells whether this one has finished.
  bool step(TaskProgress& shared) {
    if (awaited != nullptr && !awaited->step(shared)) return false;
    awaited = nullptr;
    progress = &shared;
    handle.resume();
    return handle.done();
  }

  std::suspend_always initial_suspend() const { return {}; }
  std::suspend_always final_suspend() const noexcept { return {}; }
  void unhandled_exception() { error = std::current_exception(); }
  std::suspend_always yield_value(PassBegins pass) const {
    *progress = {progress->total, progress->total + pass.statements};
    return {};
  }
  std::suspend_always yield_value(PassReaches place) const {
    *progress = {progress->total - place.statementsLeft, progress->total, place.node};
    return {};
  }

  std::coroutine_handle<> handle;
  TaskState* awaited = nullptr;
  TaskProgress* progress = nullptr;
  std::exception_ptr error;
};

template <class T>
struct TaskResult : TaskState {
  void return_value(T value) { result.emplace(std::move(value)); }
  T take() { return std::move(*result); }

  std::optional<T> result;
};

template <>
struct TaskResult<void> : TaskState {
  void return_void() const {}
  void take() const {}
};

/// It does nothing until it is awaited, stepped or finished, so what it takes by reference must outlive it. Destroying
/// it is how it is cancelled.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : TaskResult<T> {
    Task get_return_object() {
      this->handle = std::coroutine_handle<promise_type>::from_promise(*this);
      return Task(this);
    }
  };

  Task(Task&& other) noexcept : promise_(std::exchange(other.promise_, nullptr)) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (promise_ != nullptr) promise_->handle.destroy();
  }

  /// Works on about one node, and tells whether it has finished. It must not be called after that.
  bool step(TaskProgress& progress) { return promise_->step(progress); }
  /// Once it has finished: gives its result, or throws its error.
  T result() {
    if (promise_->error) std::rethrow_exception(promise_->error);
    return promise_->take();
  }
  /// Does all the work at once.
  T finish() {
    for (TaskProgress progress; !step(progress);) {
    }
    return result();
  }

  bool await_ready() const { return false; }
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> caller) const {
    caller.promise().awaited = promise_;
  }
  T await_resume() { return result(); }

 private:
  explicit Task(promise_type* promise) : promise_(promise) {}

  promise_type* promise_;
};

}  // namespace relayscope
