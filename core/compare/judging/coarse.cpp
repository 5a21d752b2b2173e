#include "core/compare/judging/coarse.h"

#include <algorithm>
#include <set>

#include "core/compare/judging/precision.h"
#include "core/compare/judging/probe.h"
#include "core/compare/outputs.h"

namespace relayscope::compare {
namespace {

/// Where values enter the node's stretch as integers: the calls that quantise an input of the model, and shared nodes.
std::vector<NodeId> quantizedEntriesOf(const Stretches& stretches, NodeId last) {
  const Side& side = stretches.side();
  std::vector<NodeId> found;
  std::set<NodeId> seen;
  for (std::vector<NodeId> pending = {last}; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    const std::span<const NodeId> sources = side.sourcesOf(id);
    if (is(side.expr(id).op, QuantizationRule::Quantizes) && !sources.empty() && side.isParameter(sources[0]))
      found.push_back(id);
    for (const NodeId source : sources) {
      if (!side.isAfterQuantization(source) || side.plan().invariant[source] || !seen.insert(source).second) continue;
      (stretches.isShared(source) ? found : pending).push_back(source);
    }
  }
  return found;
}

/// Unbounded unless the node holds quantised integers with one scale, or has only dequantised and moved them.
Span spanOf(const Side& side, NodeId id) {
  const auto passesOn = [](const Operator* op) {
    return is(op, QuantizationRule::Dequantizes) || is(op, Computation::Copy, Computation::Cast);
  };
  std::optional<Quantization> quantization = side.quantizationOf(id);
  while (!quantization && passesOn(side.expr(id).op) && !side[id].inputs.empty()) {
    id = side[id].inputs[0];
    quantization = side.quantizationOf(id);
  }
  if (!quantization || quantization->scales.values.size() != 1 || quantization->zeroPoints.values.size() != 1)
    return {};
  const double step = quantization->scales.values[0];
  const double zero = quantization->zeroPoints.values[0];
  const DType dtype = side.typeOf(id).dtype();
  return {(lowestValue(dtype) - zero) * step, (highestValue(dtype) - zero) * step, step};
}

/// In real values, if it is one of the node's tensors and is quantised.
Tensor realValuesOf(const Side& side, NodeId id, const Tensor& tensor) {
  const std::optional<Quantization> quantization = side.quantizationOf(id);
  return !tensor ? tensor : quantization ? dequantize(tensor, *quantization).rowMajor() : tensor.rowMajor();
}

}  // namespace

void CoarseFormats::checkOutputs(const Pairing& pairing) {
  constexpr double kUnharmed = 0.1;
  const auto stands = [&](const Output& output) {
    const auto pair = pairing.pairs.find(output.node);
    if (pair == pairing.pairs.end()) return false;
    const auto counterpart = std::ranges::find(pair->second.counterparts, output.leaf, &Counterpart::ourLeaf);
    const Tensor ours = side_.leaf(output.node, output.leaf);
    if (counterpart == pair->second.counterparts.end() || !ours || counterpart->side == nullptr) return false;
    const bool isOursCoarse = side_.isAfterQuantization(output.node);
    if (isOursCoarse == counterpart->side->isAfterQuantization(counterpart->node)) return false;
    Alignment read = comparator_.cleared(output.node, ours, *counterpart);
    if (!read.theirs) return false;
    comparator_.masks().clearPadding(read.ours, read.theirs);
    return signalOf({.node = output.node, .counterpart = *counterpart}, read, isOursCoarse).loss() < kUnharmed;
  };
  outputsStand_ = std::ranges::all_of(outputsOf(side_), stands);
}

const Stretches* CoarseFormats::quantizedSideOf(const Row& row) const {
  const Counterpart& counterpart = row.counterpart;
  // A file does not say how its floats were computed, so they are taken to come from a model like ours.
  if (counterpart.side == nullptr) {
    const bool holdsReals = counterpart.form == Counterpart::Form::Typed && isFloat(counterpart.tensor.dtype());
    const bool isMixed = side_.quantizationOf(row.node) || (counterpart.isUnquantized && ours_.quantizes(row.node));
    return holdsReals && isMixed ? &ours_ : nullptr;
  }
  const auto quantizes = [](const Stretches& stretches, NodeId id) {
    return stretches.quantizes(id) || stretches.side().isInQuantizingLoop(id) ||
           stretches.side().quantizationOf(id).has_value();
  };
  const bool isOurs = quantizes(ours_, row.node);
  if (isOurs == quantizes(*theirs_, counterpart.node)) return nullptr;
  return isOurs ? &ours_ : theirs_;
}

std::string CoarseFormats::examine(Row& row, const Alignment& own, const Stretches& quantized) {
  const bool isOurs = &quantized == &ours_;
  const Side& side = quantized.side();
  const NodeId last = isOurs ? row.node : row.counterpart.node;
  const Signal signal = signalOf(row, own, isOurs);
  row.loss = signal.loss();
  double clipped = 0;
  if (isOurs && own.step > 0) clippedShares_[row.node] = signal.clippedShare();
  for (const NodeId id : quantizedEntriesOf(quantized, last)) {
    if (quantized.isShared(id) && id != last) {
      if (isOurs && clippedShares_.contains(id)) clipped = std::max(clipped, clippedShares_[id]);
      continue;
    }
    const NodeId input = side[id].inputs[0];
    if (!side.has(id) || !side.has(input) || !side.quantizationOf(id) || side.plan().invariant[input]) continue;
    const Tensor given = side.leaf(input, 0).rowMajor();
    const Signal entering(given, realValuesOf(side, id, side.leaf(id, 0)),
                          {.axis = given.rank(), .span = spanOf(side, id), .outputsStand = outputsStand_});
    if (const std::string lost = entering.findLost(); !lost.empty())
      return concat("in quantising ", side.labelOf(input), ", ", lost);
    clipped = std::max(clipped, entering.clippedShare());
  }
  const auto trial = [&](uint32_t count) { return noiseOf(row, quantized, count); };
  const std::string unexplained = signal.findUnexplained(own.step, clipped, trial);
  return unexplained.empty() ? signal.findLost() : unexplained;
}

double CoarseFormats::narrowLoss(const Row& row, const Alignment& own) const {
  return signalOf(row, own, isNarrow(side_.precisionOf(row.node))).loss();
}

Signal CoarseFormats::signalOf(const Row& row, const Alignment& pair, bool isOursCoarse) const {
  const Shape& shape = pair.ours.shape();
  Signal::Form form{.axis = side_.channelAxisOf(row.node, shape), .outputsStand = outputsStand_};
  const Side* theirs = row.counterpart.side;
  form.isQuantized =
      side_.isAfterQuantization(row.node) || (theirs != nullptr && theirs->isAfterQuantization(row.counterpart.node));
  const size_t channels = form.axis < shape.size() ? static_cast<size_t>(shape[form.axis]) : 1;
  // A few elements of a channel may be small by chance, unless they are sums of many products.
  const bool isEvident = pair.ours.size() >= Signal::kFewest * channels || ours_.multiplies(row.node);
  if (ours_.holdsSoftmax(row.node) || ours_.holdsSigmoid(row.node)) {
    form.parts = ours_.holdsSoftmax(row.node) ? Signal::Parts::Probabilities : Signal::Parts::Scores;
  } else if (channels > 1 && isEvident && !ours_.vanishes(row.node) && !outputsStand_) {
    form.parts = Signal::Parts::Channels;
  }
  if (isOursCoarse) {
    form.span = spanOf(side_, row.node);
    return {pair.theirs, pair.ours, form};
  }
  if (theirs != nullptr) form.span = spanOf(*theirs, row.counterpart.node);

  return {pair.ours, pair.theirs, form};
}

std::optional<ChannelErrors> CoarseFormats::noiseOf(const Row& row, const Stretches& quantized, uint32_t trial) const {
  const bool isOurs = &quantized == &ours_;
  const Side& side = quantized.side();
  const Counterpart& counterpart = row.counterpart;
  const NodeId id = isOurs ? row.node : counterpart.node;
  const auto inOurForm = [&](const Value& value) {
    Tensor tensor = realValuesOf(side, id, leafOf(value, isOurs ? counterpart.ourLeaf : counterpart.theirLeaf));
    if (!tensor || isOurs) return tensor;
    std::string problem;
    return arrange({.tensor = tensor, .layouts = counterpart.layouts, .reshaped = counterpart.reshaped}, row.type,
                   problem);
  };
  if (quantized.hidesQuantizer(id)) return std::nullopt;
  Tensor before = inOurForm(side.value(id));
  Tensor after = inOurForm(Probe(quantized, {.kind = Disturbance::Kind::Levels, .trial = 2 * trial}).evaluate(id));
  if (!before || !after || before.shape() != row.own->shape || after.shape() != before.shape()) return std::nullopt;
  comparator_.masks().clear(row.node, before, after);
  return measureChannels(before, after, side_.channelAxisOf(row.node, before.shape()));
}

std::string CoarseFormats::findRuinedOutput(const Row& row) const {
  // After a near tie, another order or choice is as right as ours.
  if (row.verdict == Verdict::Same || side_.isAfterRandom(row.node) || side_.isAfterOrdering(row.node)) return "";
  if (side_.isParameter(row.node)) return "";
  const Tensor ours = side_.leaf(row.node, row.counterpart.ourLeaf);
  Assessment total = comparator_.assess(row.node, ours, row.counterpart, row.covers.size());
  if (!total.alignment.theirs || !total.byDefault || !(total.isMixed || isNarrow(total.format))) return "";
  if (total.inSteps) {
    // Near ties change a few labels, but not most of many.
    constexpr size_t kFewest = 16;
    const Difference& labels = total.difference;
    if (labels.size < kFewest || 2 * labels.outside <= labels.size || side_.quantizationOf(row.node)) return "";
    return concat("rounding changes ", labels.outside, " of ", labels.size, " elements");
  }
  return findRuined(row, std::move(total));
}

std::string CoarseFormats::findRuined(const Row& row, Assessment total) const {
  const bool isOursCoarse = total.isMixed ? side_.isAfterQuantization(row.node) : isNarrow(side_.precisionOf(row.node));
  comparator_.masks().clearPadding(total.alignment.ours, total.alignment.theirs);
  return signalOf(row, total.alignment, isOursCoarse).findRuined();
}

}  // namespace relayscope::compare
