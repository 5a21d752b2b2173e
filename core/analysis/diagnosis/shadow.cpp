#include "core/analysis/diagnosis/shadow.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>

#include "core/analysis/scan.h"
#include "core/backend/dispatcher.h"
#include "core/ir/graph.h"
#include "core/ops/loops/views.h"
#include "core/run/replay.h"

namespace relayscope {
namespace {

using enum Computation;
using Numbers = std::vector<double>;

/// Far beyond any threshold, yet its square is a float32.
constexpr double kLarge = 1e15;
/// An element depends on a value if it moves when one of these takes that value's place.
constexpr double kStandIns[] = {1, -0.25, -kLarge, kLarge};

Numbers numbersOf(const Tensor& tensor) { return elementsOf<double>(tensor.rowMajor()); }

/// From 0.5 to 1.5. Equal stand-ins would cancel in a difference or a normalisation.
double spread(size_t operand, size_t position) {
  constexpr double kGoldenRatio = 0.6180339887498949;
  return 0.5 + std::fmod(static_cast<double>(position) * kGoldenRatio + static_cast<double>(operand) * M_SQRT2, 1.0);
}

/// Finite numbers stay finite.
Tensor saturated(DType dtype, const Shape& shape, Numbers numbers) {
  const double lowest = lowestValue(dtype);
  const double highest = highestValue(dtype);
  for (double& number : numbers) {
    if (std::isfinite(number)) number = std::clamp(isFloat(dtype) ? number : std::trunc(number), lowest, highest);
  }
  return tensorOf(dtype, shape, numbers);
}

/// The call with `wide` in place of each float dtype that its attributes name, or of every dtype.
Expr widened(const ExprNode& call, DType wide, bool everyDType) {
  const std::shared_ptr<ExprNode> copy = copyNode(call, call.operands);
  for (auto& [name, attribute] : copy->attributes) {
    const AttributeSpec* spec = call.op->findSpec(name);
    if (spec == nullptr || spec->type != AttributeType::DType) continue;
    const std::optional<DType> dtype = parseDType(attribute.text);
    if (dtype && (everyDType || isFloat(*dtype))) attribute = Attribute::string(toString(wide));
  }
  return copy;
}

std::vector<Value> arrangedAs(std::span<const Value> arguments, const std::vector<Tensor>& tensors) {
  std::vector<Type> types;
  for (const Value& argument : arguments) types.push_back(argument.type());
  return unflattenValues(types, tensors);
}

/// Nothing if the operator refuses the operands.
template <class Evaluate>
Shadows attempt(Evaluate evaluate) {
  try {
    return evaluate();
  } catch (const Error& error) {
    if (error.code == ErrorCode::Memory) throw;
    return std::nullopt;
  }
}

class CallShadow {
 public:
  CallShadow(const ExprNode& call, std::span<const Value> arguments, std::span<const ShadowedOperand> operands,
             const Value& result, size_t doubted, const Backend* backend)
      : call_(call), arguments_(arguments), operands_(operands), results_(tensorsIn(result)), backend_(backend) {
    for (size_t i = 0; i < operands.size(); ++i) prepare(i, doubted);
  }

  Shadows compute() {
    const auto isFinite = [](const Tensor& tensor) { return countNonFinite(tensor).isFinite(); };
    const bool hasFiniteResults = std::ranges::all_of(results_, isFinite);
    if (hasFiniteResults && !differs_ && unknown_.empty() && meaningless_.empty()) {
      return std::vector<Tensor>(results_.size());
    }
    if (ranksBoxes() && !(unknown_.empty() && meaningless_.empty())) return std::nullopt;
    // Products are slow in float64, and have no need of it once their operands are ordinary numbers.
    const bool isHeavy = is(call_.op, SumOfProducts) || is(call_.op, Family::Recurrence);
    if (!isHeavy || !hasFiniteResults || !fitsFloat32_) {
      backend_ = nullptr;
      if (Shadows shadows = computeIn(DType::Float64)) return shadows;
    }
    if (Shadows shadows = computeIn(DType::Float32)) return shadows;
    return computeIn(std::nullopt);
  }

 private:
  /// By operand.
  using Places = std::map<size_t, std::vector<size_t>>;

  /// isnan, isinf, x != x, and a comparison with infinity.
  bool isTest() const {
    if (!is(call_.op, Compare)) return is(call_.op, Family::Logic);
    const auto isInfinity = [](const ShadowedOperand& operand) {
      return operand.source == InfinitySource::Intended && operand.nonFinite == operand.actual.size() &&
             countNonFinite(operand.actual).nans == 0;
    };
    return keyOf(operands_[0].actual) == keyOf(operands_[1].actual) || std::ranges::any_of(operands_, isInfinity);
  }

  /// Such a call has so many thresholds that a few stand-ins prove nothing.
  bool ranksBoxes() const { return is(call_.op, Family::Detection) && is(call_.op, AxisRule::Other); }

