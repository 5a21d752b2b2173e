#include "core/analysis/diagnosis/dependence.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <unordered_map>

#include "core/analysis/diagnosis/causes.h"
#include "core/analysis/diagnosis/shadow.h"
#include "core/model/ports.h"

namespace relayscope {
namespace {

constexpr size_t kAll = SIZE_MAX;
/// A loop changes a few elements of a large tensor in each round, where a shadow may have to be computed whole. After
/// this many elements of such work, the shadow is given up.
constexpr double kMostExtraElements = 1 << 24;
constexpr size_t kSmallTensor = 1024;
/// Each step of a search is a replay. Their number is bounded, so that the cost stays in proportion to the run's.
constexpr int kMostSearchSteps = 12;

/// How far rounding may move a number: a few units in its last place, and down to zero from below the normal range.
struct Precision {
  double relative = 0;
  double smallest = 0;

  void include(const Precision& other) {
    relative = std::max(relative, other.relative);
    smallest = std::max(smallest, other.smallest);
  }
};

Precision precisionOf(DType dtype) {
  if (dtype == DType::Float16) return {0x1p-8, 0x1p-14};
  if (dtype == DType::BFloat16) return {0x1p-5, FLT_MIN};
  // Products of shadows are themselves rounded to float32.
  if (dtype == DType::Float32) return {0x1p-17, FLT_MIN};
  return dtype == DType::Float64 ? Precision{0x1p-46, DBL_MIN} : Precision{};
}

/// The median of those that are not zero, which neither a mask nor a ReLU sways.
double typicalMagnitude(std::vector<double> numbers) {
  std::erase_if(numbers, [](double number) { return number == 0 || !std::isfinite(number); });
  if (numbers.empty()) return 0;
  const auto middle = numbers.begin() + (std::ssize(numbers) - 1) / 2;
  std::nth_element(numbers.begin(), middle, numbers.end(),
                   [](double a, double b) { return std::abs(a) < std::abs(b); });
  return std::abs(*middle);
}

size_t totalOf(const NonFiniteCounts& counts) { return counts.nans + counts.infinities; }

double distance(double left, double right) {
  if (areEqual(left, right)) return 0;
  return std::isnan(left - right) ? INFINITY : std::abs(left - right);
}

WrongElement wrongElement(const Tensor& actual, size_t position, double expected) {
  const std::vector<int64_t> index = indexAt(actual.shape(), position);
  return {index, valueAt(actual, index), std::abs(expected) < DBL_MAX ? std::optional(expected) : std::nullopt};
}

/// Whether the shadow differs at an element that is finite, or with `anywhere` at all.
bool differs(const Tensor& actual, const Tensor& shadow, bool anywhere) {
  const auto isSame = [&](double own, double other) {
    return areEqual(own, other) || !(anywhere || std::isfinite(own));
  };
  return !std::ranges::equal(elementsOf<double>(actual.rowMajor()), elementsOf<double>(shadow.rowMajor()), isSame);
}

/// Which NaNs and infinities are replaced: all that calls read before that evaluation, and so many of those that it
/// reads.
struct Doubt {
  size_t ordinal = kAll;
  size_t elements = kAll;
};

class ShadowRun {
 public:
  /// A call that made a difference to finite values, and had so many NaNs and infinities among its operands.
  struct Suspect {
    size_t ordinal;
    size_t elements;
  };

  ShadowRun(const Trace& trace, const Subjects& subjects, Doubt doubt, std::optional<size_t> last = std::nullopt)
      : trace_(trace),
        subjects_(subjects),
        plan_(trace.plan()),
        program_(plan_.program()),
        propagation_(program_, subjects),
        doubt_(doubt),
        last_(last) {}

  Task<> run() {
    std::map<NodeId, Value> results;
    for (const NodeId output : plan_.selection.outputs) results[output];
    const auto visit = [&](const Evaluation& evaluation) {
      follow(evaluation);
      if (const auto result = results.find(evaluation.node); result != results.end()) result->second = evaluation.value;
      return evaluation.ordinal != last_;
    };
    co_await replay(trace_, visit, [&](NodeId variable, const Value& value) { noteCondition(variable, value); });
    if (last_) co_return;
    for (const NodeId output : plan_.selection.outputs) judge(subjects_, output, flattenValue(results[output]));
  }

  std::vector<DependentOutput> outputs;
  std::vector<Suspect> suspects;
  std::set<NodeId> felt;
  /// What the call at the doubt's end does with the last element that is in doubt.
  std::optional<Swallowing> swallowing;

 private:
  /// Of a tensor that is not finite or has a shadow.
  struct State {
    InfinitySource source = InfinitySource::Intended;
    Precision precision{};
    /// Whether nothing is known of what it should have been, not even its shape.
    bool isLost = false;
    Tensor shadow{};
    /// Another view of the tensor's memory, one for each buffer, which tells when the shadow may go.
    std::shared_ptr<Tensor> witness{};
  };

