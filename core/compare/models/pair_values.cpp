// Pairs the values of two models' files, going forward from the inputs.
//
// A name such as `/encoder/key/MatMul_output_0` is believed whatever the values are, since they may be faulty. One that
// an exporter counted out, such as `/Add_3_output_0`, may mean something else in another export. It is believed if both
// models do the same work to reach it from the values that are paired already, and no other tensor that is reached in
// that way fits better. Where the work differs, as after a fusion, the values must bear the name out. A value
// without a namesake takes the one that the same work leads to, if the two are as close as rounding leaves them.
#include <algorithm>
#include <cmath>
#include <map>

#include "core/compare/models/steps.h"

namespace relayscope::compare {
namespace {

/// The names of a value's tensors, in all its forms.
std::vector<std::string> tensorsOf(const PairedModel& model, NodeId value) {
  std::vector<std::string> names = model.side.expr(value).origin.tensors;
  for (const NodeId form : model.conversions.formsOf(value)) {
    const std::vector<std::string>& more = model.side.expr(form).origin.tensors;
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

/// The node that has the tensor name of the other model's `partner`, if it follows `head` in a short chain of layers
/// whose names that model does not have. Else kNoId.
NodeId lastAddedAfter(const PairedModel& model, NodeId head, const PairedModel& other, NodeId partner) {
  constexpr int kLongestChain = 16;
  for (const std::string& name : tensorsOf(other, partner)) {
    const NodeId last = model.names.findTensor(name);
    if (last == kNoId || model.conversions.originOf(last) == head) continue;
    NodeId id = last;
    for (int step = 0; step < kLongestChain && id != head; ++step) {
      const Layer* layer = model.side.model().layers().of(id);
      const std::vector<NodeId>& data = model.conversions.dataOf(id);
      if (layer == nullptr || data.size() != 1 || other.names.findLayer(layer->name) != kNoId) break;
      id = data[0];
    }
    if (id == head) return last;
  }
  return kNoId;
}

class ValueSearch {
 public:
  ValueSearch(ModelPair& models, Pairing& pairing)
      : models_(models), pairing_(pairing), ourSteps_(models.ours, true), theirSteps_(models.theirs, false) {}

  void visit(NodeId value) {
    const PairedModel& ours = models_.ours;
    const PairedModel& theirs = models_.theirs;
    const Layer* layer = theirs.side.model().layers().of(value);
    const NodeId namesake = layer != nullptr && layer->result == value ? ours.names.findLayer(layer->name) : kNoId;
    if (namesake != kNoId && tryJoinAfterAddedLayers({ours.conversions.originOf(namesake), value})) return;
    for (const std::string& name : tensorsOf(theirs, value)) {
      if (tryJoin({ours.names.findTensor(name), value}, isCounted(name))) return;
    }
    // A fused layer keeps the name of its first part and the tensor of its last, so a layer's name is weak evidence.
    if (namesake == kNoId || isSpokenFor(namesake) || !tryJoin({namesake, value}, true)) joinByWork(value);
  }

 private:
  bool tryJoin(Link nodes, bool isWeak) {
    if (nodes.ours == kNoId) return false;
    const Link values = models_.valuesOf(nodes);
    if (!areFree(values) || (isWeak ? !isBorneOut(values) : isRefuted(values))) return false;
    models_.join(values, pairing_);
    return true;
  }

  /// A tool that adds layers after one, such as a Transpose, leaves the layer its name and gives the tensor's name to
  /// the last of them. `heads` are the two layers of one name.
  bool tryJoinAfterAddedLayers(Link heads) {
    const PairedModel& ours = models_.ours;
    const PairedModel& theirs = models_.theirs;
    const NodeId ourLast = lastAddedAfter(ours, heads.ours, theirs, heads.theirs);
    const NodeId theirLast = lastAddedAfter(theirs, heads.theirs, ours, heads.ours);
    if (ourLast == kNoId && theirLast == kNoId) return false;
    const Link values = models_.valuesOf(ourLast != kNoId ? Link{ourLast, heads.theirs} : Link{heads.ours, theirLast});
    const bool fits = areFree(values) && haveSameWork(ourSteps_.to(values.ours), theirSteps_.to(values.theirs)) &&
                      !std::isinf(models_.distance(values));
    if (fits) models_.join(values, pairing_);
    return fits;
  }

  /// Whether our value has a name that is believed, and is waiting for their value of that name.
  bool isSpokenFor(NodeId value) const {
    return std::ranges::any_of(tensorsOf(models_.ours, value), [&](const std::string& name) {
      const NodeId namesake = models_.theirs.names.findTensor(name);
      return namesake != kNoId && !isCounted(name) && !models_.theirs.isTaken(namesake);
    });
  }

  bool isCounted(const std::string& name) const {
    return models_.ours.names.isCounted(name) || models_.theirs.names.isCounted(name);
  }

  /// Our values that the step leads to from the partners of its starts, by their distance from `value`.
  std::multimap<double, Link> candidatesFor(NodeId value, Step step, bool isExact) const {
    for (NodeId& fork : step.forks) fork = models_.theirs.partners[fork];
    std::erase(step.forks, kNoId);
    std::multimap<double, Link> candidates;
    for (const NodeId id : ourSteps_.rivalsOf(kNoId, step, isExact)) {
      const Link values = models_.valuesOf({id, value});
      const auto repeats = [&](const auto& earlier) { return earlier.second.ours == values.ours; };
      if (!areFree(values) || isSpokenFor(values.ours) || std::ranges::any_of(candidates, repeats)) continue;
      const double distance = models_.distance(values);
      if (!std::isinf(distance)) candidates.emplace(distance, values);
      if (distance <= kEqual) break;
    }
    return candidates;
  }

  void joinByWork(NodeId value) {
    const Step step = theirSteps_.to(value);
    if (!step.isComplete || models_.theirs.conversions.isAuxiliary(value)) return;
    for (const bool isExact : {true, false}) {
      const std::multimap<double, Link> candidates = candidatesFor(value, step, isExact);
      if (candidates.empty()) continue;
      const auto& [distance, values] = *candidates.begin();
      if (isExact ? isClose(step, values, distance, candidates.size()) : distance <= kEqual) {
        if (isBorneOut(values)) models_.join(values, pairing_);
        return;
      }
    }
  }

  /// A float32 value that is further off is left to the matcher, which can run our layers on their tensors. In a coarse
  /// format that tells little, so there the work alone decides, unless it leaves a choice.
  bool isClose(const Step& step, Link values, double distance, size_t choices) const {
    constexpr double kRoundings = 25;
    constexpr double kUnrelated = 0.8;
    const double noise = models_.noiseAt(values);
    if (distance <= kRoundings * noise) return true;
    if (noise == kEqual) return false;
    const NodeId fork = step.forks[0];
    if (models_.theirs.side.isListed(fork) && distance <= 2 * models_.distance({models_.theirs.partners[fork], fork}))
      return true;
    return choices == 1 || (step.tally.products > 0 && distance < kUnrelated);
  }

  bool areFree(Link values) const {
    const PairedModel& ours = models_.ours;
    const PairedModel& theirs = models_.theirs;
    return ours.isValue(values.ours) && !ours.isTaken(values.ours) && !theirs.isTaken(values.theirs) &&
           ours.conversions.isIntegerStep(values.ours) == theirs.conversions.isIntegerStep(values.theirs);
  }

  /// As when two exports number the children of a Sequential differently.
  bool isRefuted(Link values) const {
    return ourSteps_.depthOf(values.ours) != theirSteps_.depthOf(values.theirs) && models_.distance(values) > kAlike;
  }

  bool isBorneOut(Link values) const {
    const Step mine = ourSteps_.to(values.ours);
    const Step other = theirSteps_.to(values.theirs);
    if (!haveSameStart(mine, other)) return models_.distance(values) <= kEqual;
    const bool isExact = haveSameWork(mine, other);
    std::vector<Link> rivals;
    for (const NodeId id : ourSteps_.rivalsOf(values.ours, mine, isExact)) rivals.push_back({id, values.theirs});
    for (const NodeId id : theirSteps_.rivalsOf(values.theirs, other, isExact)) rivals.push_back({values.ours, id});
    if (isExact && rivals.empty()) return true;
    const double distance = models_.distance(values);
    if (distance <= kEqual) return true;
    if (!isExact && distance > kAlike) return false;
    return std::ranges::none_of(rivals, [&](Link rival) { return 2 * models_.distance(rival) < distance; });
  }

  ModelPair& models_;
  Pairing& pairing_;
  Steps ourSteps_;
  Steps theirSteps_;
};

}  // namespace

void pairValues(ModelPair& models, Pairing& pairing) {
  ValueSearch search(models, pairing);
  for (const NodeId id : models.theirs.side.order()) {
    if (models.theirs.isValue(id) && !models.theirs.isTaken(id)) search.visit(id);
  }
}

}  // namespace relayscope::compare
