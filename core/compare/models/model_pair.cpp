#include "core/compare/models/model_pair.h"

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

/// A layer that only scales or shifts a value by constants, which an exporter may fold into the weights before it.
struct Affine {
  NodeId result = kNoId;
  const Operator* op = nullptr;
};

Affine affineAfter(const PairedModel& model, NodeId value) {
  const std::vector<NodeId>& readers = model.conversions.readersOf(model.conversions.deliveredFrom(value));
  if (readers.size() != 1) return {};
  const Operator* op = model.side.expr(readers[0]).op;
  const Layer* layer = model.side.model().layers().of(readers[0]);
  const bool isAffine = is(op, CostRule::GivenStatistics) ||
                        is(op, Computation::Add, Computation::Subtract, Computation::Multiply, Computation::Divide);
  if (!isAffine || layer == nullptr || model.conversions.dataOf(readers[0]).size() != 1) return {};
  const bool isOpen = !layer->results.empty() && model.isValue(layer->results[0]) && !model.isTaken(layer->results[0]);
  return {isOpen ? layer->results[0] : kNoId, op};
}

}  // namespace

bool PairedModel::isValue(NodeId id) const {
  return side.isListed(id) && !side.expr(id).origin.tensors.empty() && conversions.originOf(id) == id &&
         side.expr(id).kind != ExprKind::Constant && !side.typeOf(id).isTuple() && side.has(id);
}

ModelPair::ModelPair(const Side& ourSide, const Side& theirSide, const Pairing& pairing)
    : ours(ourSide), theirs(theirSide), nearness(ourSide) {
  for (const auto& [id, pair] : pairing.pairs) {
    const Link values{ours.conversions.originOf(id), theirs.conversions.originOf(pair.counterparts[0].node)};
    ours.partners[values.ours] = values.theirs;
    theirs.partners[values.theirs] = values.ours;
  }
}

Link ModelPair::afterFoldedWeights(Link values) const {
  // Such as a batch norm, and a scale and a shift after it.
  constexpr int kMostFolded = 3;
  const Affine mine = affineAfter(ours, values.ours);
  const Affine other = affineAfter(theirs, values.theirs);
  if (mine.op == other.op || !ours.conversions.isWeightProduct(values.ours) ||
      !theirs.conversions.isWeightProduct(values.theirs))
    return values;
  Link best = values;
  double least = distance(values);
  for (const auto member : {&Link::ours, &Link::theirs}) {
    const PairedModel& model = member == &Link::ours ? ours : theirs;
    Link moved = values;
    for (int step = 0; step < kMostFolded && least > kEqual; ++step) {
      const Affine next = affineAfter(model, moved.*member);
      if (next.result == kNoId) break;
      moved.*member = next.result;
      const double gap = distance(moved);
      // Where faulty values cannot tell, a batch norm that the other model has nothing like was folded.
      const bool isLone = is(next.op, CostRule::GivenStatistics) && (mine.op == nullptr || other.op == nullptr);
      if (2 * gap >= least && !(isLone && 2 * least >= gap)) continue;
      best = moved;
      least = gap;
    }
  }
  return best;
}

double ModelPair::noiseAt(Link nodes) const {
  const DType dtype = coarser(ours.side.precisionOf(nodes.ours), theirs.side.precisionOf(nodes.theirs));
  const bool isQuantized = ours.side.isAfterQuantization(nodes.ours) || theirs.side.isAfterQuantization(nodes.theirs);
  return isQuantized || dtype == DType::BFloat16 ? 1e-2 : dtype == DType::Float16 ? 1e-3 : kEqual;
}

Link ModelPair::valuesOf(Link nodes) const {
  const Link origins =
      afterFoldedWeights({ours.conversions.originOf(nodes.ours), theirs.conversions.originOf(nodes.theirs)});
  return {afterFoldedClamp(ours, origins.ours, theirs, origins.theirs),
          afterFoldedClamp(theirs, origins.theirs, ours, origins.ours)};
}

double ModelPair::distance(Link values) const {
  return nearness.distance(ours.conversions.deliveredFrom(values.ours),
                           Counterpart::of(theirs.side, theirs.conversions.deliveredFrom(values.theirs)));
}

void ModelPair::add(Link nodes, Pairing& pairing) const {
  if (nodes.ours == kNoId || nodes.theirs == kNoId || pairing.pairs.contains(nodes.ours)) return;
  addPair(ours.side, nodes.ours, theirs.side, nodes.theirs, pairing);
  const auto pair = pairing.pairs.find(nodes.ours);
  if (pair == pairing.pairs.end()) return;
  for (Counterpart& counterpart : pair->second.counterparts) nearness.chooseLayout(nodes.ours, counterpart);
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
