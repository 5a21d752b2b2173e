#include "core/compare/judge.h"

#include <algorithm>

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

Tensor leafOf(const Value& value, size_t index) {
  const std::vector<Tensor> leaves = value ? flattenValue(value) : std::vector<Tensor>();
  return index < leaves.size() ? leaves[index] : Tensor();
}

bool isNarrow(DType format) { return format == DType::Float16 || format == DType::BFloat16; }

}  // namespace

Judge::Judge(const Side& ours, const Side* theirs, const Pairing& pairing, const Comparator& comparator, bool isolate)
    : side_(ours),
      comparator_(comparator),
      isolate_(isolate),
      ours_(ours, sharedNodes(ours, nullptr, pairing)),
      recomputation_(ours.recomputation()) {
  if (theirs != nullptr) theirs_.emplace(*theirs, sharedNodes(ours, theirs, pairing));
  for (const NodeId id : ours.order()) {
    if (!ours_.isShared(id)) continue;
    substitutes_[id] = comparator.substituteFor(id, pairing.pairs.at(id).counterparts);
    recomputation_.substitute(id, substitutes_[id]);
  }
}

void Judge::judge(Row& row, const Tensor& ours, bool afterFault) {
  const size_t unchecked = row.covers.size();
  const Assessment total = comparator_.assess(row.node, ours, row.counterpart, unchecked);
  row.type = Type::of(ours);
  row.verdict = verdictOf(total);
  row.note = total.alignment.note;
  row.inRealValues = total.alignment.step > 0;
  if (total.alignment.theirs) row.total = measuresOf(total);
  // Random numbers may decide even a shape, as they do the length of a spoken word.
  const bool isByChance = side_.isAfterRandom(row.node);
  if (row.verdict == Verdict::DType || (row.verdict == Verdict::Shape && !isByChance)) return;
  if (side_.isParameter(row.node)) return;
  if (row.verdict == Verdict::Differs && drawsItself(row)) {
    row.verdict = Verdict::Random;
    return;
  }
  const bool isCoarse = total.isMixed || isNarrow(total.format);
  if (!isolate_ && (row.verdict == Verdict::Same || (total.agrees() && !isCoarse))) return;

  const Tensor result = ownResult(row, ours);
  if (!result) return;
  const Stretches* quantized = quantizedSideOf(row);
  const Assessment own = comparator_.assess(row.node, result, row.counterpart, unchecked, quantized != nullptr);
  if (!own.alignment.theirs) {
    if (row.verdict == Verdict::Shape && ours_.draws(row.node) && !drawsItself(row)) row.verdict = Verdict::Random;
    return;
  }
  row.own = measuresOf(own);
  if (own.byDefault && own.difference.nonFinite == 0) {
    if (quantized != nullptr && !own.inSteps) examineQuantized(row, own, *quantized);
    // A device that quantises more than the model says is at fault, but random numbers are not.
    if (quantized == nullptr || own.inSteps || (ours_.draws(row.node) && !row.own->agrees)) examineRounding(row, own);
  }

  if (!row.own->agrees) {
    if (isolate_ || !total.agrees() || (own.byDefault && total.isMixed)) row.verdict = Verdict::Differs;
    return;
  }
  // Until a fault is found, whatever a node inherits is rounding, however much the node magnifies it.
  const bool mayBeDrift = !afterFault && own.byDefault && (total.difference.nonFinite == 0 || isByChance);
  if (total.agrees() || !(isolate_ || mayBeDrift)) return;
  const Layer* layer = side_.layerOf(row.node);
  const bool isOneLayer = std::ranges::all_of(
      row.covers, [&](NodeId id) { return id == row.node || (layer != nullptr && side_.layerOf(id) == layer); });
  const bool isAllItsOwn = row.total && total.difference.nonFinite == 0 && (isOneLayer || quantized != nullptr) &&
                           total.difference.absolute.error <= own.difference.absolute.error;
  if (ours_.draws(row.node) && !own.agrees()) {
    row.verdict = Verdict::Random;
  } else if (isAllItsOwn && !own.agrees()) {
    row.verdict = Verdict::Rounding;
    row.total->difference =
        measureDifference(total.alignment.ours, total.alignment.theirs, row.own->difference.tolerance);
    row.total->agrees = true;
  } else {
    row.verdict = Verdict::Inherited;
  }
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

const Stretches* Judge::quantizedSideOf(const Row& row) const {
  const Counterpart& counterpart = row.counterpart;
  const auto quantizes = [](const Stretches& stretches, NodeId id) {
    return stretches.quantizes(id) || stretches.side().quantizationOf(id).has_value();
  };
  // A file does not say how its floats were computed, so they are taken to come from a model like ours.
  if (counterpart.side == nullptr) {
    const bool holdsReals = counterpart.form == Counterpart::Form::Typed && isFloat(counterpart.tensor.dtype());
    return holdsReals && side_.quantizationOf(row.node) ? &ours_ : nullptr;
  }
  const bool isOurs = quantizes(ours_, row.node);
  if (isOurs == quantizes(*theirs_, counterpart.node)) return nullptr;
  return isOurs ? &ours_ : &*theirs_;
}

bool Judge::drawsItself(const Row& row) const {
  const Layer* layer = side_.layerOf(row.node);
  if (layer == nullptr) return side_.draws(row.node);
  return std::ranges::any_of(layer->nodes, [&](NodeId id) { return side_.draws(id); }) && ours_.draws(row.node);
}

void Judge::examineRounding(Row& row, const Assessment& own) const {
  const Alignment& pair = own.alignment;
  if (isNarrow(own.format) && !own.inSteps)
    row.loss = signalOf(row, pair, coarser(pair.ours.dtype(), DType::Float32) != DType::Float32).loss();
  if (own.agrees()) return;
  const std::optional<Tolerance> tolerance = toleranceByProbe(row, own);
  if (!tolerance) return;
  row.own->difference = measureDifference(pair.ours, pair.theirs, *tolerance);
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

void Judge::examineQuantized(Row& row, const Assessment& own, const Stretches& quantized) const {
  const Signal signal = signalOf(row, own.alignment, &quantized == &ours_);
  row.loss = signal.loss();
  const auto trial = [&](uint32_t count) { return quantizationNoise(row, quantized, count); };
  row.reason = signal.findUnexplained(own.alignment.step, trial);
  if (row.reason.empty()) row.reason = signal.findLost();
  row.own->agrees = row.reason.empty();
}

Signal Judge::signalOf(const Row& row, const Alignment& pair, bool isOursCoarse) const {
  // A few elements of a channel may be small by chance, unless they are sums of many products.
  constexpr int64_t kFewest = 4;
  const Shape& shape = pair.ours.shape();
  const size_t axis = side_.channelAxisOf(row.node, shape);
  const bool isEvident =
      axis < shape.size() && (elementCount(shape) >= kFewest * shape[axis] || ours_.multiplies(row.node));
  const bool hasChannels = isEvident && !ours_.vanishes(row.node);
  return isOursCoarse ? Signal(pair.theirs, pair.ours, axis, hasChannels)
                      : Signal(pair.ours, pair.theirs, axis, hasChannels);
}

std::optional<ChannelErrors> Judge::quantizationNoise(const Row& row, const Stretches& quantized,
                                                      uint32_t trial) const {
  const bool isOurs = &quantized == &ours_;
  const Side& side = quantized.side();
  const NodeId id = isOurs ? row.node : row.counterpart.node;
  const size_t leaf = isOurs ? row.counterpart.ourLeaf : row.counterpart.theirLeaf;
  const Value value = Probe(quantized, {.kind = Kind::Levels, .trial = 2 * trial}).evaluate(id);
  const auto inOurForm = [&](Tensor tensor) {
    const std::optional<Quantization> quantization = side.quantizationOf(id);
    if (tensor && quantization) tensor = dequantize(tensor, *quantization);
    if (!tensor || isOurs) return tensor ? tensor.rowMajor() : tensor;
    std::string problem;
    return arrange({.tensor = tensor, .layouts = row.counterpart.layouts, .reshaped = row.counterpart.reshaped},
                   row.type, problem);
  };
  Tensor before = inOurForm(side.leaf(id, leaf));
  Tensor after = inOurForm(leafOf(value, leaf));
  if (!before || !after || before.shape() != row.own->shape || after.shape() != before.shape()) return std::nullopt;
  comparator_.masks().clear(row.node, before, after);
  return measureChannels(before, after, side_.channelAxisOf(row.node, before.shape()));
}

std::string Judge::findLostOutput(const Row& row) const {
  // After a near tie, another order or choice is as right as ours.
  if (row.verdict == Verdict::Same || side_.isAfterRandom(row.node) || side_.isAfterOrdering(row.node)) return "";
  const Tensor ours = side_.leaf(row.node, row.counterpart.ourLeaf);
  Assessment total = comparator_.assess(row.node, ours, row.counterpart, row.covers.size());
  if (!total.alignment.theirs || total.inSteps || !total.byDefault || !(total.isMixed || isNarrow(total.format)))
    return "";
  const bool isOursCoarse = total.isMixed ? side_.isAfterQuantization(row.node) : isNarrow(side_.precisionOf(row.node));
  comparator_.masks().clearPadding(total.alignment.ours, total.alignment.theirs);
  return signalOf(row, total.alignment, isOursCoarse).findRuined();
}

}  // namespace relayscope::compare
