#include "core/compare/models/second_trace.h"

#include <algorithm>
#include <set>

#include "core/compare/models/pair_outputs.h"
#include "core/compare/outputs.h"

namespace relayscope::compare {
namespace {

Kinship pairWithoutNames(const Side& ours, const Side& theirs, const NameRules& rules, Pairing& pairing) {
  for (const auto& [key, name] : rules.rename)
    addPair(ours, ours.model().findNode(name), theirs, theirs.model().findNode(key), pairing);
  pairParameters(ours, theirs, pairing);
  return pairRelatives(ours, theirs, pairing);
}

bool areFromFiles(const ModelPair& models) {
  return models.ours.side.model().layers().fromFile() && models.theirs.side.model().layers().fromFile();
}

/// Whether the node only serves a quantisation or a cast, and the other model has nothing of the kind.
bool isUnlike(const PairedModel& model, NodeId id, const PairedModel& other) {
  const bool servesInput = model.conversions.sourceOf(id) != kNoId && model.conversions.originOf(id) == id;
  return (servesInput || model.conversions.isIntegerStep(id)) && other.side.model().layers().fromFile() &&
         !other.conversions.hasAuxiliaries();
}

/// Whether it has a tensor for which the matcher might find a place.
bool hasOpenValue(const PairedModel& model, const PairedModel& other) {
  return std::ranges::any_of(model.side.order(), [&](NodeId id) {
    if (!model.side.isByLayer() || !other.side.isByLayer()) return true;
    return model.isValue(id) && !model.isTaken(id) && !isUnlike(model, id, other);
  });
}

NodeId findBySpan(const Side& ours, const Side& theirs, NodeId id) {
  for (const std::string& name : theirs.model().names().aliasesOf(id)) {
    const std::optional<Target> owner = theirs.model().names().tryFind(name);
    if (name.starts_with('%') || !owner || owner->node != id) continue;
    const std::optional<Target> target = ours.model().names().tryFind(name);
    if (target && ours.isListed(target->node) && ours.has(target->node)) return target->node;
  }
  return kNoId;
}

/// For each of their nodes, the last of ours that it is paired with, or kNoId.
std::vector<NodeId> ownersOf(const Side& ours, const Side& theirs, const Pairing& pairing) {
  std::vector<NodeId> owners(theirs.size(), kNoId);
  for (const auto& [id, pair] : pairing.pairs) {
    for (const Counterpart& counterpart : pair.counterparts) {
      NodeId& owner = owners[counterpart.node];
      if (owner == kNoId || ours[id].position > ours[owner].position) owner = id;
    }
  }
  return owners;
}

/// Why a layer that only serves a quantisation or a cast is in no pair. Empty for any other.
std::string auxiliaryReason(const PairedModel& model, NodeId id, const std::vector<NodeId>& owners) {
  const Conversions& conversions = model.conversions;
  const NodeId origin = conversions.originOf(id);
  for (const NodeId form : {conversions.deliveredFrom(origin), origin}) {
    if (owners[form] != kNoId) return concat("its value is compared in another format, at ", model.side.labelOf(form));
  }
  const Layer* layer = model.side.layerOf(id);
  const bool isCast = layer != nullptr && layer->nodes.size() == 1 && is(model.side.expr(id).op, Computation::Cast);
  if (conversions.sourceOf(id) != kNoId || isCast) return "it only quantises, dequantises or casts a tensor";
  const auto isIntegerStep = [&](NodeId node) { return conversions.isIntegerStep(node); };
  if (isIntegerStep(id) || std::ranges::any_of(model.side[id].inputs, isIntegerStep))
    return "it is a step of a product on integers, whose result stands for the layer";
  const bool preparesWeights = conversions.hasAuxiliaries() && !conversions.isLive(id);
  return preparesWeights ? "it is computed from weights and shapes alone" : "";
}

}  // namespace

SecondTrace::SecondTrace(const Side& ours, const Side& theirs, const NameRules& rules, Pairing& pairing)
    : pairing_(pairing),
      rules_(rules),
      kinship_(pairWithoutNames(ours, theirs, rules, pairing)),
      models_(ours, theirs, pairing) {
  if (kinship_ == Kinship::None) pairValues(models_, pairing);
}

std::vector<TheirNode> SecondTrace::graphToMatch() const {
  if (kinship_ != Kinship::None || !hasOpenValue(models_.ours, models_.theirs) ||
      !hasOpenValue(models_.theirs, models_.ours))
    return {};
  const Side& ours = models_.ours.side;
  const Side& theirs = models_.theirs.side;
  const std::vector<NodeId> owners = ownersOf(ours, theirs, pairing_);
  std::vector<TheirNode> graph;
  for (const NodeId id : theirs.order()) {
    TheirNode& entry = graph.emplace_back(
        TheirNode{.work = Work::of(theirs.expr(id)), .isParameter = theirs[id].inputs.empty(), .node = owners[id]});
    for (const NodeId input : theirs[id].inputs) {
      if (theirs[input].position < theirs[id].position) entry.inputs.push_back(theirs[input].position);
    }
    if (entry.isParameter || !theirs.has(id) || theirs.typeOf(id).isTuple()) continue;
    // Two layers may reach one result by different steps, so the work of those is added to the result's.
    if (ours.isByLayer() && theirs.isInner(id)) continue;
    if (entry.node == kNoId && (models_.theirs.isTaken(id) || isUnlike(models_.theirs, id, models_.ours))) continue;
    entry.type = theirs.typeOf(id).isStatic() ? theirs.typeOf(id) : theirs.value(id).type();
    if (!entry.type.isTensor()) continue;
    entry.result = Counterpart::of(theirs, id);
    entry.isOutput = theirs[id].users.empty() || std::ranges::any_of(theirs[id].users, [&](NodeId user) {
                       return theirs.expr(user).kind == ExprKind::Tuple && theirs[user].users.empty();
                     });
    entry.sameSpan = findBySpan(ours, theirs, id);
  }
  return graph;
}

void SecondTrace::takeMatched(NodeId id, Pair pair) {
  PairedModel& ours = models_.ours;
  PairedModel& theirs = models_.theirs;
  const NodeId other = pair.counterparts[0].node;
  if (!areFromFiles(models_)) {
    pairing_.pairs.emplace(id, std::move(pair));
    return;
  }
  const Link values = models_.valuesOf({id, other});
  if (ours.isTaken(values.ours) || theirs.isTaken(values.theirs)) return;
  if (isUnlike(ours, id, theirs) || isUnlike(theirs, other, ours)) return;
  const bool isConverted =
      !ours.conversions.formsOf(values.ours).empty() || !theirs.conversions.formsOf(values.theirs).empty();
  if ((isConverted || values.ours != id || values.theirs != other) && !pair.counterparts[0].reshaped)
    return models_.join(values, pairing_);
  ours.partners[values.ours] = values.theirs;
  theirs.partners[values.theirs] = values.ours;
  // The matcher's own account of what it covers does not know of the pairs around it.
  pair.covers.clear();
  pairing_.pairs.emplace(id, std::move(pair));
}

void SecondTrace::settle() {
  if (kinship_ == Kinship::Lineage) return;
  for (const NodeId id : models_.ours.side.order()) {
    const auto pair = matched_.pairs.find(id);
    if (pair != matched_.pairs.end()) takeMatched(id, std::move(pair->second));
  }
  pairOutputs(models_, rules_, pairing_);
  if (kinship_ == Kinship::Alike || !areFromFiles(models_)) return;
  std::set<NodeId> kept;
  for (const auto& [key, name] : rules_.rename) kept.insert(models_.ours.side.model().findNode(name));
  for (const Output& output : outputsOf(models_.ours.side)) kept.insert(output.node);
  dropDetours(models_, kept, pairing_);
  noteQuantizedInputs();
}

/// A quantisation that no pair lies behind, such as that of a model's input, shows in the next row.
void SecondTrace::noteQuantizedInputs() const {
  const Side& theirs = models_.theirs.side;
  const Conversions& conversions = models_.theirs.conversions;
  const std::vector<NodeId> owners = ownersOf(models_.ours.side, theirs, pairing_);
  std::vector<NodeId> quantizers(theirs.size(), kNoId);
  for (const NodeId id : theirs.order()) {
    for (const NodeId input : conversions.dataOf(id)) {
      if (owners[input] != kNoId || quantizers[id] != kNoId) continue;
      const bool quantizes = conversions.sourceOf(input) != kNoId && holdsIntegers(theirs, input);
      quantizers[id] = quantizes ? input : quantizers[input];
    }
  }
  for (auto& [id, pair] : pairing_.pairs) {
    Counterpart& counterpart = pair.counterparts[0];
    const NodeId origin = conversions.originOf(counterpart.node);
    const NodeId quantizer = owners[origin] == kNoId || owners[origin] == id ? quantizers[origin] : kNoId;
    if (quantizer == kNoId || !counterpart.note.empty() || models_.ours.side.isAfterQuantization(id)) continue;
    counterpart.note = concat("this includes the error of ", theirs.labelOf(quantizer), ", which quantises ",
                              theirs.labelOf(conversions.sourceOf(quantizer)), " on the other side");
  }
}

void SecondTrace::listUnpaired() const {
  const Side& theirs = models_.theirs.side;
  const std::vector<NodeId> owners = ownersOf(models_.ours.side, theirs, pairing_);
  std::set<const Layer*> mentioned = {nullptr};
  for (const NodeId id : theirs.order()) {
    if (owners[id] != kNoId) mentioned.insert(theirs.layerOf(id));
  }
  const char* otherwise =
      theirs.isByLayer() ? "no layer that was kept has its value" : "no node that was kept has its value";
  for (const NodeId id : theirs.model().names().listed()) {
    if (!theirs.isReadable(id) || owners[id] != kNoId || theirs.isInner(id)) continue;
    if (theirs.isByLayer() && !mentioned.insert(theirs.layerOf(id)).second) continue;
    const Layer* layer = theirs.layerOf(id);
    const bool hasSeveral = layer != nullptr && layer->results.size() > 1;
    const std::string reason = auxiliaryReason(models_.theirs, hasSeveral ? layer->results[0] : id, owners);
    pairing_.unmatched.push_back(
        {.key = theirs.labelOf(id), .reason = reason.empty() ? otherwise : reason, .isAuxiliary = !reason.empty()});
  }
}

}  // namespace relayscope::compare
