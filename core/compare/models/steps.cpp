#include "core/compare/models/steps.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/compare/matching/work.h"

namespace relayscope::compare {
namespace {

/// The most nodes that are visited for one step, and for the rivals of one value.
constexpr size_t kLongestStep = 128;
constexpr size_t kMostRivals = 64;

Tally tallyOf(const PairedModel& model, NodeId id) {
  const Operator* op = model.side.expr(id).op;
  Tally tally{.isOnIntegers = model.conversions.isIntegerStep(id)};
  if (is(op, Computation::Clamp)) return {.clamps = 1};
  if (is(op, Computation::Multiply, Computation::Divide)) return {.factors = 1};
  const Work work = Work::of(model.side.expr(id));
  tally.products = work.products.size();
  for (const auto* words : {&work.functions, &work.arithmetic}) {
    tally.others += words->size();
    for (const std::string& word : *words) tally.othersHash += std::hash<std::string>()(word);
  }
  return tally;
}

}  // namespace

bool haveSameStart(const Step& left, const Step& right) {
  return left.isComplete && right.isComplete && !left.forks.empty() && !right.forks.empty() &&
         left.starts == right.starts && left.tally.products == right.tally.products;
}

bool haveSameWork(const Step& left, const Step& right) {
  return haveSameStart(left, right) && left.tally.othersHash == right.tally.othersHash &&
         (left.tally.clamps == right.tally.clamps || left.endsQuantized || right.endsQuantized) &&
         (left.tally.factors == right.tally.factors || left.tally.isOnIntegers || right.tally.isOnIntegers);
}

Steps::Steps(const PairedModel& model, bool isOurs)
    : model_(model),
      isOurs_(isOurs),
      tallies_(model.side.size()),
      depths_(model.side.size()),
      visits_(model.side.size()) {
  for (const NodeId id : model.side.order()) {
    if (model.conversions.isLive(id) && model.conversions.originOf(id) == id) tallies_[id] = tallyOf(model, id);
    for (const NodeId input : model.conversions.dataOf(id)) depths_[id] = std::max(depths_[id], depths_[input]);
    depths_[id] += tallies_[id].products;
  }
}

Step Steps::to(NodeId value) const {
  Step step{.endsQuantized = model_.conversions.isQuantized(value)};
  NodeId last = kNoId;
  ++walks_;
  std::vector<NodeId> nodes = {value};
  for (size_t next = 0; next < nodes.size() && step.isComplete; ++next) {
    const NodeId id = nodes[next];
    if (!model_.side.isListed(id)) {
      step.forks.push_back(id);
    } else if (model_.partners[id] != kNoId) {
      step.starts.insert(isOurs_ ? id : model_.partners[id]);
      if (last == kNoId || model_.side[id].position > model_.side[last].position) last = id;
    } else {
      step.tally.add(tallies_[id]);
      for (const NodeId input : model_.conversions.dataOf(id)) {
        step.isComplete = nodes.size() < kLongestStep;
        if (step.isComplete && std::exchange(visits_[input], walks_) != walks_) nodes.push_back(input);
      }
    }
  }
  if (last != kNoId) step.forks = {last};
  return step;
}

std::vector<NodeId> Steps::rivalsOf(NodeId value, const Step& step, bool isExact) const {
  std::vector<NodeId> rivals;
  std::vector<NodeId> nodes = step.forks;
  for (size_t next = 0; next < nodes.size(); ++next) {
    const NodeId id = nodes[next];
    if (next >= step.forks.size()) {
      const Step other = to(id);
      if (other.tally.products > step.tally.products || (isExact && other.tally.others > step.tally.others)) continue;
      const bool fits = isExact ? haveSameWork(step, other) : haveSameStart(step, other);
      if (fits && id != value && model_.isValue(id) && !model_.conversions.isIntegerStep(id)) rivals.push_back(id);
    }
    for (const NodeId user : model_.side[id].users) {
      if (nodes.size() >= kMostRivals) break;
      const bool isOpen = model_.partners[user] == kNoId && model_.conversions.isLive(user);
      if (isOpen && std::ranges::find(nodes, user) == nodes.end()) nodes.push_back(user);
    }
  }
  return rivals;
}

}  // namespace relayscope::compare
