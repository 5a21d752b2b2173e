#include "core/backend/loops/te/schedule.h"

#include <algorithm>

#include "core/backend/loops/scalar/index.h"

namespace relayscope::loops {
namespace {

constexpr size_t kMostLoops = 96;
/// Splitting and fusing in turn would double the indices each time.
constexpr double kLargestIndices = 4000;
constexpr int64_t kNarrowestStrip = 4;
constexpr int64_t kWidestStrip = 64;
constexpr int64_t kLongestUnrolled = 4;

template <class... Parts>
void allow(bool allowed, const Parts&... parts) {
  if (!allowed) fail(ErrorCode::Argument, parts...);
}

/// Our schedule: a strip of neighbouring outputs is computed together, innermost, so that a reduction loads what they
/// share once. A short loop around the strip is unrolled.
void scheduleInStrips(StageSchedule& schedule) {
  std::vector<Loop>& loops = schedule.loops;
  const auto outputLoops = std::count_if(loops.begin(), loops.end(), [](const Loop& loop) { return !loop.reduces; });
  if (outputLoops == 0) return;
  auto strip = static_cast<size_t>(outputLoops - 1);
  const int64_t extent = loops[strip].extent();
  int64_t width = std::min(extent, kWidestStrip);
  while (width > 1 && extent % width != 0) --width;
  if (width < std::min(extent, kNarrowestStrip)) return;
  if (width < extent) schedule.split(strip++, width);
  std::vector<size_t> order;
  for (size_t place = strip + 1; place < loops.size(); ++place) order.push_back(place);
  order.push_back(strip);
  schedule.reorder(order);
  schedule.mark(loops.size() - 1, LoopKind::Vectorized);
  if (order.size() > 1 && loops[loops.size() - 2].extent() <= kLongestUnrolled) {
    schedule.mark(loops.size() - 2, LoopKind::Unrolled);
  }
}

}  // namespace

StageSchedule::StageSchedule(Stage source) : stage(std::move(source)) {
  if (stage.external) return;
  ScalarPool& pool = *stage.output->pool;
  outputGuard = reductionGuard = pool.truth(true);
  for (const bool reduces : {false, true}) {
    for (const Scalar axis : reduces ? stage.reducedAxes : stage.axes) {
      point.push_back(axis->value.whole == 1 ? pool.index(0) : axis);
      if (point.back().is(axis)) loops.push_back({axis, reduces});
    }
  }
}

size_t StageSchedule::find(const std::string& name) const {
  std::vector<std::string> names;
  for (const Loop& loop : loops) {
    if (loop.variable->name == name) return names.size();
    names.push_back(loop.variable->name);
  }
  fail(ErrorCode::Name, stage.output->name, " has no loop \"", name, "\"; ",
       names.empty() ? "it has none" : "its loops are " + join(names, ", "));
}

const Loop& StageSchedule::serialLoop(size_t place, const char* action) const {
  const Loop& loop = loops[place];
  allow(loop.kind == LoopKind::Serial, "cannot ", action, " ", loop.variable->name, ", which is already ",
        loop.kind == LoopKind::Unrolled ? "unrolled" : "vectorized");
  return loop;
}

void StageSchedule::replace(const Indices& variables, const Indices& values) {
  double size = 0;
  const auto update = [&](Scalar& index) {
    index = substitute(index, variables, values);
    size += index->size;
  };
  for (Scalar& index : point) update(index);
  update(outputGuard);
  update(reductionGuard);
  if (size > kLargestIndices || loops.size() > kMostLoops) {
    fail(ErrorCode::Limit, "the loops of ", stage.output->name, " have been split and fused too often");
  }
}

void StageSchedule::split(size_t place, int64_t factor) {
  const Loop loop = serialLoop(place, "split");
  const std::string& name = loop.variable->name;
  allow(factor >= 1 && factor <= loop.extent(), "cannot split ", name, " by ", factor,
        ": the factor must be from 1 to its extent, ", loop.extent());
  ScalarPool& pool = *loop.variable->pool;
  const Scalar outer = pool.variable(name + "_outer", (loop.extent() - 1) / factor + 1);
  const Scalar inner = pool.variable(name + "_inner", factor);
  loops[place].variable = inner;
  loops.insert(loops.begin() + static_cast<ptrdiff_t>(place), {outer, loop.reduces});
  const Scalar value = outer * factor + inner;
  replace({loop.variable}, {value});
  Scalar& guard = loop.reduces ? reductionGuard : outputGuard;
  guard = andWithin(guard, value, 0, loop.extent());
}

void StageSchedule::fuse(size_t outer, size_t inner) {
  const Loop first = serialLoop(outer, "fuse");
  const Loop second = serialLoop(inner, "fuse");
  const std::string refusal = concat("cannot fuse ", first.variable->name, " and ", second.variable->name);
  allow(inner == outer + 1, refusal, ": the second must lie directly inside the first");
  allow(first.reduces == second.reduces, refusal, ": one runs over the output and the other over a reduction");
  const Scalar fused =
      first.variable->pool->variable(concat(first.variable->name, "_", second.variable->name, "_fused"),
                                     checkedMultiply(first.extent(), second.extent()));
  loops[outer].variable = fused;
  loops.erase(loops.begin() + static_cast<ptrdiff_t>(inner));
  replace({first.variable, second.variable}, unflatten(fused, {first.extent(), second.extent()}));
}

void StageSchedule::reorder(const std::vector<size_t>& places) {
  std::vector<bool> listed(loops.size());
  for (const size_t place : places) {
    allow(!listed[place], "cannot reorder: ", loops[place].variable->name, " is listed twice");
    listed[place] = true;
  }
  const std::vector<Loop> before = loops;
  for (size_t place = 0, next = 0; place < loops.size(); ++place) {
    if (listed[place]) loops[place] = before[places[next++]];
    allow(loops[place].kind != LoopKind::Vectorized || place + 1 == loops.size(),
          "cannot reorder: ", loops[place].variable->name, " is vectorized, and must stay innermost");
  }
}

void StageSchedule::mark(size_t place, LoopKind kind) {
  const bool vectorizes = kind == LoopKind::Vectorized;
  const Loop& loop = serialLoop(place, vectorizes ? "vectorize" : "unroll");
  allow(!vectorizes || !loop.reduces, "cannot vectorize ", loop.variable->name,
        ": it runs over a reduction, so its lanes would all write one element");
  allow(!vectorizes || place + 1 == loops.size(), "cannot vectorize ", loop.variable->name,
        ": only the innermost loop can be, so reorder it first");
  loops[place].kind = kind;
}

ScheduledCompute::ScheduledCompute(const Compute& source, LoweringStep step)
    : compute(step == LoweringStep::Plain ? source : inlineStages(source)) {
  for (const Stage& stage : compute.stages) {
    StageSchedule& schedule = stages.emplace_back(stage);
    if (step == LoweringStep::Scheduled) scheduleInStrips(schedule);
  }
}

StageSchedule& ScheduledCompute::find(const std::string& name) {
  std::vector<std::string> names;
  for (StageSchedule& schedule : stages) {
    if (schedule.stage.external) continue;
    if (schedule.stage.output->name == name) return schedule;
    names.push_back(schedule.stage.output->name);
  }
  fail(ErrorCode::Name, "no stage with loops is named \"", name, "\"; the kernel has ",
       names.empty() ? "none" : listSome(names));
}

void ScheduledCompute::apply(const ScheduleChange& change) {
  StageSchedule& stage = find(change.stage);
  std::vector<size_t> places;
  for (const std::string& loop : change.loops) places.push_back(stage.find(loop));
  if (change.action == "split") return stage.split(places[0], change.factor);
  if (change.action == "fuse") return stage.fuse(places[0], places[1]);
  if (change.action == "reorder") return stage.reorder(places);
  stage.mark(places[0], change.action == "unroll" ? LoopKind::Unrolled : LoopKind::Vectorized);
}

std::vector<const StageSchedule*> ScheduledCompute::stagesWithLoops() const {
  std::vector<const StageSchedule*> found;
  for (const StageSchedule& schedule : stages) {
    if (!schedule.stage.external) found.push_back(&schedule);
  }
  return found;
}

}  // namespace relayscope::loops
