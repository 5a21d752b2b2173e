// From scheduled stages to loop nests.
#include <algorithm>
#include <span>

#include "core/backend/loops/scalar/index.h"
#include "core/backend/loops/tir/function.h"

namespace relayscope::loops {
namespace {

using Statements = std::vector<Statement>;

Statements guardedStore(Scalar guard, Scalar target, Scalar value) {
  Statements store{{.kind = Statement::Kind::Store, .target = target, .value = value}};
  if (guard->op == Op::Constant && guard->value.whole != 0) return store;
  return {{.kind = Statement::Kind::If, .value = guard, .body = std::move(store)}};
}

Statements within(std::span<const Loop> loops, Statements body) {
  for (size_t i = loops.size(); i-- > 0;) {
    Statements inner = std::exchange(body, {});
    body.push_back({.kind = Statement::Kind::For, .loop = loops[i], .body = std::move(inner)});
  }
  return body;
}

Statements nestOf(const StageSchedule& schedule) {
  const Stage& stage = schedule.stage;
  if (stage.external) return {{.kind = Statement::Kind::Call, .external = stage.external}};
  Indices axes = stage.axes;
  axes.insert(axes.end(), stage.reducedAxes.begin(), stage.reducedAxes.end());
  const auto inLoops = [&](Scalar scalar) {
    const Scalar flat = rewrite(scalar, [](Scalar node) {
      return node->op == Op::Load ? load(*node->array, {flatten(*node->pool, node->operands, node->array->shape)})
                                  : node;
    });
    return substitute(flat, axes, schedule.point);
  };
  const Scalar target = inLoops(load(*stage.output, stage.axes));
  const Scalar value = inLoops(stage.body);
  const std::vector<Loop>& loops = schedule.loops;
  if (!stage.reduces()) return within(loops, guardedStore(schedule.outputGuard, target, value));

  // Just outside the first loop of the reduction, all the elements that it will update are given their start.
  const auto first = std::find_if(loops.begin(), loops.end(), [](const Loop& loop) { return loop.reduces; });
  std::vector<Loop> started(first, loops.end());
  std::erase_if(started, [](const Loop& loop) { return loop.reduces; });
  Statements body = within(started, guardedStore(schedule.outputGuard, target, stage.initial));
  const Scalar guard = binary(Op::And, schedule.outputGuard, schedule.reductionGuard);
  body.push_back(within({first, loops.end()}, guardedStore(guard, target, binary(stage.reducer, target, value)))[0]);
  return within({loops.begin(), first}, std::move(body));
}

}  // namespace

Function buildFunction(const ScheduledCompute& scheduled) {
  const Compute& compute = scheduled.compute;
  Function function{compute.pool, compute.inputs, compute.outputs, {}, {}};
  for (const StageSchedule& schedule : scheduled.stages) {
    const Stage& stage = schedule.stage;
    for (const Array* array : writesOf(stage)) function.written.push_back(array);
    function.nests.push_back({stage.nodes, nestOf(schedule)});
  }
  return function;
}

}  // namespace relayscope::loops
