#include "core/compare/judging/probe.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/difference.h"
#include "core/base/elements.h"
#include "core/compare/judging/precision.h"
#include "core/run/walk.h"

namespace relayscope::compare {
namespace {

using Kind = Disturbance::Kind;

/// Fixed-point multiplication, which rounds twice, misses the nearest level about this often.
constexpr uint32_t kMissedLevelSpacing = 32;

/// Whether every implementation gives the same bits.
bool isExact(const Operator* op) {
  return is(op, Family::Identity, Family::Movement, Family::Indexing, Family::Creation, Family::Sorting, Family::Logic,
            Family::Random) ||
         is(op, Computation::Negate, Computation::Abs, Computation::Round, Computation::Clamp, Computation::Maximum,
            Computation::Minimum);
}

/// Its error goes with the size of its terms, however small their sum is.
bool addsTerms(const Operator* op) {
  return is(op, Computation::SumOfProducts, Computation::Sum, Computation::Mean, Computation::Standardize,
            Computation::Interpolate);
}

/// Libraries approximate it to a few digits after the point, and not to as many significant ones.
bool isApproximated(const Operator* op) {
  return is(op, Computation::Sigmoid, Computation::Tanh, Computation::Erf, Computation::LimitedDomain,
            Computation::LogSumExp, Computation::LogSoftmax);
}

bool holdsFloats(const Value& value) { return value.isTensor() && isFloat(value.tensor().dtype()); }

}  // namespace

Probe::Probe(const Stretches& stretches, Disturbance disturbance, std::function<Value(NodeId)> start)
    : stretches_(stretches),
      side_(stretches.side()),
      disturbance_(disturbance),
      start_(std::move(start)),
      random_(disturbance.trial) {}

Value Probe::evaluate(NodeId id) {
  if (inputsOf(id).empty() && !side_[id].computable) return {};
  Walk walk({&id, 1}, [this](NodeId node) { return inputsOf(node); }, [this](NodeId node) { return known(node); });
  return walk.computeAll([this](NodeId node, std::span<const Value> inputs) { return compute(node, inputs); });
}

Value Probe::known(NodeId id) {
  const auto fork = std::ranges::find(forks_, id, &std::pair<NodeId, Value>::first);
  if (fork != forks_.end()) return fork->second;
  const bool isDisturbed = disturbance_.kind == Kind::Levels ? stretches_.quantizes(id)
                                                             : !side_.plan().invariant[id] || side_.isAfterRandom(id);
  if (!stretches_.isShared(id) && isDisturbed && !inputsOf(id).empty()) return {};
  Value value = start_ && stretches_.isShared(id) ? start_(id) : Value();
  if (!value && side_.has(id)) value = side_.value(id);
  if (disturbance_.kind != Kind::Implementation || !isDisturbed || !holdsFloats(value)) return value;
  const DType dtype = value.tensor().dtype();
  if (!isNarrow(disturbance_.format))
    return castTensor(castTensor(value.tensor(), coarser(dtype, disturbance_.format)), dtype);
  // One side may have read it rounded to the narrow dtype, and the other not.
  seed(id);
  return jittered(value.tensor(), 0);
}

std::span<const NodeId> Probe::inputsOf(NodeId id) const {
  return side_[id].computable || side_.isBranch(id) ? side_.sourcesOf(id) : std::span<const NodeId>();
}

Value Probe::compute(NodeId id, std::span<const Value> inputs) {
  constexpr size_t kForks = 8;
  Value value = run(id, inputs);
  if (value && side_[id].users.size() > 1 && !stretches_.isShared(id)) {
    forks_.emplace_back(id, value);
    if (forks_.size() > kForks) forks_.pop_front();
  }
  return value;
}

Value Probe::run(NodeId id, std::span<const Value> inputs) {
  const bool hasInputs = std::ranges::all_of(inputs, [](const Value& input) { return static_cast<bool>(input); });
  if (!hasInputs || !(side_[id].computable || side_.isBranch(id))) return {};
  const ExprKind kind = side_.expr(id).kind;
  if (kind == ExprKind::Apply || kind == ExprKind::If) return inputs[0];
  try {
    if (kind == ExprKind::Call) return call(id, {inputs.begin(), inputs.end()});
    return side_.trace().plan().evaluate(id, inputs);
  } catch (const Error& error) {
    // An error may have made a value that the operator refuses, such as an index out of range.
    if (error.code == ErrorCode::Memory) throw;
    return {};
  }
}

Value Probe::call(NodeId id, std::vector<Value> operands) {
  const ExprNode& expr = side_.expr(id);
  seed(id);
  const bool variesRounding = disturbance_.kind == Kind::Implementation;
  for (size_t position = 0; position < operands.size(); ++position) {
    if (disturbance_.kind == Kind::Levels && side_.readsLevels(id, position) && operands[position].isTensor())
      operands[position] = shifted(operands[position].tensor(), 1);
  }
  // The division by the scale may be a multiplication elsewhere.
  const bool rounds = is(expr.op, QuantizationRule::Quantizes, QuantizationRule::Rounds, QuantizationRule::Simulates);
  if (variesRounding && rounds && holdsFloats(operands[0])) operands[0] = jittered(operands[0].tensor(), 0);
  if (variesRounding && side_.draws(id)) operands = {operands[0], scalarOf<int64_t>(DType::Int64, ~disturbance_.trial)};

  // The plan's kernels may have packed operands that have moved here.
  std::vector<bool> invariant(operands.size());
  for (size_t position = 0; position < side_[id].inputs.size(); ++position)
    invariant[position] = side_.plan().invariant[side_[id].inputs[position]];
  Value result = Dispatcher(expr, side_.plan().key.backend, invariant).run(operands);
  if (!variesRounding || isExact(expr.op)) return result;
  if (result.isTensor()) return roundedOtherwise(id, result.tensor());
  if (!result.isTuple() || result.fields().empty() || !holdsFloats(result.fields()[0])) return result;
  std::vector<Value> fields(result.fields().begin(), result.fields().end());
  fields[0] = roundedOtherwise(id, fields[0].tensor());
  return Value::tuple(std::move(fields));
}

Tensor Probe::roundedOtherwise(NodeId id, const Tensor& result) {
  const Operator* op = side_.expr(id).op;
  if (!isFloat(result.dtype())) {
    const bool isFixedPoint = is(op, QuantizationRule::Requantizes, QuantizationRule::Rounds);
    return isFixedPoint ? shifted(result, kMissedLevelSpacing) : result;
  }
  const Precision precision = precisionOf(disturbance_.format);
  if (isApproximated(op)) return jittered(result, 2 * precision.epsilon / precision.scatter);
  return jittered(result, addsTerms(op) ? typicalMagnitude(result) : 0);
}

void Probe::seed(NodeId id) { random_.seed((uint64_t{id} * 64 + disturbance_.trial / 2 + 1) * 0x9e3779b97f4a7c15); }

double Probe::noise() {
  const double value = static_cast<double>(static_cast<uint32_t>(random_() >> 32U)) * 0x1p-31 - 1;
  return disturbance_.trial % 2 == 0 ? value : -value;
}

Tensor Probe::jittered(const Tensor& tensor, double floor) {
  std::vector<double> values = elementsOf<double>(tensor.rowMajor());
  // Arithmetic on extents, counts and masks is exact.
  const auto isWhole = [](double value) { return value == std::trunc(value); };
  if (floor == 0 && std::ranges::all_of(values, isWhole)) return tensor;
  const double scatter = precisionOf(disturbance_.format).scatter;
  const double limit = highestValue(tensor.dtype());
  for (double& value : values) {
    if (std::isfinite(value)) value = std::clamp(value + noise() * scatter * (std::abs(value) + floor), -limit, limit);
  }
  return tensorOf(tensor.dtype(), tensor.shape(), values);
}

Tensor Probe::shifted(const Tensor& tensor, uint32_t spacing) {
  std::vector<double> levels = elementsOf<double>(tensor.rowMajor());
  const double least = lowestValue(tensor.dtype());
  const double greatest = highestValue(tensor.dtype());
  for (double& level : levels) {
    const double step = noise();
    if (std::abs(step) * spacing <= 1) level = std::clamp(level + (step < 0 ? -1 : 1), least, greatest);
  }
  return tensorOf(tensor.dtype(), tensor.shape(), levels);
}

}  // namespace relayscope::compare
