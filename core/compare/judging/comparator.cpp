#include "core/compare/judging/comparator.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/analysis/scan.h"
#include "core/base/elements.h"
#include "core/compare/judging/precision.h"

namespace relayscope::compare {
namespace {

/// Rounding may use up its tolerance, but not everywhere in one direction, as a wrong zero point or scale does.
void refuseBias(Assessment& assessment, double step) {
  constexpr size_t kFewest = 16;
  constexpr double kMostBias = 0.75;
  Difference& difference = assessment.difference;
  if (!assessment.byDefault || !difference.agrees() || difference.size < kFewest) return;
  const Precision precision = precisionOf(assessment.format);
  Tolerance tolerance;
  if (step > 0 && std::abs(difference.bias) > kMostBias * step) {
    tolerance.absolute = assessment.inSteps ? 0 : step / 2;
  } else if (step == 0 && isNarrow(assessment.format) && std::abs(difference.gain) > precision.relative) {
    tolerance = {precision.relative / 2, precision.relative / 2 * typicalMagnitude(assessment.alignment.ours)};
  } else {
    return;
  }
  difference = measureDifference(assessment.alignment.ours, assessment.alignment.theirs, tolerance);
}

/// The narrowest floats that hold all its elements. A device that computes in float16 often gives float32 results.
DType narrowestDTypeOf(const Tensor& tensor) {
  // Whole numbers, and a few of any kind, may fit by chance.
  constexpr size_t kFewest = 4;
  if (tensor.dtype() != DType::Float32) return tensor.dtype();
  for (const DType dtype : {DType::BFloat16, DType::Float16}) {
    std::set<double> fractions;
    size_t index = 0;
    for (; index < tensor.size(); ++index) {
      const double value = tensor.data<float>()[index];
      if (!areEqual(roundTo(dtype, value), value)) break;
      if (fractions.size() < kFewest && std::isfinite(value) && value != std::trunc(value)) fractions.insert(value);
    }
    if (index == tensor.size() && fractions.size() == kFewest) return dtype;
  }
  return DType::Float32;
}

void addNote(Alignment& pair, const std::string& note) { pair.note += (pair.note.empty() ? "" : "; ") + note; }

std::optional<Quantization> theirQuantization(const Counterpart& counterpart) {
  if (counterpart.side == nullptr) return std::nullopt;
  return counterpart.side->quantizationOf(counterpart.node);
}

/// The same levels as uint8 if they are int8, and as int8 if they are uint8.
Tensor withOtherSign(const Tensor& levels) {
  const bool isSigned = levels.dtype() == DType::Int8;
  std::vector<int64_t> values = elementsOf<int64_t>(levels);
  for (int64_t& value : values) value += isSigned ? 128 : -128;
  return tensorOf(isSigned ? DType::UInt8 : DType::Int8, levels.shape(), values);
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
  if (bytesPerElement(theirs.dtype()) == 1) return withOtherSign(theirs);
  ByChannel<int32_t> negated = quantization->zeroPoints;
  for (int32_t& zero : negated.values) zero = static_cast<int32_t>(-int64_t{zero});
  return subtractZeroPoints(theirs, negated, quantization->axis);
}

Alignment Comparator::align(NodeId id, const Tensor& ours, const Counterpart& counterpart) const {
  Alignment result{.ours = ours.rowMajor(), .note = counterpart.note};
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
    addNote(result, concat(ours.dtype(), " against ", theirDType, ", in real values"));
    return result;
  }
  if (isFloat(theirDType) != isFloat(ours.dtype())) result.mismatch = Mismatch::DType;
  addNote(result, concat(counterpart.key, " is ", theirDType, ", not ", ours.dtype()));
  return result;
}

Alignment Comparator::cleared(NodeId id, const Tensor& ours, const Counterpart& counterpart) const {
  Alignment pair = align(id, ours, counterpart);
  const std::string note = pair.theirs ? masks_.clear(id, pair.ours, pair.theirs) : "";
  pair.masksDiffer = !note.empty();
  if (pair.masksDiffer) addNote(pair, note);
  return pair;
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
  if (counterpart.side != nullptr && counterpart.layouts.theirs.empty()) {
    // Another trace's tensor keeps its strides, which are those that the kernels want.
    const Tensor stored = counterpart.stored();
    if (stored && Type::of(stored) == ours) return stored;
  }
  std::string problem;
  Tensor theirs = arranged(id, ours, counterpart, problem);
  if (!theirs && ours_.mayVaryInShape(id)) {
    const Tensor stored = counterpart.stored();
    return stored && stored.dtype() == ours.dtype() && stored.rank() == ours.shape().size() ? stored : Tensor();
  }
  if (!theirs || theirs.dtype() == ours.dtype()) return theirs;
  if (counterpart.centered || counterpart.form == Counterpart::Form::Numbers) return castTensor(theirs, ours.dtype());
  const std::optional<Quantization> mine = ours_.quantizationOf(id);
  const std::optional<Quantization> other = theirQuantization(counterpart);
  if (other && (mine || isFloat(ours.dtype()))) theirs = arrange(dequantized(counterpart, *other), ours, problem);
  if (mine && isFloat(theirs.dtype())) return quantize(castTensor(theirs, DType::Float32), *mine, ours.dtype());
  return isFloat(theirs.dtype()) == isFloat(ours.dtype()) ? castTensor(theirs, ours.dtype()) : Tensor();
}

bool Comparator::isMixed(NodeId id, const Counterpart& counterpart) const {
  if (counterpart.side == nullptr) return counterpart.isUnquantized && ours_.isAfterQuantization(id);
  return counterpart.side->isAfterQuantization(counterpart.node) != ours_.isAfterQuantization(id);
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

Assessment Comparator::assess(NodeId id, const Tensor& ours, const Counterpart& counterpart, size_t unchecked,
                              std::optional<bool> mixed) const {
  Assessment assessment{.alignment = cleared(id, ours, counterpart)};
  const Alignment& pair = assessment.alignment;
  if (!pair.theirs) return assessment;
  DType& format = assessment.format;
  format = coarser(coarser(pair.ours.dtype(), pair.theirs.dtype()), ours_.precisionOf(id));
  if (counterpart.side != nullptr) format = coarser(format, counterpart.side->precisionOf(counterpart.node));
  if (const DType held = counterpart.side == nullptr ? narrowestDTypeOf(pair.theirs) : format;
      coarser(held, format) != format && isNarrow(held) && narrowestDTypeOf(pair.ours) == DType::Float32) {
    format = held;
    addNote(assessment.alignment, concat(counterpart.key, " holds only ", held, " values"));
  }
  assessment.isMixed = mixed.value_or(pair.step > 0 || isMixed(id, counterpart));
  if (!isFloat(pair.ours.dtype())) {
    assessment.inSteps = true;
    assessment.byDefault = !tolerances_.steps;
    const double steps = pair.ours.dtype() == DType::Bool ? 0 : tolerances_.steps.value_or(ours_.isRounded(id) ? 1 : 0);
    assessment.difference = measureDifference(pair.ours, pair.theirs, {.absolute = steps});
    refuseBias(assessment, steps);
    return assessment;
  }

  double step = std::max(pair.step, ours_.stepBehind(id));
  if (counterpart.side != nullptr) step = std::max(step, counterpart.side->stepBehind(counterpart.node));
  const Precision precision = assessment.isMixed ? kQuantizedWeights : precisionOf(format);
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
  if (assessment.difference.agrees() || !assessment.byDefault) {
    if (!assessment.isMixed) refuseBias(assessment, step);
    return assessment;
  }

  constexpr double kRoundings = 16;
  const double floor = kRoundings * precision.epsilon * cancelledInLayer(id);
  if (floor > tolerance.absolute)
    assessment.difference = measureDifference(pair.ours, pair.theirs, {tolerance.relative, floor});
  return assessment;
}

}  // namespace relayscope::compare
