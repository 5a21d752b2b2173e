#include "core/compare/model_pair.h"

#include <algorithm>
#include <map>

namespace relayscope::compare {
namespace {

bool isClamp(const PairedModel& model, NodeId id) { return is(model.side.expr(id).op, Computation::Clamp); }

/// `value`, or the clamp after it if the other model's quantisation does that clamp's work.
NodeId afterFoldedClamp(const PairedModel& model, NodeId value, const PairedModel& other, NodeId partner) {
  if (!other.conversions.isQuantized(partner) || other.conversions.clampAfter(partner) != kNoId) return value;
  const NodeId clamp = model.conversions.clampAfter(value);
  return clamp != kNoId && model.isValue(clamp) ? clamp : value;
}

/// The floats that the other model has before it quantises `partner`, or kNoId if this model has no such tensor.
NodeId beforeQuantization(const PairedModel& model, NodeId value, const PairedModel& other, NodeId partner) {
  if (other.conversions.isQuantized(partner) && isClamp(model, value) && !isClamp(other, partner))
    value = model.conversions.originOf(model.side[value].inputs[0]);
  return model.isValue(value) && !holdsIntegers(model.side, value) ? value : kNoId;
}

}  // namespace

bool PairedModel::isValue(NodeId id) const {
  return side.isListed(id) && !side.expr(id).origin.tensors.empty() && conversions.originOf(id) == id &&
         side.expr(id).kind != ExprKind::Constant && !side.typeOf(id).isTuple() && side.has(id);
}

ModelPair::ModelPair(const Side& ourSide, const Side& theirSide, const Pairing& pairing)
    : ours(ourSide), theirs(theirSide) {
  for (const auto& [id, pair] : pairing.pairs) {
    const Link values{ours.conversions.originOf(id), theirs.conversions.originOf(pair.counterparts[0].node)};
    ours.partners[values.ours] = values.theirs;
    theirs.partners[values.theirs] = values.ours;
  }
}

Link ModelPair::valuesOf(Link nodes) const {
  const Link origins{ours.conversions.originOf(nodes.ours), theirs.conversions.originOf(nodes.theirs)};
  return {afterFoldedClamp(ours, origins.ours, theirs, origins.theirs),
          afterFoldedClamp(theirs, origins.theirs, ours, origins.ours)};
}

double ModelPair::distance(Link values) const {
  return distanceTo(ours.side, ours.conversions.deliveredFrom(values.ours),
                    Counterpart::of(theirs.side, theirs.conversions.deliveredFrom(values.theirs)));
}

void ModelPair::add(Link nodes, Pairing& pairing) const {
  if (nodes.ours == kNoId || nodes.theirs == kNoId || pairing.pairs.contains(nodes.ours)) return;
  addPair(ours.side, nodes.ours, theirs.side, nodes.theirs, pairing);
  const auto pair = pairing.pairs.find(nodes.ours);
  if (pair == pairing.pairs.end()) return;
  for (Counterpart& counterpart : pair->second.counterparts) chooseLayout(ours.side, nodes.ours, counterpart);
}

bool ModelPair::pairSharedForms(Link values, Pairing& pairing) const {
  std::map<std::string, NodeId> forms;
  for (const NodeId form : theirs.conversions.formsOf(values.theirs))
    forms.emplace(theirs.side.model().layers().nameOf(form), form);
  bool found = false;
  for (const NodeId form : ours.conversions.formsOf(values.ours)) {
    const auto other = forms.find(ours.side.model().layers().nameOf(form));
    if (other == forms.end() || ours.side.expr(form).op != theirs.side.expr(other->second).op) continue;
    add({form, other->second}, pairing);
    found = true;
  }
  return found;
}

void ModelPair::join(Link values, Pairing& pairing) {
  const auto [mine, other] = values;
  ours.partners[mine] = other;
  theirs.partners[other] = mine;
  const Link raw{beforeQuantization(ours, mine, theirs, other), beforeQuantization(theirs, other, ours, mine)};
  const Link delivered{ours.conversions.deliveredFrom(mine), theirs.conversions.deliveredFrom(other)};
  // The integers before a clamp need not hold what it cuts off, so the clamp's row answers for them.
  const bool isCutShort = ours.conversions.isQuantized(mine) != theirs.conversions.isQuantized(other) &&
                          ours.conversions.clampAfter(mine) != kNoId && theirs.conversions.clampAfter(other) != kNoId;
  if (pairSharedForms(values, pairing) || isCutShort) add(raw, pairing);
  if (isCutShort) return;
  if (holdsIntegers(ours.side, mine))
    add({mine, holdsIntegers(theirs.side, other) ? other : delivered.theirs}, pairing);
  // A layer is compared as its readers get it, so that a wrong scale is its fault and not theirs.
  add(delivered, pairing);
  add(raw, pairing);
}

}  // namespace relayscope::compare
