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
  /// The part of a statement's time that the nodes under it have too.
  double innerMilliseconds = 0;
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
  profiles[call].innerMilliseconds = profiles[call].milliseconds;
}

/// The run timed the statement whole, and a replay is slower, so `replayed` only tells how that time divides.
void divideTime(NodeProfile& statement, const std::map<NodeId, double>& replayed, std::vector<NodeProfile>& profiles) {
  double sum = 0;
  for (const auto& entry : replayed) sum += entry.second;
  if (sum == 0) return;
  statement.innerMilliseconds = std::min(sum, statement.milliseconds);
  for (const auto& [id, milliseconds] : replayed) {
    profiles[id].milliseconds += milliseconds / sum * statement.innerMilliseconds;
  }
}

Task<std::vector<NodeProfile>> profileNodes(const Trace& trace) {
  const Plan& plan = trace.plan();
  const Program& program = plan.program();
  std::vector<NodeProfile> profiles(program.nodes.size());
  // By statement, since several may call one function.
  std::map<NodeId, std::map<NodeId, double>> replayed;
  co_await replay(trace, [&](const Evaluation& evaluation) {
    const ExprNode& expr = program.expr(evaluation.node);
    if (evaluation.isGiven || expr.kind == ExprKind::Function) return true;
    NodeProfile& profile = profiles[evaluation.node];
    profile.kernel = plan.kernelOf(evaluation.node);
    if (evaluation.milliseconds > 0) replayed[evaluation.statement][evaluation.node] += evaluation.milliseconds;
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
    if (replayed.contains(timing.node)) divideTime(profile, replayed[timing.node], profiles);
    if (program.expr(timing.node).kind == ExprKind::Apply) chargeFusedCall(program, timing.node, profiles);
  }
  co_return profiles;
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
    // The run timed each statement whole, so the times of its parts are only for the layers inside the statement's.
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

/// `inner` has, for each row, the part of its time that other rows have too.
std::vector<ProfileRow> withShares(std::vector<ProfileRow> rows, const std::vector<double>& inner) {
  const auto ownTime = [&](size_t i) { return std::max(rows[i].milliseconds - inner[i], 0.0); };
  double total = 0;
  for (size_t i = 0; i < rows.size(); ++i) total += ownTime(i);
  for (size_t i = 0; i < rows.size(); ++i) rows[i].share = total > 0 ? ownTime(i) / total : 0;
  return rows;
}

std::vector<ProfileRow> rowsByLayer(const Model& model, const std::vector<NodeProfile>& profiles) {
  std::map<const Layer*, ProfileRow> sums = sumByLayer(model, profiles);
  std::map<const Layer*, double> ofChildren;
  for (const auto& [layer, sum] : sums) ofChildren[layer->parent] += sum.milliseconds;
  std::vector<ProfileRow> rows;
  std::vector<double> inner;
  for (const Layer& layer : model.layers().all()) {
    if (!sums.contains(&layer)) continue;
    ProfileRow& row = rows.emplace_back(std::move(sums[&layer]));
    inner.push_back(ofChildren[&layer]);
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
  return withShares(std::move(rows), inner);
}

}  // namespace

Task<std::vector<ProfileRow>> profileOf(const Trace& trace, bool nodes) {
  const Model& model = *trace.plan().model;
  const Subjects subjects(trace.plan(), nodes);
  const std::vector<NodeProfile> profiles = co_await profileNodes(trace);
  if (subjects.byLayer()) co_return rowsByLayer(model, profiles);
  std::vector<ProfileRow> rows;
  std::vector<double> inner;
  for (const NodeId id : model.names().listed()) {
    const NodeProfile& profile = profiles[id];
    if (profile.calls == 0) continue;
    rows.push_back({model.names().nameOf(id), operationName(model.program().expr(id)),
                    subjects.nameOf(model.program().nodes[id].enclosure), profile.calls, profile.cost,
                    profile.milliseconds, 0, profile.kernel, subjects.nameOf(profile.fusedInto)});
    inner.push_back(profile.innerMilliseconds);
  }
  co_return withShares(std::move(rows), inner);
}

}  // namespace relayscope
