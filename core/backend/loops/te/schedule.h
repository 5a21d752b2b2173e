// Schedules: the loops that visit a stage's points, and the changes to them that leave its values as they are.
#pragma once

#include "core/backend/loops/te/compute.h"

namespace relayscope::loops {

enum class LoopKind : uint8_t { Serial, Unrolled, Vectorized };

struct Loop {
  int64_t extent() const { return variable->value.whole; }

  Scalar variable;
  bool reduces = false;
  LoopKind kind = LoopKind::Serial;
};

/// Loops are given by their places. A change that is not allowed fails, and says why.
class StageSchedule {
 public:
  /// The plain loops: the output's axes and then the reduced ones, without those of extent 1.
  explicit StageSchedule(Stage stage);

  size_t find(const std::string& name) const;

  /// Into NAME_outer, and NAME_inner of extent `factor`.
  void split(size_t place, int64_t factor);
  /// Into OUTER_INNER_fused.
  void fuse(size_t outer, size_t inner);
  /// Puts these loops, in this order, into the places that they hold between them.
  void reorder(const std::vector<size_t>& places);
  void mark(size_t place, LoopKind kind);

  Stage stage;
  /// From the outermost.
  std::vector<Loop> loops;
  /// The stage's axes and then its reduced axes, in terms of the loops.
  Indices point;
  /// Whether the loops are within the output, and within the reduction, which an uneven split lets them overrun.
  Scalar outputGuard;
  Scalar reductionGuard;

 private:
  const Loop& serialLoop(size_t place, const char* action) const;
  void replace(const Indices& variables, const Indices& values);
};

enum class LoweringStep : uint8_t { Plain, Inlined, Scheduled };

struct ScheduleChange {
  /// "split", "fuse", "reorder", "unroll" or "vectorize".
  std::string action;
  std::string stage;
  std::vector<std::string> loops;
  int64_t factor = 0;
};

struct ScheduledCompute {
  ScheduledCompute(const Compute& source, LoweringStep step);

  StageSchedule& find(const std::string& name);
  void apply(const ScheduleChange& change);
  /// Those that are no external calls.
  std::vector<const StageSchedule*> stagesWithLoops() const;

  Compute compute;
  std::vector<StageSchedule> stages;
};

}  // namespace relayscope::loops
