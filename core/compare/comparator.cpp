#include "core/compare/comparator.h"

#include <algorithm>
#include <cmath>

#include "core/base/elements.h"

namespace relayscope::compare {
namespace {

struct Precision {
  /// The default tolerance, and the most by which it grows over nodes that are not compared.
  double relative;
  double growth;
  double epsilon;
  /// Below this, a device may flush to zero.
  double smallest;
};

Precision precisionOf(DType dtype) {
  if (dtype == DType::BFloat16) return {5e-2, 2, 0x1p-8, 0x1p-126};
  if (dtype == DType::Float16) return {1e-2, 2, 0x1p-11, 0x1p-22};
  if (dtype == DType::Float32) return {1e-4, 8, 0x1p-24, 0x1p-126};
  return {1e-9, 8, 0x1p-53, 0x1p-1022};
}

/// Weights of eight bits put about a hundredth of a layer's magnitude on each of its results, at times five.
constexpr Precision kQuantizedWeights = {5e-2, 2, 0x1p-24, 0x1p-126};

std::optional<Quantization> theirQuantization(const Counterpart& counterpart) {
  if (counterpart.side == nullptr) return std::nullopt;
  return counterpart.side->quantizationOf(counterpart.node);
}

/// In real values, if it is a quantised tensor of a trace.
Counterpart dequantized(Counterpart counterpart, const Quantization& quantization) {
  counterpart.tensor = dequantize(counterpart.stored(), quantization);
  counterpart.side = nullptr;
  return counterpart;
}

/// `next` counts the tensors that have been passed.
Value withLeaves(const Value& value, const std::vector<Tensor>& leaves, size_t& next) {
  if (value.isTensor()) return leaves[next++];
  if (!value.isTuple()) {
    next += flattenValue(value).size();
    return value;
  }
  std::vector<Value> fields;
  for (const Value& field : value.fields()) fields.push_back(withLeaves(field, leaves, next));
  return Value::tuple(std::move(fields));
}

}  // namespace

Tensor Comparator::arranged(NodeId id, const Type& ours, const Counterpart& counterpart, std::string& problem) const {
  Tensor theirs = arrange(counterpart, ours, problem);
  const std::optional<Quantization> quantization = counterpart.centered ? ours_.quantizationOf(id) : std::nullopt;
  if (!theirs || !quantization) return theirs;
  ByChannel<int32_t> negated = quantization->zeroPoints;
  for (int32_t& zero : negated.values) zero = static_cast<int32_t>(-int64_t{zero});
  return subtractZeroPoints(theirs, negated, quantization->axis);
}

Alignment Comparator::align(NodeId id, const Tensor& ours, const Counterpart& counterpart) const {
  Alignment result{.ours = ours.rowMajor(), .note = counterpart.note};
  const auto addNote = [&](const std::string& note) { result.note += (result.note.empty() ? "" : "; ") + note; };
  std::string problem;
  result.theirs = arranged(id, Type::of(ours), counterpart, problem);
  if (!result.theirs) return {.ours = result.ours, .mismatch = Mismatch::Shape, .note = problem};
  const DType theirDType = result.theirs.dtype();
  if (theirDType == ours.dtype() || counterpart.centered || counterpart.form == Counterpart::Form::Numbers)
    return result;

  const std::optional<Quantization> mine = ours_.quantizationOf(id);
  const std::optional<Quantization> other = theirQuantization(counterpart);
  if ((mine || other) && (mine || isFloat(ours.dtype())) && (other || isFloat(theirDType))) {
    if (mine) result.ours = dequantize(result.ours, *mine).rowMajor();
    if (other) result.theirs = arrange(dequantized(counterpart, *other), Type::of(ours), problem);
    result.step = std::max(mine ? largestStep(*mine) : 0, other ? largestStep(*other) : 0);
    addNote(concat(ours.dtype(), " against ", theirDType, ", in real values"));
    return result;
  }
  if (isFloat(theirDType) != isFloat(ours.dtype())) result.mismatch = Mismatch::DType;
  addNote(concat(counterpart.key, " is ", theirDType, ", not ", ours.dtype()));
  return result;
}

std::function<Value()> Comparator::substituteFor(NodeId id, std::vector<Counterpart> counterparts) const {
  return [this, id, counterparts = std::move(counterparts)]() -> Value {
    const Type& type = ours_.typeOf(id);
    if (type.isTensor() && type.isStatic()) return adopt(id, type, counterparts[0]);
    const Value ours = ours_.value(id);
    std::vector<Tensor> leaves = flattenValue(ours);
    for (const Counterpart& counterpart : counterparts) {
      if (counterpart.ourLeaf >= leaves.size()) return {};
      Tensor& leaf = leaves[counterpart.ourLeaf];
      leaf = adopt(id, Type::of(leaf), counterpart);
      if (!leaf) return {};
    }
    size_t next = 0;
    return withLeaves(ours, leaves, next);
  };
}

Tensor Comparator::adopt(NodeId id, const Type& ours, const Counterpart& counterpart) const {
  std::string problem;
  Tensor theirs = arranged(id, ours, counterpart, problem);
  if (!theirs || theirs.dtype() == ours.dtype()) return theirs;
  if (counterpart.centered || counterpart.form == Counterpart::Form::Numbers) return castTensor(theirs, ours.dtype());
  const std::optional<Quantization> mine = ours_.quantizationOf(id);
  const std::optional<Quantization> other = theirQuantization(counterpart);
  if (other && (mine || isFloat(ours.dtype()))) theirs = arrange(dequantized(counterpart, *other), ours, problem);
  if (mine && isFloat(theirs.dtype())) return quantize(castTensor(theirs, DType::Float32), *mine, ours.dtype());
  return isFloat(theirs.dtype()) == isFloat(ours.dtype()) ? castTensor(theirs, ours.dtype()) : Tensor();
}

bool Comparator::isMixed(NodeId id, const Counterpart& counterpart) const {
  return counterpart.side != nullptr &&
         counterpart.side->isAfterQuantization(counterpart.node) != ours_.isAfterQuantization(id);
}

double Comparator::cancelledInLayer(NodeId id) const {
  double magnitude = cancelledMagnitude(id);
  // A product's error outlasts the bias and the reshapes that finish its layer.
  while (is(ours_.expr(id).op, Computation::Add, Computation::Copy) && ours_[id].computable &&
         ours_.isInner(ours_[id].inputs[0])) {
    id = ours_[id].inputs[0];
    magnitude = std::max(magnitude, cancelledMagnitude(id));
  }
  return magnitude;
}

double Comparator::cancelledMagnitude(NodeId id) const {
  const Operator* op = ours_.expr(id).op;
  const bool multiplies = is(op, CostRule::Product);
  const bool reduces = is(op, Family::Reduction) && is(op, Computation::Sum, Computation::Mean);
  const bool adds = is(op, Computation::Add, Computation::Subtract);
  if (!ours_[id].computable || !(multiplies || reduces || adds) || !is(op, Dialect::Relay)) return 0;
  double magnitude = multiplies ? 1 : 0;
  double terms = 1;
  for (const NodeId input : ours_[id].inputs) {
    if (!ours_.has(input)) return 0;
    const Tensor operand = ours_.value(input).tensor().rowMajor();
    // In a sum, only as much can cancel as the smaller operand has.
    const double typical = typicalMagnitude(operand);
    magnitude = multiplies ? magnitude * typical : magnitude == 0 ? typical : std::min(magnitude, typical);
    if (input != ours_[id].inputs[0] || operand.rank() == 0) continue;
    if (multiplies) terms = static_cast<double>(operand.shape().back());
    if (is(op, Computation::Sum))
      terms = static_cast<double>(operand.size()) / static_cast<double>(ours_.leaf(id, 0).size());
  }
  return magnitude * std::sqrt(terms);
}

Assessment Comparator::assess(NodeId id, const Tensor& ours, const Counterpart& counterpart, size_t unchecked) const {
  Assessment assessment{.alignment = align(id, ours, counterpart)};
  const Alignment& pair = assessment.alignment;
  if (!pair.theirs) return assessment;
  if (!isFloat(pair.ours.dtype())) {
    assessment.inSteps = true;
    assessment.byDefault = !tolerances_.steps;
    const double steps = pair.ours.dtype() == DType::Bool ? 0 : tolerances_.steps.value_or(ours_.isRounded(id) ? 1 : 0);
    assessment.difference = measureDifference(pair.ours, pair.theirs, {.absolute = steps});
    return assessment;
  }

  DType dtype = coarser(coarser(pair.ours.dtype(), pair.theirs.dtype()), ours_.precisionOf(id));
  double step = std::max(pair.step, ours_.stepBehind(id));
  if (counterpart.side != nullptr) {
    dtype = coarser(dtype, counterpart.side->precisionOf(counterpart.node));
    step = std::max(step, counterpart.side->stepBehind(counterpart.node));
  }
  const Precision precision = pair.step > 0 || isMixed(id, counterpart) ? kQuantizedWeights : precisionOf(dtype);
  const double growth = std::clamp(std::sqrt(static_cast<double>(unchecked)), 1.0, precision.growth);
  assessment.byDefault = !tolerances_.relative && !tolerances_.absolute && !(step > 0 && tolerances_.steps);
  Tolerance tolerance{.relative = tolerances_.relative.value_or(precision.relative * growth)};
  if (tolerances_.absolute) {
    tolerance.absolute = *tolerances_.absolute;
  } else if (tolerance.relative > 0) {
    tolerance.absolute = tolerance.relative * typicalMagnitude(pair.ours) + precision.smallest;
    tolerance.absolute += step * tolerances_.steps.value_or(1);
  }
  assessment.difference = measureDifference(pair.ours, pair.theirs, tolerance);
  if (assessment.difference.agrees() || !assessment.byDefault) return assessment;

  constexpr double kRoundings = 16;
  const double floor = kRoundings * precision.epsilon * cancelledInLayer(id);
  if (floor > tolerance.absolute)
    assessment.difference = measureDifference(pair.ours, pair.theirs, {tolerance.relative, floor});
  return assessment;
}

}  // namespace relayscope::compare
