#include "core/compare/models/pair_outputs.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/compare/outputs.h"

namespace relayscope::compare {
namespace {

/// For each of our outputs, the place of the other side's.
class Places {
 public:
  Places(size_t ours, size_t theirs) : places_(ours), ourOpen_(ours, true), theirOpen_(theirs, true) {}

  std::optional<size_t> of(size_t ours) const { return places_[ours]; }
  bool areOpen(size_t ours, size_t theirs) const { return ourOpen_[ours] && theirOpen_[theirs]; }
  void closeOurs(size_t ours) { ourOpen_[ours] = false; }
  void closeTheirs(size_t theirs) { theirOpen_[theirs] = false; }
  void link(size_t ours, size_t theirs) {
    if (!areOpen(ours, theirs)) return;
    places_[ours] = theirs;
    ourOpen_[ours] = theirOpen_[theirs] = false;
  }

  bool areEven() const { return std::ranges::count(ourOpen_, true) == std::ranges::count(theirOpen_, true); }
  void linkInOrder() {
    size_t theirs = 0;
    for (size_t ours = 0; ours < places_.size(); ++ours) {
      while (theirs < theirOpen_.size() && !theirOpen_[theirs]) ++theirs;
      if (theirs < theirOpen_.size()) link(ours, theirs);
    }
  }

