#include "core/analysis/diagnosis/profile.h"

#include "core/run/replay.h"

namespace relayscope {

std::vector<NodeProfile> profileOf(const Trace& trace) {
  const Plan& plan = trace.plan();
  const NameTable& names = plan.model->names();
  std::vector<NodeProfile> rows(names.listed().size());
  replay(trace, [&](const Evaluation& evaluation) {
    const ExprNode& expr = plan.program().expr(evaluation.node);
    if (evaluation.isGiven || expr.kind == ExprKind::Function || names.indexOf(evaluation.node) == kNoId) return true;
    NodeProfile& row = rows[names.indexOf(evaluation.node)];
    row.node = evaluation.node;
    row.kernel = plan.kernelOf(evaluation.node);
    row.milliseconds += evaluation.milliseconds;
    ++row.calls;
    if (expr.kind != ExprKind::Call) return true;
    const Cost cost = costOf(expr, tensorsIn(evaluation.arguments), tensorsIn(evaluation.value));
    row.cost += cost;
    if (evaluation.statement != evaluation.node) rows[names.indexOf(evaluation.statement)].cost += cost;
    return true;
  });
  for (const Timing& timing : trace.timings) {
    if (names.indexOf(timing.node) == kNoId) continue;
    NodeProfile& row = rows[names.indexOf(timing.node)];
    row.milliseconds = timing.milliseconds;
    row.kernel = timing.kernel;
    if (timing.step != timing.node) row.fusedInto = timing.step;
  }
  std::erase_if(rows, [](const NodeProfile& row) { return row.calls == 0; });
  return rows;
}

}  // namespace relayscope
