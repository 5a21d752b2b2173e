#include "core/analysis/diagnosis/profile.h"

#include <algorithm>
#include <map>

#include "core/analysis/diagnosis/subjects.h"

namespace relayscope {
namespace {

struct NodeProfile {
  size_t calls = 0;
  Cost cost{};
  double milliseconds = 0;
  std::string_view kernel{};
  NodeId fusedInto = kNoId;
  /// The statement of main under which it last ran.
  NodeId statement = kNoId;
};

bool isHeavy(const ExprNode& expr) { return is(expr.op, Family::Convolution, Family::Product); }

/// Gives the time that the run took over a fused function to the convolution or product in it.
void chargeFusedCall(const Program& program, NodeId call, std::vector<NodeProfile>& profiles) {
  const NodeId function = program.nodes[call].arguments[0];
  if (program.soleCallOf(function) != call || !isPrimitive(program.graph.nodes[function].expr)) return;
  const std::vector<NodeId>& members = program.blocks[program.graph.nodes[function].inner[0]].statements;
  const auto isHead = [&](NodeId id) { return isHeavy(program.expr(id)) && profiles[id].calls == 1; };
  if (std::ranges::count_if(members, isHead) != 1) return;
  const NodeId head = *std::ranges::find_if(members, isHead);
  for (const NodeId id : members) {
    profiles[id].milliseconds = id == head ? profiles[call].milliseconds : 0;
    profiles[id].kernel = profiles[call].kernel;
    profiles[id].fusedInto = id == head ? kNoId : head;
  }
  profiles[call].fusedInto = head;
}

std::vector<NodeProfile> profileNodes(const Trace& trace) {
  const Plan& plan = trace.plan();
  const Program& program = plan.program();
  std::vector<NodeProfile> profiles(program.nodes.size());
  replay(trace, [&](const Evaluation& evaluation) {
    const ExprNode& expr = program.expr(evaluation.node);
    if (evaluation.isGiven || expr.kind == ExprKind::Function) return true;
    NodeProfile& profile = profiles[evaluation.node];
    profile.kernel = plan.kernelOf(evaluation.node);
    profile.milliseconds += evaluation.milliseconds;
    profile.statement = evaluation.statement;
    ++profile.calls;
    if (expr.kind != ExprKind::Call) return true;
    const Cost cost = costOf(expr, tensorsIn(evaluation.arguments), tensorsIn(evaluation.value));
    profile.cost += cost;
    if (evaluation.statement != evaluation.node) profiles[evaluation.statement].cost += cost;
    return true;
  });
  for (const Timing& timing : trace.timings) {
    NodeProfile& profile = profiles[timing.node];
    profile.milliseconds = timing.milliseconds;
    profile.kernel = timing.kernel;
    if (timing.step != timing.node) profile.fusedInto = timing.step;
    if (program.expr(timing.node).kind == ExprKind::Apply) chargeFusedCall(program, timing.node, profiles);
  }
  return profiles;
}

/// The node that says how a layer ran: its convolution or product, or else the call with the most arithmetic.
NodeId mainNodeOf(const Layer& layer, const Program& program, const std::vector<NodeProfile>& profiles) {
  const auto rank = [&](NodeId id) {
    return std::tuple(profiles[id].calls > 0, isHeavy(program.expr(id)), profiles[id].cost.operations);
  };
  return layer.nodes.empty() ? kNoId : std::ranges::max(layer.nodes, {}, rank);
}

/// Only the calls, costs and times.
std::map<const Layer*, ProfileRow> sumByLayer(const Model& model, const std::vector<NodeProfile>& profiles) {
  std::map<const Layer*, ProfileRow> rows;
  for (const NodeId id : model.names().listed()) {
    const NodeProfile& profile = profiles[id];
    const Layer* own = model.layers().of(id);
    if (profile.calls == 0 || own == nullptr) continue;
    // The run timed each statement whole, so a replay's times are only for the layers inside the statement's.
    const Layer* timed = profile.statement == id ? nullptr : model.layers().of(profile.statement);
    bool addsTime = profile.statement == id || liesIn(own, timed);
    for (const Layer* layer = own; layer != nullptr; layer = layer->parent) {
      ProfileRow& row = rows[layer];
      addsTime = addsTime && layer != timed;
      if (addsTime) row.milliseconds += profile.milliseconds;
      if (model.program().expr(id).kind == ExprKind::Call) row.cost += profile.cost;
      row.calls = row.calls == 0 ? profile.calls : std::min(row.calls, profile.calls);
    }
  }
  return rows;
}

std::vector<ProfileRow> rowsByLayer(const Model& model, const std::vector<NodeProfile>& profiles) {
  std::map<const Layer*, ProfileRow> sums = sumByLayer(model, profiles);
  std::vector<ProfileRow> rows;
  for (const Layer& layer : model.layers().all()) {
    if (!sums.contains(&layer)) continue;
    ProfileRow& row = rows.emplace_back(std::move(sums[&layer]));
    row.name = layer.name;
    row.op = layer.op;
    if (layer.parent != nullptr) row.within = layer.parent->name;
    const NodeId main = mainNodeOf(layer, model.program(), profiles);
    if (main == kNoId || profiles[main].calls == 0) continue;
    row.kernel = profiles[main].kernel;
    const NodeId fusedInto = profiles[main].fusedInto;
    const Layer* host = model.layers().of(fusedInto != kNoId ? fusedInto : profiles[main].statement);
    if (host != nullptr && !liesIn(&layer, host)) row.fusedInto = host->name;
  }
  return rows;
}

}  // namespace

std::vector<ProfileRow> profileOf(const Trace& trace, bool nodes) {
  const Model& model = *trace.plan().model;
  const Subjects subjects(trace.plan(), nodes);
  const std::vector<NodeProfile> profiles = profileNodes(trace);
  if (subjects.byLayer()) return rowsByLayer(model, profiles);
  std::vector<ProfileRow> rows;
  for (const NodeId id : model.names().listed()) {
    const NodeProfile& profile = profiles[id];
    if (profile.calls == 0) continue;
    rows.push_back({model.names().nameOf(id), operationName(model.program().expr(id)),
                    subjects.nameOf(model.program().nodes[id].enclosure), profile.calls, profile.cost,
                    profile.milliseconds, profile.kernel, subjects.nameOf(profile.fusedInto)});
  }
  return rows;
}

}  // namespace relayscope