 private:
  std::vector<std::optional<size_t>> places_;
  std::vector<bool> ourOpen_;
  std::vector<bool> theirOpen_;
};

/// Relay text calls its outputs by their numbers and places.
bool isNamed(const Side& side, const Output& output) {
  return !side.plan().program().module.outputNames.empty() || !side.expr(output.node).origin.tensors.empty();
}

void linkByName(const ModelPair& models, const std::vector<Output>& ours, const std::vector<Output>& theirs,
                Places& places) {
  std::map<std::string, size_t> byName;
  for (size_t place = 0; place < theirs.size(); ++place) {
    if (isNamed(models.theirs.side, theirs[place])) byName.emplace(theirs[place].name, place);
  }
  const auto isShared = [&](const Output& output) {
    return isNamed(models.ours.side, output) && byName.contains(output.name);
  };
  // Outputs 7 and 8 of one export may be 8 and 9 of the next.
  const bool areAllShared =
      std::cmp_greater_equal(std::ranges::count_if(ours, isShared), std::min(ours.size(), theirs.size()));
  for (size_t place = 0; place < ours.size(); ++place) {
    const Output& output = ours[place];
    if (!isShared(output)) continue;
    const size_t other = byName.at(output.name);
    const bool arePartners = models.ours.partners[models.ours.conversions.originOf(output.node)] ==
                             models.theirs.conversions.originOf(theirs[other].node);
    if (areAllShared || arePartners || !models.ours.names.isCounted(output.name)) places.link(place, other);
  }
}

/// Whether the other model has the output, under its name, as an inner tensor.
bool isInside(const PairedModel& model, const Output& output, const PairedModel& other,
              const std::set<NodeId>& otherOutputs) {
  const NodeId namesake = other.names.findTensor(output.name);
  if (namesake == kNoId) return false;
  const NodeId value = other.conversions.originOf(namesake);
  return model.partners[model.conversions.originOf(output.node)] == value && !otherOutputs.contains(value);
}

std::set<NodeId> valuesOf(const PairedModel& model, const std::vector<Output>& outputs) {
  std::set<NodeId> values;
  for (const Output& output : outputs) values.insert(model.conversions.originOf(output.node));
  return values;
}

/// Where one model has more outputs, those that the other has as inner tensors are the extra ones.
void closeInside(const ModelPair& models, const std::vector<Output>& ours, const std::vector<Output>& theirs,
                 Places& places) {
  const std::set<NodeId> ourValues = valuesOf(models.ours, ours);
  const std::set<NodeId> theirValues = valuesOf(models.theirs, theirs);
  for (size_t place = 0; place < ours.size(); ++place) {
    if (isInside(models.ours, ours[place], models.theirs, theirValues)) places.closeOurs(place);
  }
  for (size_t place = 0; place < theirs.size(); ++place) {
    if (isInside(models.theirs, theirs[place], models.ours, ourValues)) places.closeTheirs(place);
  }
}

/// Links the outputs that are paired already. `placeOf` gives that of a counterpart among the other side's outputs.
template <class PlaceOf>
void linkPaired(const std::vector<Output>& ours, const Pairing& pairing, PlaceOf placeOf, Places& places) {
  for (size_t place = 0; place < ours.size(); ++place) {
    const auto pair = pairing.pairs.find(ours[place].node);
    if (pair == pairing.pairs.end()) continue;
    for (const Counterpart& counterpart : pair->second.counterparts) {
      const std::optional<size_t> other = placeOf(counterpart);
      if (other && counterpart.ourLeaf == ours[place].leaf) places.link(place, *other);
    }
  }
}

/// Links the outputs whose values are alike, the nearest first.
template <class CounterpartAt>
void linkAlike(const Nearness& nearness, const std::vector<Output>& ours, size_t theirCount,
               CounterpartAt counterpartAt, Places& places) {
  // Outputs that have moved further are left to the pairs that structure has found.
  constexpr size_t kFurthest = 16;
  std::multimap<double, std::pair<size_t, size_t>> byDistance;
  for (size_t place = 0; place < ours.size(); ++place) {
    if (!nearness.side().isReadable(ours[place].node)) continue;
    const size_t end = std::min(theirCount, place + kFurthest);
    for (size_t other = place - std::min(place, kFurthest); other < end; ++other) {
      std::optional<Counterpart> theirs = places.areOpen(place, other) ? counterpartAt(other) : std::nullopt;
      if (!theirs) continue;
      theirs->ourLeaf = ours[place].leaf;
      const double distance = nearness.distance(ours[place].node, *theirs);
      if (distance < kAlike) byDistance.emplace(distance, std::pair(place, other));
    }
  }
  for (const auto& [distance, link] : byDistance) places.link(link.first, link.second);
}

/// The outputs of either side that the user has paired stay as they are.
template <class PlaceOf>
void closeRenamed(const Side& side, const std::vector<Output>& ours, const NameRules& rules, const Pairing& pairing,
                  PlaceOf placeOf, Places& places) {
  std::set<NodeId> renamed;
  for (const auto& [key, name] : rules.rename) {
    const auto pair = pairing.pairs.find(side.model().findNode(name));
    if (pair == pairing.pairs.end()) continue;
    renamed.insert(pair->first);
    for (const Counterpart& counterpart : pair->second.counterparts) {
      if (const std::optional<size_t> other = placeOf(counterpart)) places.closeTheirs(*other);
    }
  }
  for (size_t place = 0; place < ours.size(); ++place) {
    if (renamed.contains(ours[place].node)) places.closeOurs(place);
  }
}

template <class Key>
std::optional<size_t> placeIn(const std::map<Key, size_t>& places, const Key& key) {
  const auto found = places.find(key);
  return found == places.end() ? std::nullopt : std::optional(found->second);
}

/// Gives each output its counterpart, and returns those that it had before. `counterpartAt` gives none for an output
/// whose tensor is lost.
template <class CounterpartAt>
std::vector<Counterpart> assign(const Nearness& nearness, const std::vector<Output>& ours, const Places& places,
                                CounterpartAt counterpartAt, Pairing& pairing) {
  std::vector<Counterpart> replaced;
  std::set<std::pair<NodeId, size_t>> assigned;
  for (size_t place = 0; place < ours.size(); ++place) {
    const NodeId id = ours[place].node;
    const size_t leaf = ours[place].leaf;
    std::optional<Counterpart> theirs = places.of(place) ? counterpartAt(*places.of(place)) : std::nullopt;
    if (!theirs || !nearness.side().isReadable(id) || nearness.side().isParameter(id)) continue;
    theirs->ourLeaf = leaf;
    std::vector<Counterpart>& counterparts = pairing.pairs[id].counterparts;
    const auto old = std::ranges::find(counterparts, leaf, &Counterpart::ourLeaf);
    const bool repeats = !assigned.emplace(id, leaf).second;
    if (old != counterparts.end() && old->key == theirs->key) continue;
    nearness.chooseLayout(id, *theirs);
    if (old == counterparts.end()) {
      counterparts.push_back(std::move(*theirs));
    } else if (!repeats || nearness.distance(id, *theirs) > nearness.distance(id, *old)) {
      // Of two outputs that are one tensor here, the worse is compared.
      replaced.push_back(std::exchange(*old, std::move(*theirs)));
      pairing.pairs[id].covers.clear();
    }
  }
  return replaced;
}

}  // namespace

void pairOutputs(const ModelPair& models, const NameRules& rules, Pairing& pairing) {
  const Side& theirSide = models.theirs.side;
  const std::vector<Output> ours = outputsOf(models.ours.side);
  const std::vector<Output> theirs = outputsOf(theirSide);
  std::map<std::pair<NodeId, size_t>, size_t> theirPlaces;
  for (size_t place = 0; place < theirs.size(); ++place)
    theirPlaces.emplace(std::pair(theirs[place].node, theirs[place].leaf), place);
  const auto placeOf = [&](const Counterpart& counterpart) {
    return placeIn(theirPlaces, std::pair(counterpart.node, counterpart.theirLeaf));
  };

  Places places(ours.size(), theirs.size());
  closeRenamed(models.ours.side, ours, rules, pairing, placeOf, places);
  linkByName(models, ours, theirs, places);
  const auto counterpartAt = [&](size_t place) -> std::optional<Counterpart> {
    const Output& output = theirs[place];
    const std::vector<std::string> paths = pathsIn(theirSide, output.node);
    if (output.leaf >= paths.size()) return std::nullopt;
    return Counterpart::of(theirSide, output.node, output.leaf, paths[output.leaf]);
  };
  // Where one side has more outputs, places alone cannot tell which are the extra ones.
  if (!places.areEven()) closeInside(models, ours, theirs, places);
  if (!places.areEven()) {
    linkAlike(models.nearness, ours, theirs.size(), counterpartAt, places);
    linkPaired(ours, pairing, placeOf, places);
  }
  places.linkInOrder();
  assign(models.nearness, ours, places, counterpartAt, pairing);
}

Heads headsOf(const std::vector<DumpNode>& dump) {
  Heads heads;
  std::multimap<size_t, Pair> byPlace;
  for (const DumpNode& node : dump) {
    const bool hasPlaces =
        std::ranges::any_of(node.outputs, [](const auto& output) { return output.place.has_value(); });
    heads.areInOrder = heads.areInOrder && (hasPlaces || !node.isOutput);
    for (const DumpNode::Output& output : node.outputs) {
      if (hasPlaces ? output.place.has_value() : node.isOutput)
        byPlace.emplace(output.place.value_or(0), Pair{{{.key = output.key, .tensor = output.tensor}}, node.name});
    }
  }
  for (auto& [place, pair] : byPlace) heads.pairs.push_back(std::move(pair));
  return heads;
}

void pairHeads(const Side& side, const Heads& heads, const NameRules& rules, Pairing& pairing) {
  // A dump in which no kernel has a place is of another network, which the comparison refuses.
  if (std::ranges::all_of(pairing.pairs, [&](const auto& pair) { return side.isParameter(pair.first); })) return;
  const std::vector<Output> ours = outputsOf(side);
  std::map<std::string, size_t> theirPlaces;
  for (size_t place = 0; place < heads.pairs.size(); ++place)
    theirPlaces.emplace(heads.pairs[place].counterparts[0].key, place);
  const auto placeOf = [&](const Counterpart& counterpart) { return placeIn(theirPlaces, counterpart.key); };

  Places places(ours.size(), heads.pairs.size());
  closeRenamed(side, ours, rules, pairing, placeOf, places);
  if (!places.areEven() || !heads.areInOrder) linkPaired(ours, pairing, placeOf, places);
  places.linkInOrder();
  const auto counterpartAt = [&](size_t place) {
    const Counterpart& head = heads.pairs[place].counterparts[0];
    return head.tensor ? std::optional(head) : std::nullopt;
  };
  for (const Counterpart& old : assign(Nearness(side), ours, places, counterpartAt, pairing))
    pairing.unmatched.push_back({old.key, "the output that it holds is compared with the dump's own output"});

  std::set<std::string> compared;
  for (const Output& output : ours) {
    const auto pair = pairing.pairs.find(output.node);
    if (pair == pairing.pairs.end()) continue;
    for (const Counterpart& counterpart : pair->second.counterparts) {
      compared.insert(counterpart.key);
      // The kernel that computed it says more than one that only changed its layout.
      const std::optional<size_t> place = placeOf(counterpart);
      if (place && pair->second.kernel.empty()) pair->second.kernel = heads.pairs[*place].kernel;
    }
  }
  std::erase_if(pairing.unmatched, [&](const Unmatched& tensor) { return compared.contains(tensor.key); });
}

}  // namespace relayscope::compare
