#include "core/compare/judging/judge.h"

#include <algorithm>

#include "core/compare/judging/precision.h"
#include "core/compare/judging/words.h"

namespace relayscope::compare {
namespace {

Verdict verdictOf(const Assessment& assessment) {
  if (assessment.alignment.mismatch == Mismatch::Shape) return Verdict::Shape;
  if (assessment.alignment.mismatch == Mismatch::DType) return Verdict::DType;
  if (!assessment.agrees()) return Verdict::Differs;
  return assessment.difference.unequal == 0 && !assessment.alignment.masksDiffer ? Verdict::Same : Verdict::Rounding;
}

Measures measuresOf(const Assessment& assessment) {
  return {assessment.difference, assessment.alignment.ours.shape(), assessment.inSteps, assessment.agrees()};
}

/// Parameters stay ours, so that a wrong weight is the own error of the node that reads it.
std::vector<bool> sharedNodes(const Side& ours, const Side* theirs, const Pairing& pairing) {
  std::vector<bool> shared((theirs != nullptr ? *theirs : ours).size());
  for (const auto& [id, pair] : pairing.pairs) {
    if (ours.isParameter(id)) continue;
    if (theirs == nullptr) shared[id] = true;
    for (const Counterpart& counterpart : pair.counterparts) {
      if (theirs != nullptr && counterpart.side == theirs) shared[counterpart.node] = true;
    }
  }
  return shared;
}

std::optional<Stretches> stretchesOf(const Side& ours, const Side* theirs, const Pairing& pairing) {
  if (theirs == nullptr) return std::nullopt;
  return Stretches(*theirs, sharedNodes(ours, theirs, pairing));
}

}  // namespace

Judge::Judge(const Side& ours, const Side* theirs, const Pairing& pairing, const Comparator& comparator, bool isolate)
    : side_(ours),
      comparator_(comparator),
      isolate_(isolate),
      ours_(ours, sharedNodes(ours, nullptr, pairing)),
      theirs_(stretchesOf(ours, theirs, pairing)),
      coarse_(ours_, theirs_ ? &*theirs_ : nullptr, comparator),
      leeway_(ours_, comparator, [this](NodeId shared) { return substitutes_.at(shared)(); }),
      whole_(ours, std::vector<bool>(ours.size())),
      wholeLeeway_(whole_, comparator),
      recomputation_(ours.recomputation()) {
  coarse_.checkOutputs(pairing);
  for (const NodeId id : ours.order()) {
    if (!ours_.isShared(id)) continue;
    substitutes_[id] = comparator.substituteFor(id, pairing.pairs.at(id).counterparts);
    recomputation_.substitute(id, substitutes_[id]);
  }
}

void Judge::judge(Row& row, const Tensor& ours, bool afterFault) {
  decide(row, ours, afterFault);
  if (row.verdict != Verdict::Random) mostStrain_ = std::max(mostStrain_, row.strain);
}

void Judge::decide(Row& row, const Tensor& ours, bool afterFault) {
  const Assessment total = comparator_.assess(row.node, ours, row.counterpart, row.covers.size());
  row.type = Type::of(ours);
  row.verdict = verdictOf(total);
  row.note = total.alignment.note;
  row.inRealValues = total.alignment.step > 0;
  if (total.alignment.theirs) row.total = measuresOf(total);
  row.strain = total.alignment.masksDiffer ? 1 : total.difference.excess.typical;
  if (!needsOwnError(row, total)) return;
  if (!total.agrees() && ours_.hidesDraws(row.node)) {
    row.verdict = Verdict::Random;
    return;
  }

  const Tensor result = ownResult(row, ours);
  if (!result) {
    // A loop cannot be run on the other side's inputs, so after quantisation its result only has to stand.
    const bool isMeasured = total.byDefault && !total.inSteps && total.difference.nonFinite == 0;
    if (row.verdict != Verdict::Differs || afterFault || !total.isMixed || !isMeasured) return;
    row.reason = coarse_.findRuined(row, total);
    if (row.reason.empty()) row.verdict = Verdict::Inherited;
    return;
  }
  const Stretches* quantized = coarse_.quantizedSideOf(row);
  const Assessment own = comparator_.assess(row.node, result, row.counterpart, row.covers.size(), quantized != nullptr);
  if (!own.agrees() && isByChance(row, own)) {
    row.verdict = ours_.draws(row.node) ? Verdict::Random : Verdict::Inherited;
    return;
  }
  if (!own.alignment.theirs) return;
  examine(row, own, quantized);
  if (!row.own->agrees) {
    if (isolate_ || (own.byDefault && total.isMixed)) row.verdict = Verdict::Differs;
    return;
  }
  // Until a fault is found, whatever a node inherits is rounding, however much the node magnifies it.
  const bool isFinite = total.difference.nonFinite == 0 || side_.isAfterRandom(row.node);
  if (!total.agrees() && (isolate_ || (!afterFault && own.byDefault && isFinite))) excuse(row, total, own);
}

bool Judge::isByChance(const Row& row, const Assessment& own) const {
  if (own.alignment.theirs && drawsItself(row)) return leeway_.mayBeDrawn(row, own);
  return (!own.alignment.theirs || ours_.draws(row.node)) && leeway_.variesInShape(row, own.alignment.ours.shape());
}

bool Judge::needsOwnError(const Row& row, const Assessment& total) const {
  if (side_.isParameter(row.node) || row.verdict == Verdict::DType) return false;
  if (row.verdict == Verdict::Shape) return side_.mayVaryInShape(row.node);
  const bool isCoarse = total.isMixed || isNarrow(total.format);
  return isolate_ || row.verdict == Verdict::Differs || (row.verdict == Verdict::Rounding && isCoarse);
}

void Judge::excuse(Row& row, const Assessment& total, const Assessment& own) const {
  row.verdict = Verdict::Inherited;
  if (own.agrees()) return;
  const Layer* layer = side_.layerOf(row.node);
  const bool isOneLayer = !side_.isBranch(row.node) && std::ranges::all_of(row.covers, [&](NodeId id) {
    return id == row.node || (layer != nullptr && side_.layerOf(id) == layer);
  });
  if (ours_.draws(row.node)) {
    row.verdict = Verdict::Random;
  } else if (row.total && (isOneLayer || own.isMixed) &&
             total.difference.absolute.error <= own.difference.absolute.error) {
    row.verdict = Verdict::Rounding;
    row.total->difference =
        measureDifference(total.alignment.ours, total.alignment.theirs, row.own->difference.tolerance);
    row.total->agrees = true;
  }
}

Tensor Judge::ownResult(const Row& row, const Tensor& ours) {
  if (!recomputation_.affects(row.node)) return ours;
  if (recomputed_.first != row.node) recomputed_ = {row.node, recomputation_.evaluate(row.node)};
  // Only a probe sees through a branch.
  if (!recomputed_.second) recomputed_.second = leeway_.probe(row.node, {});
  return leafOf(recomputed_.second, row.counterpart.ourLeaf);
}

bool Judge::drawsItself(const Row& row) const {
  const Layer* layer = side_.layerOf(row.node);
  if (layer == nullptr) return side_.draws(row.node);
  return std::ranges::any_of(layer->nodes, [&](NodeId id) { return side_.draws(id); }) && ours_.draws(row.node);
}

void Judge::examine(Row& row, const Assessment& own, const Stretches* quantized) {
  row.own = measuresOf(own);
  if (!own.alignment.masksDiffer) row.strain = own.difference.excess.typical;
  if (!own.byDefault || own.difference.nonFinite > 0) return;
  if (quantized != nullptr && !own.inSteps) {
    hasQuantizedRows_ = true;
    row.reason = coarse_.examine(row, own.alignment, *quantized);
    row.own->agrees = row.reason.empty();
    if (!ours_.draws(row.node)) return;
  } else if (isNarrow(own.format) && !own.inSteps) {
    row.loss = coarse_.narrowLoss(row, own.alignment);
  }
  const std::optional<Tolerance> tolerance = row.own->agrees ? std::nullopt : leeway_.toleranceFor(row, own);
  if (!tolerance) return;
  row.own->difference = measureDifference(own.alignment.ours, own.alignment.theirs, *tolerance);
  row.own->agrees = true;
  row.reason.clear();
}

std::string Judge::findUnexplainedOutput(const Row& row) const {
  // Smaller errors are left to the tolerances, which allow for more than a probe puts in.
  const double least = side_.isAfterQuantization(row.node) ? 0.25 : 0.01;
  if (row.verdict != Verdict::Inherited || !row.total || row.total->difference.distance < least) return "";
  // Where no layer is further off than a probe would put it, what follows is rounding, even where no probe reaches.
  constexpr double kProbeStrain = 0.05;
  if (mostStrain_ < kProbeStrain) return "";
  if (hasQuantizedRows_ || side_.isAfterOrdering(row.node) || !recomputation_.affects(row.node)) return "";
  Assessment total = comparator_.assess(row.node, side_.leaf(row.node, row.counterpart.ourLeaf), row.counterpart,
                                        side_.order().size());
  if (total.agrees() || !total.byDefault || total.inSteps || total.isMixed || total.difference.nonFinite > 0) return "";
  Alignment read = total.alignment;
  comparator_.masks().clearPadding(read.ours, read.theirs);
  const double distance = measureDifference(read.ours, read.theirs, {}).distance;
  if (distance < least || whole_.hidesDraws(row.node) || wholeLeeway_.toleranceFor(row, total)) return "";
  if (side_.mayVaryInShape(row.node) && wholeLeeway_.variesInShape(row, row.type.shape())) return "";
  return concat("the error is ", percent(distance), " of the signal, which is more than rounding explains");
}

}  // namespace relayscope::compare
