#include "core/compare/hooks/pair_hooks.h"

#include <algorithm>
#include <tuple>

#include "core/compare/hooks/hook.h"
#include "core/compare/outputs.h"

namespace relayscope::compare {
namespace {

/// The hook of the whole network has an empty key.
std::string shownKey(const std::string& key) { return key.empty() ? "\"\"" : key; }

std::string isComparedWith(const Side& side, NodeId id, const std::string& key) {
  return concat(side.labelOf(id), " is compared with ", shownKey(key));
}

bool isOutputName(const Side& side, const std::string& key) {
  return std::ranges::count(side.plan().program().module.outputNames, key) > 0;
}

/// A dropout leaves no layer, and a reshape may be merged with the next. Such a module's tensor is one of those around
/// it.
void placeAtEquals(const Gauge& gauge, const ModuleTree& tree, std::vector<Hook>& hooks) {
  const Side& side = gauge.side();
  std::map<ModuleId, Lookalikes> around;
  for (Hook& hook : hooks) {
    if (!hook.isOpen()) continue;
    const ModuleId module = hook.path.module;
    if (!around.contains(module)) around.emplace(module, Lookalikes(side, tree.tensorsIn(module)));
    for (const NodeId id : around.at(module).of(hook.tensor)) {
      const Likeness likeness = gauge.likenessOf(id, hook.tensor);
      const bool isBetter = hook.node == kNoId || (likeness.agrees && shapeOf(side, id) == hook.tensor.tensor.shape() &&
                                                   shapeOf(side, hook.node) != hook.tensor.tensor.shape());
      if (likeness.agrees && isBetter) hook.place(id, likeness, false);
    }
  }
}

/// A quantiser puts a pair of layers after an output, and lets such a pair do the work of a ReLU.
void placeAtDequantized(const Gauge& gauge, std::vector<Hook>& hooks) {
  const Side& side = gauge.side();
  constexpr double kRoundingShare = 0.1;
  const auto userOf = [&](NodeId id, QuantizationRule rule) {
    if (id == kNoId) return kNoId;
    const auto user = std::ranges::find_if(side[id].users, [&](NodeId one) { return is(side.expr(one).op, rule); });
    return user == side[id].users.end() ? kNoId : *user;
  };
  std::set<NodeId> outputs;
  for (const Output& output : outputsOf(side)) outputs.insert(output.node);
  for (Hook& hook : hooks) {
    const NodeId restored = userOf(userOf(hook.node, QuantizationRule::Quantizes), QuantizationRule::Dequantizes);
    if (restored == kNoId) continue;
    const Likeness likeness = gauge.likenessOf(restored, hook.tensor);
    // An output is always compared, unless the hook is from before the ReLU.
    const bool isOutput = outputs.contains(restored) && likeness.distance < hook.likeness.distance + kRoundingShare;
    if (likeness.fits && (isOutput || likeness.distance < hook.likeness.distance))
      hook.place(restored, likeness, hook.isFirm);
  }
}

/// Of several hooks at one node, one that differs is compared, so that it is not hidden by one that agrees.
Hook& chooseAmong(const ModuleTree& tree, const std::vector<Hook*>& rivals) {
  const auto agreesByName = [](const Hook* hook) { return hook->isFirm && hook->likeness.agrees; };
  const auto claimOf = [&](const Hook* hook) {
    return std::tuple(hook->isFirm, hook->isFirm != hook->likeness.agrees, hook->reason.empty(),
                      tree[hook->path.module].depth + (hook->path.isKnown() ? 0 : 1), !hook->tensor.key.empty());
  };
  Hook& chosen = **std::ranges::max_element(rivals, {}, claimOf);
  const auto other = std::ranges::find_if(rivals, agreesByName);
  if (!chosen.likeness.agrees && other != rivals.end())
    chosen.tensor.note = concat("the other side's ", shownKey(chosen.tensor.key), " should equal its ",
                                shownKey((*other)->tensor.key), ", and does not");
  return chosen;
}

}  // namespace

HookedFile::HookedFile(const Gauge& gauge, const std::vector<Counterpart>& tensors, const std::vector<NamedAs>& names)
    : gauge_(gauge), side_(gauge.side()), tensors_(tensors), tree_(side_), takes_(tensors.size()) {
  if (!tree_.hasModules()) return;
  std::vector<std::string_view> keys;
  for (const Counterpart& tensor : tensors) keys.emplace_back(tensor.key);
  paths_ = readModulePaths(tree_, keys);
  isOfHooks_ = isOfHooks(names);
  for (size_t i = 0; i < tensors.size(); ++i) {
    const NamedAs& name = names[i];
    if (name.isSettled) settled_.insert(name.node);
    if (name.isSettled || name.node == kNoId || !isOfHooks_) {
      takes_[i] = !name.isSettled && name.node == kNoId;
    } else if (name.isExact && isOutputName(side_, tensors[i].key)) {
      takes_[i] = paths_[i].isKnown() && distanceByModule(i) < gauge.likenessOf(name.node, tensors[i]).distance;
    } else {
      takes_[i] =
          paths_[i].isKnown() || isNumber(tensors[i].key) || (!name.isExact && paths_[i].module != ModuleTree::kRoot);
    }
  }
}

double HookedFile::distanceByModule(size_t index) const {
  std::vector<NodeId> nodes;
  for (const ModuleResult& result : tree_.resultsOf(paths_[index].module)) nodes.push_back(result.node);
  double least = Likeness::kUnlike;
  for (const NodeId id : Lookalikes(side_, nodes).of(tensors_[index]))
    least = std::min(least, gauge_.likenessOf(id, tensors_[index]).distance);
  return least;
}

bool HookedFile::isOfHooks(const std::vector<NamedAs>& names) const {
  constexpr size_t kEnoughEvidence = 16;
  int64_t lead = 0;
  std::vector<size_t> both;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].isSettled) continue;
    if (!paths_[i].isKnown()) {
      lead -= names[i].isExact && !isNumber(tensors_[i].key) && !isOutputName(side_, tensors_[i].key) ? 1 : 0;
    } else if (names[i].node == kNoId) {
      ++lead;
    } else if (both.size() < kEnoughEvidence) {
      both.push_back(i);
    }
  }
  if (lead != 0) return lead > 0;
  double gain = 0;
  for (const size_t i : both) gain += gauge_.likenessOf(names[i].node, tensors_[i]).distance - distanceByModule(i);
  return gain > 0;
}