  /// Whether an infinity there says "leave this out" or "no limit", so that no number is missing.
  bool isMaskOrBound(const ShadowedOperand& operand, double value) const {
    const Operator* op = call_.op;
    const bool isData = operand.source == InfinitySource::Data;
    if (op->operands[operand.position] == OperandRole::Setting) return true;
    if (is(op, Compare)) return operand.source == InfinitySource::Intended;
    if (is(op, Clamp)) return operand.position > 0 || !isData;
    if (is(op, Maximum, Minimum)) {
      // Against a smaller operand, it is what is clamped.
      const auto isSmaller = [&](const ShadowedOperand& other) { return other.actual.size() < operand.actual.size(); };
      return !isData || !is(op, AxisRule::Elementwise) || std::ranges::none_of(operands_, isSmaller);
    }
    if (is(op, Order) || ranksBoxes()) return operand.source == InfinitySource::Intended || (!isData && value < 0);
    if (is(op, Sigmoid, LogSumExp) && is(op, AxisRule::Elementwise)) return !isData && value < 0;
    return is(op, Softmax, LogSoftmax, LogSumExp, Exp);
  }

  void prepare(size_t index, size_t& doubted) {
    const ShadowedOperand& operand = operands_[index];
    fitsFloat32_ = fitsFloat32_ && operand.nonFinite == 0 && operand.actual.dtype() != DType::Float64;
    if (!operand.shadow && operand.nonFinite == 0) return;
    const bool isTested = isTest();
    Numbers numbers = numbersOf(operand.actual);
    const Numbers shadow = operand.shadow ? numbersOf(operand.shadow) : numbers;
    for (size_t i = 0; i < numbers.size(); ++i) {
      const bool isFinite = std::isfinite(numbers[i]);
      if (!isFinite && doubted == 0) {
        keepsNonFinite_ = true;
        continue;
      }
      doubted -= isFinite ? 0 : 1;
      if (std::isnan(shadow[i]) && !std::isnan(numbers[i])) {
        unknown_[index].push_back(i);
      } else if (std::isfinite(shadow[i])) {
        differs_ = differs_ || numbers[i] != shadow[i];
        fitsFloat32_ = fitsFloat32_ && std::abs(shadow[i]) < kLarge;
        numbers[i] = shadow[i];
      } else {
        keepsNonFinite_ = true;
        if (!isTested && !(std::isinf(shadow[i]) && isMaskOrBound(operand, shadow[i])))
          meaningless_[index].push_back(i);
      }
    }
    mended_[index] = std::move(numbers);
  }

  /// With floats as `wide`, or in their own dtypes.
  Shadows computeIn(std::optional<DType> wide) {
    const Expr call = wide ? widened(call_, *wide, false) : copyNode(call_, call_.operands);
    Dispatcher dispatcher(*call, backend_, std::vector<bool>(arguments_.size()));
    return attempt([&]() -> Shadows {
      std::vector<Tensor> actual;
      for (const ShadowedOperand& operand : operands_) {
        actual.push_back(wide && isFloat(operand.actual.dtype()) ? castTensor(operand.actual, *wide) : operand.actual);
      }
      const auto run = [&](const std::map<size_t, Numbers>& changes) {
        std::vector<Tensor> tensors = actual;
        for (const auto& [i, numbers] : changes) tensors[i] = saturated(actual[i].dtype(), actual[i].shape(), numbers);
        const std::vector<Tensor> results = tensorsIn(dispatcher.run(arrangedAs(arguments_, tensors)));
        require(std::ranges::equal(results, results_, {}, &Tensor::shape, &Tensor::shape), "the shape has changed");
        std::vector<Numbers> numbers;
        for (const Tensor& result : results) numbers.push_back(numbersOf(result));
        return numbers;
      };
      const std::vector<Numbers> mended = run(mended_);
      std::vector<Numbers> shadows = combine(mended, differs_ ? run({}) : mended, wide == DType::Float64);
      for (const double standIn : kStandIns) {
        if (!unknown_.empty()) markMoved(shadows, mended, run(replacing(unknown_, standIn)), true);
        if (!meaningless_.empty()) markMoved(shadows, mended, run(replacing(meaningless_, standIn)), false);
      }
      if (is(call_.op, Compare)) markCompared(shadows[0]);
      return thoseThatDiffer(shadows);
    });
  }

  std::map<size_t, Numbers> replacing(const Places& places, double standIn) const {
    std::map<size_t, Numbers> changed = mended_;
    for (const auto& [operand, positions] : places) {
      Numbers& numbers = changed[operand];
      for (const size_t position : positions) numbers[position] = standIn * spread(operand, position);
    }
    return changed;
  }