  const State& stateOf(const Tensor& tensor) const {
    static const State plain;
    const auto found = states_.find(keyOf(tensor));
    return found == states_.end() ? plain : found->second;
  }

  void follow(const Evaluation& evaluation) {
    const bool isFinite = propagation_.follow(evaluation);
    if (isFinite && states_.empty() && steered_.empty()) return;
    std::vector<Tensor> made = tensorsIn(evaluation.value);
    for (Tensor& tensor : made) {
      if (makes(program_, evaluation, tensor)) {
        states_.erase(keyOf(tensor));
      } else {
        tensor = {};
      }
    }
    if (evaluation.isGiven) {
      for (const Tensor& tensor : isFinite ? std::vector<Tensor>{} : made) {
        const bool intended = isIntended(*plan_.model, evaluation.node, tensor);
        states_[keyOf(tensor)].source = intended ? InfinitySource::Intended : InfinitySource::Data;
      }
    } else if (program_.expr(evaluation.node).kind == ExprKind::Call) {
      followCall(evaluation, made, isFinite);
    } else if (steered_.contains(evaluation.node)) {
      lose(evaluation.value);
      isAllLost_ = isAllLost_ || program_.writesReferences;
    }
    noteCondition(evaluation.node, evaluation.value);
  }

  void noteCondition(NodeId id, const Value& value) {
    if (!value.isTensor() || !(stateOf(value.tensor()).shadow || stateOf(value.tensor()).isLost)) return;
    for (const Use& use : program_.uses[id]) {
      if (program_.expr(use.user).kind == ExprKind::If) steered_.insert(use.user);
    }
  }

  void lose(const Value& value) {
    isAllLost_ = isAllLost_ || !value.type().isTensorial();
    for (const Tensor& tensor : tensorsIn(value)) states_[keyOf(tensor)] = {.isLost = true};
  }

  /// `made` has no tensor for one that is only passed on.
  void followCall(const Evaluation& evaluation, const std::vector<Tensor>& made, bool isFinite) {
    const ExprNode& call = program_.expr(evaluation.node);
    State state;
    const std::vector<ShadowedOperand> operands = operandsOf(evaluation, state);
    size_t nonFinite = 0;
    bool hasShadow = false;
    const bool overwrites = onlyOverwrites(evaluation);
    // Whether anything suspect is more than moved.
    bool computes = !isFinite && !onlyMoves(call) && !overwrites;
    for (const ShadowedOperand& operand : operands) {
      nonFinite += operand.nonFinite;
      hasShadow = hasShadow || operand.shadow;
      const bool isMoved = carries(call, operand.position) || (!operand.shadow && overwrites);
      computes = computes || ((operand.shadow || operand.nonFinite > 0) && !isMoved);
    }
    if (nonFinite == 0) state.source = InfinitySource::Computed;
    const bool makesAny = std::ranges::any_of(made, [](const Tensor& tensor) { return static_cast<bool>(tensor); });

    Shadows shadows = std::vector<Tensor>(made.size());
    if (state.isLost || (computes && !makesAny && onlyMoves(call))) {
      shadows.reset();
    } else if (makesAny && (computes || hasShadow)) {
      shadows = computes ? compute(evaluation, operands)
                         : moveShadows(evaluation.node, call, evaluation.arguments, operands, shortcuts_);
    }
    bool changesFinite = !shadows && !state.isLost;
    if (!shadows) lose(evaluation.value);
    for (size_t i = 0; shadows && i < made.size(); ++i) {
      if (!made[i]) continue;
      Tensor shadow = (*shadows)[i];
      // A loop must not have all of a large tensor compared in each round.
      const bool isCheap =
          made[i].size() <= kSmallTensor || (evaluation.edit == nullptr && viewedBy(evaluation, made[i]) == nullptr);
      if (shadow && !computes && isCheap && !differs(made[i], shadow, true)) shadow = {};
      changesFinite = changesFinite || (shadow && computes && nonFinite > 0 && differs(made[i], shadow, false));
      store(made[i], state, shadow);
    }
    if (changesFinite && nonFinite > 0) noteSuspect(evaluation, operands, nonFinite);
    if (evaluation.ordinal == doubt_.ordinal && evaluation.ordinal == last_) describe(evaluation, operands);
  }

  /// Whether it is a round's small change to a large tensor, in which no NaN or infinity arises or is lost in a sum.
  static bool onlyOverwrites(const Evaluation& evaluation) {
    if (evaluation.edit == nullptr) return false;
    const auto count = [](const std::vector<Tensor>& tensors) {
      size_t total = 0;
      for (const Tensor& tensor : tensors) total += totalOf(countNonFinite(tensor));
      return total;
    };
    return count(evaluation.edit->added) == count(tensorsIn(evaluation.arguments.subspan(1)));
  }