std::vector<Counterpart> HookedFile::pair(Pairing& pairing) const {
  std::vector<Hook> hooks;
  for (size_t i = 0; i < takes_.size(); ++i) {
    if (takes_[i]) hooks.push_back({tensors_[i], paths_[i]});
  }
  if (hooks.empty()) return {};
  placeAtCalls(gauge_, tree_, hooks);
  if (isOfHooks_) placeAtEquals(gauge_, tree_, hooks);
  placeAtFoldedNorms(gauge_, tree_, hooks);
  placeAtDequantized(gauge_, hooks);
  placeAtOverwriters(gauge_, hooks);

  std::map<NodeId, std::vector<Hook*>> rivals;
  for (Hook& hook : hooks) {
    if (hook.node != kNoId) rivals[hook.node].push_back(&hook);
  }
  for (const auto& [id, atNode] : rivals) {
    std::vector<Counterpart>& paired = pairing.pairs[id].counterparts;
    const Hook& chosen = chooseAmong(tree_, atNode);
    if (!paired.empty()) {
      // An output that agrees under its own name does not excuse its module.
      const bool isHidden =
          chosen.isFirm && !chosen.likeness.agrees && !settled_.contains(id) && gauge_.likenessOf(id, paired[0]).agrees;
      if (!isHidden) continue;
      pairing.unmatched.push_back({paired[0].key, isComparedWith(side_, id, chosen.tensor.key)});
      paired.clear();
    }
    const Shape ours = shapeOf(side_, id);
    paired.push_back(chosen.tensor);
    paired[0].isUnquantized = isOfHooks_;
    paired[0].reshaped =
        chosen.likeness.agrees && layoutsThatFit(ours, side_.layoutOf(id, ours), chosen.tensor.tensor.shape()).empty();
  }
  std::vector<Counterpart> unknown;
  for (const Hook& hook : hooks) {
    const std::string& key = hook.tensor.key;
    const std::string* rival = hook.node == kNoId ? nullptr : &pairing.pairs[hook.node].counterparts[0].key;
    if (rival != nullptr && *rival == key) continue;
    if (!hook.reason.empty()) {
      pairing.unmatched.push_back({.key = key, .reason = hook.reason, .isAuxiliary = hook.isReplaced});
    } else if (rival != nullptr) {
      pairing.unmatched.push_back(
          {.key = key, .reason = isComparedWith(side_, hook.node, *rival), .isAuxiliary = true});
    } else if (hook.path.isKnown()) {
      pairing.unmatched.push_back({key, "the export has no such result of that module"});
    } else if (isOfHooks_ && tree_[hook.path.module].steps.size() < tree_[ModuleTree::kRoot].steps.size()) {
      pairing.unmatched.push_back({key, "the export has no layer for that module, and no tensor around it is equal"});
    } else {
      unknown.push_back(hook.tensor);
    }
  }
  return unknown;
}

}  // namespace relayscope::compare
