#include "core/compare/judge.h"

#include <algorithm>

#include "core/compare/precision.h"

namespace relayscope::compare {
namespace {

using Kind = Disturbance::Kind;

/// How far beyond a probe's errors those of a correct implementation may lie: on the whole, and in one element.
constexpr double kMargin = 3;
constexpr double kElementMargin = 6;
constexpr uint32_t kTrials = 4;
/// More trials would not explain an error that is this much larger than the first two gave.
constexpr double kHopeless = 30;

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
      recomputation_(ours.recomputation()) {
  for (const NodeId id : ours.order()) {
    if (!ours_.isShared(id)) continue;
    substitutes_[id] = comparator.substituteFor(id, pairing.pairs.at(id).counterparts);
    recomputation_.substitute(id, substitutes_[id]);
  }
}

void Judge::judge(Row& row, const Tensor& ours, bool afterFault) {
  const Assessment total = comparator_.assess(row.node, ours, row.counterpart, row.covers.size());
  row.type = Type::of(ours);
  row.verdict = verdictOf(total);
  row.note = total.alignment.note;
  row.inRealValues = total.alignment.step > 0;
  if (total.alignment.theirs) row.total = measuresOf(total);
  if (row.verdict == Verdict::Differs && drawsItself(row)) row.verdict = Verdict::Random;
  if (!needsOwnError(row, total)) return;

  const Tensor result = ownResult(row, ours);
  if (!result) return;
  const Stretches* quantized = coarse_.quantizedSideOf(row);
  const Assessment own = comparator_.assess(row.node, result, row.counterpart, row.covers.size(), quantized != nullptr);
  if (!own.agrees() && hasRandomShape(row, result.shape())) {
    row.verdict = Verdict::Random;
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

bool Judge::needsOwnError(const Row& row, const Assessment& total) const {
  if (side_.isParameter(row.node) || row.verdict == Verdict::Random || row.verdict == Verdict::DType) return false;
  // Random numbers may decide even a shape, as they do the length of a spoken word.
  if (row.verdict == Verdict::Shape) return side_.isAfterRandom(row.node);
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

bool Judge::hasRandomShape(const Row& row, const Shape& shape) const {
  for (uint32_t trial = 0; trial < kTrials && ours_.draws(row.node); ++trial) {
    const Tensor result =
        leafOf(probed(row.node, {.kind = Kind::Implementation, .trial = trial}), row.counterpart.ourLeaf);
    if (result && result.shape() != shape) return true;
  }
  return false;
}

Tensor Judge::ownResult(const Row& row, const Tensor& ours) {
  if (!recomputation_.affects(row.node)) return ours;
  if (recomputed_.first != row.node) recomputed_ = {row.node, recomputation_.evaluate(row.node)};
  // Only a probe sees through a branch.
  if (!recomputed_.second) recomputed_.second = probed(row.node, {});
  return leafOf(recomputed_.second, row.counterpart.ourLeaf);
}

Value Judge::probed(NodeId id, Disturbance disturbance) const {
  return Probe(ours_, disturbance, [this](NodeId shared) { return substitutes_.at(shared)(); }).evaluate(id);
}

bool Judge::drawsItself(const Row& row) const {
  const Layer* layer = side_.layerOf(row.node);
  if (layer == nullptr) return side_.draws(row.node);
  return std::ranges::any_of(layer->nodes, [&](NodeId id) { return side_.draws(id); }) && ours_.draws(row.node);
}

void Judge::examine(Row& row, const Assessment& own, const Stretches* quantized) {
  row.own = measuresOf(own);
  if (!own.byDefault || own.difference.nonFinite > 0) return;
  if (quantized != nullptr && !own.inSteps) {
    row.reason = coarse_.examine(row, own.alignment, *quantized);
    row.own->agrees = row.reason.empty();
    if (!ours_.draws(row.node)) return;
  } else if (isNarrow(own.format) && !own.inSteps) {
    row.loss = coarse_.narrowLoss(row, own.alignment);
  }
  const std::optional<Tolerance> tolerance = row.own->agrees ? std::nullopt : toleranceByProbe(row, own);
  if (!tolerance) return;
  row.own->difference = measureDifference(own.alignment.ours, own.alignment.theirs, *tolerance);
  row.own->agrees = true;
  row.reason.clear();
}

std::optional<Tolerance> Judge::toleranceByProbe(const Row& row, const Assessment& own) const {
  const Difference& found = own.difference;
  Excess most;
  for (uint32_t trial = 0; trial < kTrials; ++trial) {
    if (trial == 2 && found.excess.typical > kHopeless * most.typical && !side_.isAfterThreshold(row.node)) break;
    const Value value = probed(row.node, {Kind::Implementation, own.format, trial});
    const Tensor result = leafOf(value, row.counterpart.ourLeaf);
    const Alignment pair = result ? comparator_.cleared(row.node, result, row.counterpart) : Alignment();
    if (!pair.theirs) continue;
    const Excess excess = measureDifference(own.alignment.ours, pair.ours, found.tolerance).excess;
    most = {std::max(most.largest, excess.largest), std::max(most.typical, excess.typical)};
    if (found.excess.typical > kMargin * most.typical || found.excess.largest > kElementMargin * most.largest) continue;
    const double factor = kElementMargin * most.largest;
    if (found.tolerance.absolute == 0 && found.tolerance.relative == 0) return Tolerance{.absolute = factor};
    return Tolerance{factor * found.tolerance.relative, factor * found.tolerance.absolute};
  }
  return std::nullopt;
}

}  // namespace relayscope::compare
