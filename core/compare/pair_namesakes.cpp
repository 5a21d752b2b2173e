// Pairs the values that have one name in two models' files.
//
// A name such as `/encoder/key/MatMul_output_0` is believed whatever the values are, since they may be faulty. One that
// an exporter counted out, such as `/Add_3_output_0`, may mean something else in another export. It is believed if both
// models do the same work to reach it from the values that are paired already, and no other tensor that is reached in
// that way fits better. Where the work differs, as after a fusion, the values must bear the name out.
#include <algorithm>
#include <functional>
#include <set>

#include "core/compare/model_pair.h"
#include "core/compare/work.h"

namespace relayscope::compare {
namespace {

/// The most nodes that are visited for one step, and for the rivals of one value.
constexpr size_t kLongestStep = 128;
constexpr size_t kMostRivals = 64;

/// Work in a form that is quick to add up and to compare.
struct Tally {
  void add(const Tally& other) {
    products += other.products;
    clamps += other.clamps;
    factors += other.factors;
    others += other.others;
    othersHash += other.othersHash;
    isOnIntegers = isOnIntegers || other.isOnIntegers;
  }

  size_t products = 0;
  size_t clamps = 0;
  size_t factors = 0;
  size_t others = 0;
  size_t othersHash = 0;
  bool isOnIntegers = false;
};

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

/// The way to a value from the nearest that have partners.
struct Step {
  /// Those that are computed, as our nodes.
  std::set<NodeId> starts{};
  /// The last of those that are computed, or else all the inputs, as nodes of its own model.
  std::vector<NodeId> forks{};
  Tally tally{};
  bool isComplete = true;
  bool endsQuantized = false;
};

bool haveSameStart(const Step& left, const Step& right) {
  return left.isComplete && right.isComplete && !left.forks.empty() && !right.forks.empty() &&
         left.starts == right.starts && left.tally.products == right.tally.products;
}

/// A quantiser folds clamps into its ranges, and adds the scales of its products.
bool haveSameWork(const Step& left, const Step& right) {
  return haveSameStart(left, right) && left.tally.othersHash == right.tally.othersHash &&
         (left.tally.clamps == right.tally.clamps || left.endsQuantized || right.endsQuantized) &&
         (left.tally.factors == right.tally.factors || left.tally.isOnIntegers || right.tally.isOnIntegers);
}

class Steps {
 public:
  Steps(const PairedModel& model, bool isOurs)
      : model_(model), isOurs_(isOurs), tallies_(model.side.size()), depths_(model.side.size()) {
    for (const NodeId id : model.side.order()) {
      if (model.conversions.isLive(id) && model.conversions.originOf(id) == id) tallies_[id] = tallyOf(model, id);
      for (const NodeId input : model.conversions.dataOf(id)) depths_[id] = std::max(depths_[id], depths_[input]);
      depths_[id] += tallies_[id].products;
    }
  }

  /// The most products on any way to it from the inputs, which neither quantising nor fusing changes.
  size_t depthOf(NodeId id) const { return depths_[id]; }

  Step to(NodeId value) const {
    Step step{.endsQuantized = model_.conversions.isQuantized(value)};
    NodeId last = kNoId;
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
          if (step.isComplete && std::ranges::find(nodes, input) == nodes.end()) nodes.push_back(input);
        }
      }
    }
    if (last != kNoId) step.forks = {last};
    return step;
  }

  /// The other values that `step` could lead to: with its very work if `isExact`, or else with its products.
  std::vector<NodeId> rivalsOf(NodeId value, const Step& step, bool isExact) const {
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

 private:
  const PairedModel& model_;
  bool isOurs_;
  std::vector<Tally> tallies_;
  std::vector<size_t> depths_;
};

/// The names of a value's tensors, in all its forms.
std::vector<std::string> tensorsOf(const PairedModel& model, NodeId value) {
  std::vector<std::string> names = model.side.expr(value).origin.tensors;
  for (const NodeId form : model.conversions.formsOf(value)) {
    const std::vector<std::string>& more = model.side.expr(form).origin.tensors;
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

class NamesakeSearch {
 public:
  NamesakeSearch(ModelPair& models, Pairing& pairing)
      : models_(models), pairing_(pairing), ourSteps_(models.ours, true), theirSteps_(models.theirs, false) {}

  void visit(NodeId value) {
    const PairedModel& ours = models_.ours;
    const PairedModel& theirs = models_.theirs;
    for (const std::string& name : tensorsOf(theirs, value)) {
      const bool isCounted = ours.names.isCounted(name) || theirs.names.isCounted(name);
      if (tryJoin({ours.names.findTensor(name), value}, isCounted)) return;
    }
    // A fused layer keeps the name of its first part and the tensor of its last, so a layer's name is weak evidence.
    const Layer* layer = theirs.side.model().layers().of(value);
    const NodeId namesake = layer != nullptr && layer->result == value ? ours.names.findLayer(layer->name) : kNoId;
    if (namesake != kNoId) tryJoin({namesake, value}, true);
  }

 private:
  bool tryJoin(Link nodes, bool isWeak) {
    const PairedModel& ours = models_.ours;
    const PairedModel& theirs = models_.theirs;
    if (nodes.ours == kNoId) return false;
    const Link values = models_.valuesOf(nodes);
    if (!ours.isValue(values.ours) || ours.isTaken(values.ours) || theirs.isTaken(values.theirs)) return false;
    if (ours.conversions.isIntegerStep(values.ours) != theirs.conversions.isIntegerStep(values.theirs)) return false;
    if (isWeak ? !isBorneOut(values) : isRefuted(values)) return false;
    models_.join(values, pairing_);
    return true;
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

void pairNamesakes(ModelPair& models, Pairing& pairing) {
  NamesakeSearch search(models, pairing);
  for (const NodeId id : models.theirs.side.order()) {
    if (models.theirs.isValue(id) && !models.theirs.isTaken(id)) search.visit(id);
  }
}

}  // namespace relayscope::compare
