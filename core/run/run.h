// One run of a model, taken in slices of time so that its caller can show progress or give up.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/run/machine.h"
#include "core/run/trace.h"

namespace relayscope {

inline constexpr double kDefaultTraceBytes = 1024.0 * 1024 * 1024;

struct RunRequest {
  NamedValues inputs{};
  NamedValues set{};
  Wanted wanted{};
  /// The seed for whatever has no value.
  std::optional<uint64_t> fill{};
  /// Null for the plain kernels.
  const Backend* backend = nullptr;
  double memory = kDefaultTraceBytes;
  /// An earlier trace of the same model, whose values stand wherever nothing upstream has changed.
  const Trace* reuse = nullptr;
};

/// Matches the values to nodes, finds the plan, and gives the trace what is known beforehand.
std::shared_ptr<Trace> prepareTrace(PlanCache& plans, const RunRequest& request);

class Run {
 public:
  Run(PlanCache& plans, const RunRequest& request);

  /// Works for about that long, and tells whether the run is finished. After an error it cannot go on.
  bool advance(double milliseconds);

  size_t nodesDone() const { return nodesDone_; }
  size_t nodeCount() const { return nodeCount_; }
  /// The node that is next or under way, or kNoId at the end.
  NodeId currentNode() const;

  const std::shared_ptr<Trace>& trace() const { return trace_; }

 private:
  /// Tells whether there was anything to compute.
  bool beginStep(const Step& step);
  void evaluateGroup(const Step& step);
  void finishStep(const Step& step);
  void sharePrecomputedValues();

  std::shared_ptr<Trace> trace_;
  Machine machine_;
  /// Whether an earlier run had computed the plan's precomputed nodes when this one began.
  bool hasPrecomputedValues_;
  size_t nextStep_ = 0;
  size_t nodesDone_ = 0;
  size_t nodeCount_ = 0;
  /// Of the step under way.
  std::vector<Value> arguments_;
  std::string_view kernel_;
  double milliseconds_ = 0;
};

}  // namespace relayscope