  /// What the call's results inherit goes into `state`.
  std::vector<ShadowedOperand> operandsOf(const Evaluation& evaluation, State& state) {
    const Operator& op = *program_.expr(evaluation.node).op;
    std::vector<ShadowedOperand> operands;
    for (size_t position = 0; position < evaluation.arguments.size(); ++position) {
      const bool isRead = op.reads != Reads::Types && op.operands[position] != OperandRole::Like;
      for (const Tensor& tensor : tensorsIn(evaluation.arguments[position])) {
        const State& own = stateOf(tensor);
        const NonFiniteCounts counts = isRead ? propagation_.of(tensor).counts : NonFiniteCounts{};
        operands.push_back({tensor, isRead ? own.shadow : Tensor(), position, totalOf(counts), own.source});
        state.isLost = state.isLost || own.isLost || (own.shadow && op.operands[position] == OperandRole::Shape);
        if (!counts.isFinite()) state.source = std::max(state.source, own.source);
        if (operands.back().shadow) state.precision.include(own.precision);
      }
    }
    return operands;
  }

  Shadows compute(const Evaluation& evaluation, std::span<const ShadowedOperand> operands) {
    const ExprNode& call = program_.expr(evaluation.node);
    if (evaluation.edit != nullptr || (evaluation.round > 0 && is(call.op, Computation::Pick))) {
      extraElements_ += static_cast<double>(operands[0].actual.size());
      if (extraElements_ > kMostExtraElements) return std::nullopt;
    }
    const size_t doubted = evaluation.ordinal < doubt_.ordinal    ? kAll
                           : evaluation.ordinal == doubt_.ordinal ? doubt_.elements
                                                                  : 0;
    return shadowsWith(evaluation, operands, doubted);
  }

  Shadows shadowsWith(const Evaluation& evaluation, std::span<const ShadowedOperand> operands, size_t doubted) const {
    return computeShadows(program_.expr(evaluation.node), evaluation.arguments, operands, evaluation.value, doubted,
                          plan_.key.backend);
  }

  void store(const Tensor& tensor, State state, const Tensor& shadow) {
    if (!shadow && propagation_.of(tensor).counts.isFinite()) return;
    if (shadow) {
      state.precision.include(precisionOf(tensor.dtype()));
      state.shadow = shadow;
      std::weak_ptr<Tensor>& known = witnesses_[&tensor.buffer()];
      state.witness = known.lock();
      if (!state.witness)
        known = state.witness = std::make_shared<Tensor>(tensor.view(tensor.shape(), tensor.strides()));
      releaseShadows(shadow.size());
    }
    states_[keyOf(tensor)] = std::move(state);
  }

  /// Drops the shadows of tensors that are gone, whenever enough has been added to pay for the search.
  void releaseShadows(size_t added) {
    addedElements_ += added + 1;
    if (addedElements_ < states_.size()) return;
    addedElements_ = 0;
    std::erase_if(states_,
                  [](const auto& entry) { return entry.second.witness && entry.second.witness->isSoleView(); });
    std::erase_if(witnesses_, [](const auto& entry) { return entry.second.expired(); });
  }

  void noteSuspect(const Evaluation& evaluation, std::span<const ShadowedOperand> operands, size_t nonFinite) {
    suspects.push_back({evaluation.ordinal, nonFinite});
    for (const ShadowedOperand& operand : operands) {
      const std::vector<NodeId>& origins = propagation_.of(operand.actual).infinityOrigins;
      felt.insert(origins.begin(), origins.end());
    }
  }

  void describe(const Evaluation& evaluation, std::span<const ShadowedOperand> operands) {
    swallowing = {.node = evaluation.node, .round = evaluation.round};
    size_t seen = 0;
    for (const ShadowedOperand& operand : operands) {
      size_t position = 0;
      forEachValue(operand.actual, [&](double value) {
        if (!std::isfinite(value) && ++seen == doubt_.elements) {
          swallowing->operand = propagation_.of(operand.actual).id;
          swallowing->element = {swallowing->operand.tensor, indexAt(operand.actual.shape(), position), value};
        }
        ++position;
      });
    }
    const Tensor& result = evaluation.value.tensor();
    if (!result) return;
    const std::vector<double> actual = elementsOf<double>(result.rowMajor());
    const auto numbersWith = [&](size_t doubted) {
      const Shadows shadows = shadowsWith(evaluation, operands, doubted);
      return shadows && shadows->front() ? elementsOf<double>(shadows->front()) : actual;
    };
    const std::vector<double> before = numbersWith(doubt_.elements - 1);
    const std::vector<double> after = numbersWith(doubt_.elements);
    const std::vector<double> expected = numbersWith(kAll);
    double most = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
      if (!std::isfinite(actual[i]) || distance(before[i], after[i]) <= most) continue;
      most = distance(before[i], after[i]);
      swallowing->result = wrongElement(result, i, expected[i]);
    }
  }

