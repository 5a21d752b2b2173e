#include "core/compare/judging/output_rows.h"

namespace relayscope::compare {
namespace {

std::vector<bool> ancestorsOf(const Side& side, NodeId last) {
  std::vector<bool> found(side.size());
  found[last] = true;
  for (auto id = side.order().rbegin(); id != side.order().rend(); ++id) {
    if (!found[*id]) continue;
    for (const NodeId source : side.sourcesOf(*id)) found[source] = true;
  }
  return found;
}

}  // namespace

OutputRows::OutputRows(const Side& side) : side_(side), outputs_(outputsOf(side)) {
  const NodeId result = side.plan().program().mainBlock().result;
  for (size_t place = 0; place < outputs_.size(); ++place) {
    NodeId id = outputs_[place].node;
    const size_t leaf = outputs_[place].leaf;
    if (id != result) holders_.insert({{result, place}, place});
    holders_.insert({{id, leaf}, place});
    // The call of a fused function passes on the value of its last node.
    while (side.expr(id).kind == ExprKind::Apply && side[id].computable) {
      id = side[id].inputs[0];
      holders_.insert({{id, leaf}, place});
    }
  }
}

void OutputRows::note(const Row& row) {
  const auto [first, last] = holders_.equal_range({row.node, row.counterpart.ourLeaf});
  for (auto holder = first; holder != last; ++holder) rows_.emplace(holder->second, row);
}

void OutputRows::blame(const Judge& judge, std::vector<Row>& rows) {
  bool isBlamed = false;
  for (auto& [place, output] : rows_) {
    const std::string ruin = judge.coarse().findRuinedOutput(output);
    const std::string reason = ruin.empty() && !isBlamed ? judge.findUnexplainedOutput(output) : ruin;
    if (reason.empty()) continue;
    output.verdict = Verdict::Differs;
    output.reason = reason;
    if (std::exchange(isBlamed, true)) continue;
    const std::vector<bool> leadsToIt = ancestorsOf(side_, output.node);
    const double Row::* measure = ruin.empty() ? &Row::strain : &Row::loss;
    Row* worst = nullptr;
    for (Row& row : rows) {
      if (leadsToIt[row.node] && (worst == nullptr || row.*measure > worst->*measure)) worst = &row;
    }
    if (worst == nullptr) continue;
    worst->verdict = Verdict::Differs;
    worst->reason = concat(ruin.empty() ? "it comes closest to its tolerance" : "it loses the most to rounding",
                           " on the way to ", outputs_[place].name, ", where ", reason);
    if (worst->own) worst->own->agrees = false;
  }
}

std::vector<OutputRows::Found> OutputRows::found() const {
  std::vector<Found> found;
  for (const auto& [place, row] : rows_) found.push_back({outputs_[place].name, row});
  return found;
}

std::vector<std::string> OutputRows::missing() const {
  std::vector<std::string> names;
  for (size_t place = 0; place < outputs_.size(); ++place) {
    if (!rows_.contains(place)) names.push_back(outputs_[place].name);
  }
  return names;
}

}  // namespace relayscope::compare