  /// The run's results, moved by as much as mending the operands moves the wide ones. The run's own rounding is
  /// therefore no difference.
  std::vector<Numbers> combine(const std::vector<Numbers>& mended, const std::vector<Numbers>& unmended,
                               bool isWidest) const {
    // These have no poles, so an infinity from finite operands is a number that is beyond even float64.
    const bool onlyGrows = is(call_.op, Exp, Add, Subtract, Multiply, Sum, Product, Mean, Variance, SumOfProducts);
    const bool infinityIsOverflow = isWidest && onlyGrows && !keepsNonFinite_;
    std::vector<Numbers> shadows;
    for (size_t tensor = 0; tensor < results_.size(); ++tensor) {
      Numbers& numbers = shadows.emplace_back(numbersOf(results_[tensor]));
      const bool isRounded = isFloat(results_[tensor].dtype());
      for (size_t i = 0; i < numbers.size(); ++i) {
        const double before = unmended[tensor][i];
        double after = mended[tensor][i];
        if (std::isfinite(numbers[i]) && areEqual(after, before)) continue;
        if (std::isinf(after) && infinityIsOverflow) after = std::copysign(DBL_MAX, after);
        if (!std::isfinite(after)) {
          numbers[i] = areEqual(after, numbers[i]) ? after : NAN;
        } else {
          const bool isNear = isRounded && std::isfinite(numbers[i]) && std::abs(after - before) < std::abs(before) / 2;
          numbers[i] = isNear ? numbers[i] + (after - before) : after;
        }
      }
    }
    return shadows;
  }

  /// A NaN or an infinity that is merely passed on is not marked, since it may yet serve as a mask or be dropped.
  static void markMoved(std::vector<Numbers>& shadows, const std::vector<Numbers>& before,
                        const std::vector<Numbers>& after, bool evenNonFinite) {
    for (size_t tensor = 0; tensor < shadows.size(); ++tensor) {
      for (size_t i = 0; i < shadows[tensor].size(); ++i) {
        const bool counts = evenNonFinite || std::isfinite(before[tensor][i]);
        if (counts && !areEqual(before[tensor][i], after[tensor][i])) shadows[tensor][i] = NAN;
      }
    }
  }

  /// No stand-in would hit the one value at which an equality holds.
  void markCompared(Numbers& shadow) const {
    for (const Places* places : {&unknown_, &meaningless_}) {
      for (const auto& [operand, positions] : *places) {
        const Tensor marks = Tensor::zeros(DType::Bool, operands_[operand].actual.shape());
        for (const size_t position : positions) marks.data()[position] = 1;
        const Tensor spreadOut = broadcastView(marks, results_[0].shape()).rowMajor();
        for (size_t i = 0; i < shadow.size(); ++i) shadow[i] = spreadOut.data()[i] != 0 ? NAN : shadow[i];
      }
    }
  }

  std::vector<Tensor> thoseThatDiffer(const std::vector<Numbers>& shadows) const {
    std::vector<Tensor> tensors(shadows.size());
    for (size_t i = 0; i < shadows.size(); ++i) {
      if (std::ranges::equal(shadows[i], numbersOf(results_[i]), areEqual)) continue;
      tensors[i] = tensorOf(DType::Float64, results_[i].shape(), shadows[i]);
    }
    return tensors;
  }

  const ExprNode& call_;
  std::span<const Value> arguments_;
  std::span<const ShadowedOperand> operands_;
  std::vector<Tensor> results_;
  const Backend* backend_;
  /// The operands with the true values that are known.
  std::map<size_t, Numbers> mended_;
  Places unknown_;
  /// NaNs and infinities that stand for no number, and are no mask or bound here.
  Places meaningless_;
  bool differs_ = false;
  bool keepsNonFinite_ = false;
  bool fitsFloat32_ = true;
};

}  // namespace

bool onlyMoves(const ExprNode& call) { return is(call.op, Copy, Pick, Pad, Join, Select, Family::Sequence); }

bool carries(const ExprNode& call, size_t position) {
  if (!onlyMoves(call)) return false;
  return call.op->operands[position] == OperandRole::Data || call.op->operands[position] == OperandRole::Fill;
}

Shadows moveShadows(NodeId id, const ExprNode& call, std::span<const Value> arguments,
                    std::span<const ShadowedOperand> operands, Shortcuts& shortcuts) {
  std::vector<Tensor> tensors;
  for (const ShadowedOperand& operand : operands) {
    const bool isCarried = carries(call, operand.position);
    tensors.push_back(operand.shadow ? operand.shadow
                      : isCarried    ? castTensor(operand.actual, DType::Float64)
                                     : operand.actual);
  }
  return attempt([&] {
    const Expr wide = widened(call, DType::Float64, true);
    const std::vector<Value> values = arrangedAs(arguments, tensors);
    if (const Value result = shortcuts.evaluate(id, *wide, values)) return tensorsIn(result);
    return tensorsIn(Dispatcher(*wide, nullptr, std::vector<bool>(values.size())).run(values));
  });
}

Shadows computeShadows(const ExprNode& call, std::span<const Value> arguments,
                       std::span<const ShadowedOperand> operands, const Value& result, size_t doubted,
                       const Backend* backend) {
  return CallShadow(call, arguments, operands, result, doubted, backend).compute();
}

}  // namespace relayscope