  void judge(const Subjects& subjects, NodeId output, const std::vector<Tensor>& tensors) {
    const std::vector<Port> ports = plan_.key.wanted.until.empty() ? outputsOf(*plan_.model) : std::vector<Port>{};
    for (size_t i = 0; i < tensors.size(); ++i) {
      const State& state = stateOf(tensors[i]);
      const std::string whole = subjects.nameOf(output).value_or("output");
      DependentOutput found{.name = ports.size() == tensors.size() ? ports[i].name
                                    : tensors.size() == 1          ? whole
                                                                   : concat(whole, ".", i),
                            .size = tensors[i].size()};
      if (state.shadow && !isAllLost_) compare(tensors[i], state, found);
      if (state.isLost || isAllLost_ || found.worst) outputs.push_back(std::move(found));
    }
  }

  static void compare(const Tensor& tensor, const State& state, DependentOutput& found) {
    const std::vector<double> actual = elementsOf<double>(tensor.rowMajor());
    const std::vector<double> expected = elementsOf<double>(state.shadow.rowMajor());
    const Precision precision = isFloat(tensor.dtype()) ? state.precision : Precision{};
    const double typical = typicalMagnitude(actual);
    double most = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
      const double error = distance(actual[i], expected[i]);
      if (error <= precision.relative * std::max(std::abs(actual[i]), typical) + precision.smallest) continue;
      found.count = found.count.value_or(0) + 1;
      if (error > most) found.worst = wrongElement(tensor, i, expected[i]);
      most = std::max(most, error);
    }
  }

  const Trace& trace_;
  const Subjects& subjects_;
  const Plan& plan_;
  const Program& program_;
  Propagation propagation_;
  Doubt doubt_;
  std::optional<size_t> last_;
  std::unordered_map<TensorKey, State> states_;
  std::unordered_map<const Buffer*, std::weak_ptr<Tensor>> witnesses_;
  Shortcuts shortcuts_;
  /// The branches whose conditions have shadows.
  std::set<NodeId> steered_;
  bool isAllLost_ = false;
  size_t addedElements_ = 0;
  double extraElements_ = 0;
};

/// The least count from 1 to `most` whose doubt moves the outputs, given that the doubt of `most` does. It is
/// usually 1. If it is less than `most`, `moved` becomes the outputs that it moves.
Task<size_t> leastThatMoves(const Trace& trace, const Subjects& subjects, size_t most,
                            const std::function<Doubt(size_t)>& doubtOf, std::vector<DependentOutput>* moved) {
  size_t fails = 0;
  for (int step = 0; step < kMostSearchSteps && most - fails > 1; ++step) {
    const size_t middle = step == 0 ? 1 : fails + (most - fails) / 2;
    ShadowRun shadow(trace, subjects, doubtOf(middle));
    co_await shadow.run();
    (shadow.outputs.empty() ? fails : most) = middle;
    if (moved != nullptr && !shadow.outputs.empty()) *moved = std::move(shadow.outputs);
  }
  co_return most;
}

}  // namespace

Task<Dependence> findDependence(const Trace& trace, const Subjects& subjects, std::optional<size_t> last) {
  std::vector<ShadowRun::Suspect> suspects;
  std::vector<DependentOutput> outputs;
  Dependence dependence;
  {
    ShadowRun whole(trace, subjects, {}, last);
    co_await whole.run();
    suspects = std::move(whole.suspects);
    outputs = std::move(whole.outputs);
    dependence.felt = std::move(whole.felt);
  }
  if (outputs.empty() || suspects.empty()) co_return dependence;

  const auto doubtOfCalls = [&](size_t count) { return Doubt{suspects[count - 1].ordinal}; };
  const size_t calls = co_await leastThatMoves(trace, subjects, suspects.size(), doubtOfCalls, &outputs);
  const ShadowRun::Suspect culprit = suspects[calls - 1];
  const auto doubtOfElements = [&](size_t count) { return Doubt{culprit.ordinal, count}; };
  const size_t elements = co_await leastThatMoves(trace, subjects, culprit.elements, doubtOfElements, nullptr);
  ShadowRun upToCulprit(trace, subjects, doubtOfElements(elements), culprit.ordinal);
  co_await upToCulprit.run();
  dependence.swallowing = std::move(upToCulprit.swallowing);
  dependence.swallowing->outputs = std::move(outputs);
  co_return dependence;
}

}  // namespace relayscope
