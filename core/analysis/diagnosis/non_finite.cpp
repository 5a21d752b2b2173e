#include "core/analysis/diagnosis/non_finite.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/analysis/diagnosis/spread.h"

namespace relayscope {
namespace {

/// What the way back may hold at once. Beyond it, the run is replayed again for what lies earlier.
constexpr double kWindowBytes = 256.0 * 1024 * 1024;
constexpr double kBytesPerTensor = 512;

/// The memory that the operands of evaluations hold. A buffer that each round of a loop reads counts once.
class Holdings {
 public:
  void add(std::span<const Value> operands) {
    bytes_ += kBytesPerTensor;
    for (const Tensor& tensor : tensorsIn(operands)) {
      const bool isFirst = holders_[&tensor.buffer()]++ == 0;
      bytes_ += kBytesPerTensor + (isFirst ? static_cast<double>(tensor.buffer().size()) : 0);
    }
  }

  void remove(std::span<const Value> operands) {
    bytes_ -= kBytesPerTensor;
    for (const Tensor& tensor : tensorsIn(operands)) {
      const bool isLast = --holders_[&tensor.buffer()] == 0;
      if (isLast) holders_.erase(&tensor.buffer());
      bytes_ -= kBytesPerTensor + (isLast ? static_cast<double>(tensor.buffer().size()) : 0);
    }
  }

  double bytes() const { return bytes_; }

 private:
  std::map<const Buffer*, size_t> holders_;
  double bytes_ = 0;
};

/// The first pass, which holds no values.
class Survey {
 public:
  explicit Survey(Trace& trace) : program_(trace.plan().program()), spread_(program_) {
    const std::vector<NodeId>& outputs = trace.plan().selection.outputs;
    std::map<NodeId, Value> results;
    for (const NodeId output : outputs) results[output];
    replay(trace, [&](const Evaluation& evaluation) {
      note(evaluation);
      if (evaluation.round == 1) repeated[evaluation.node] = true;
      if (const auto result = results.find(evaluation.node); result != results.end()) result->second = evaluation.value;
      return true;
    });
    for (const NodeId output : outputs) {
      for (const Tensor& tensor : flattenValue(results[output])) noteOutput(spread_.of(tensor));
    }
  }

  std::vector<AbsorbedInfinity> absorbed() const {
    std::vector<AbsorbedInfinity> found;
    for (const auto& [origin, fate] : fates_) {
      if (!fate.harms && fate.absorber != kNoId) found.push_back({origin, fate.holder, fate.absorber});
    }
    return found;
  }

  std::optional<Birth> outputNan;
  std::optional<Birth> outputInfinity;
  std::optional<Birth> firstNan;
  std::optional<Birth> firstComputedInfinity;
  std::optional<Birth> firstGivenInfinity;
  /// For each node that is not finite, the first call that takes that on.
  std::map<NodeId, NodeId> users;
  std::map<NodeId, bool> repeated;
  /// By ordinal, the edits whose results hold an infinity, each with the birth of its base.
  std::map<size_t, std::pair<Placement, Birth>> edits;

 private:
  struct Fate {
    NodeId holder = kNoId;
    NodeId absorber = kNoId;
    bool harms = false;
  };

  void note(const Evaluation& evaluation) {
    const bool isFinite = spread_.follow(evaluation);
    if (evaluation.edit != nullptr && spread_.of(evaluation.value.tensor()).census.infinities > 0) {
      edits[evaluation.ordinal] = {evaluation.edit->placement, spread_.of(evaluation.edit->base).birth};
    }
    bool makesNan = false;
    for (const Tensor& tensor : isFinite ? std::vector<Tensor>{} : tensorsIn(evaluation.value)) {
      const Strain& strain = spread_.of(tensor);
      if (strain.birth.ordinal != evaluation.ordinal) continue;
      makesNan = makesNan || (strain.census.nans > 0 && strain.nanOrigin.ordinal == evaluation.ordinal);
      if (strain.census.nans > 0 && !firstNan) firstNan = strain.birth;
      std::optional<Birth>& first = evaluation.isGiven ? firstGivenInfinity : firstComputedInfinity;
      if (strain.census.infinities > 0 && strain.infinityOrigins[0] == evaluation.node && !first) first = strain.birth;
    }
    if (program_.expr(evaluation.node).kind != ExprKind::Call) return;
    for (const Tensor& operand : tensorsIn(evaluation.arguments)) {
      const Strain& strain = spread_.of(operand);
      if (!isFinite && !strain.census.isFinite()) users.emplace(strain.node, evaluation.node);
      for (const NodeId origin : strain.infinityOrigins) {
        Fate& fate = fates_[origin];
        if (fate.holder == kNoId) fate.holder = evaluation.node;
        if (isFinite && fate.absorber == kNoId && program_.expr(evaluation.node).op->reads != Reads::Types) {
          fate.absorber = evaluation.node;
        }
        fate.harms = fate.harms || makesNan;
      }
    }
  }

  void noteOutput(const Strain& strain) {
    if (strain.census.nans > 0 && (!outputNan || strain.nanOrigin.ordinal < outputNan->ordinal)) {
      outputNan = strain.nanOrigin;
    }
    if (strain.census.infinities > 0 && !outputInfinity) outputInfinity = strain.birth;
    for (const NodeId origin : strain.infinityOrigins) fates_[origin].harms = true;
  }

  const Program& program_;
  Spread spread_;
  std::map<NodeId, Fate> fates_;
};

/// The way back, an element at a time.
class Tracer {
 public:
  Tracer(const Trace& trace, const Survey& survey) : trace_(trace), model_(*trace.plan().model), survey_(survey) {}

  /// Of the tensor's first NaN, or its first infinity.
  Finding findingIn(const Birth& birth, bool nan, std::vector<Finding>& origins) {
    const Tensor tensor = tensorsIn(eventAt(birth.ordinal).value)[birth.tensor];
    const Census census = censusOf(tensor);
    const std::vector<int64_t> index = indexOf(tensor.shape(), nan ? census.firstNan : census.firstInfinity);
    const Element element{birth.tensor, index, valueAt(tensor, index)};
    if (!nan) return originOf(birth.ordinal, element);

    const Event event = eventAt(birth.ordinal);
    const std::vector<Element> blamed = blameIn(event, element);
    for (const Element& operand : blamed) {
      if (!std::isinf(operand.value)) continue;
      const Birth& source = event.sources[operand.tensor].birth;
      Finding origin = originOf(source.ordinal, {source.tensor, operand.index, operand.value});
      if (origins.empty() || origins.back().node != origin.node) origins.push_back(std::move(origin));
    }
    return describe(event, element, blamed);
  }

 private:
  struct Source {
    NodeId node;
    Birth birth;
  };

  struct Event {
    size_t ordinal;
    NodeId node;
    size_t round;
    bool isGiven;
    std::vector<Value> arguments;
    Value value;
    /// One for each tensor in the arguments.
    std::vector<Source> sources{};
  };

  Finding originOf(size_t ordinal, Element element) {
    for (;;) {
      skipEdits(ordinal, element);
      const Event& event = eventAt(ordinal);
      const std::vector<Element> blamed = blameIn(event, element);
      auto next =
          std::find_if(blamed.begin(), blamed.end(), [&](const Element& e) { return e.value == element.value; });
      if (next == blamed.end()) {
        next = std::find_if(blamed.begin(), blamed.end(), [](const Element& e) { return std::isinf(e.value); });
      }
      if (next == blamed.end()) return describe(event, element, blamed);
      const Birth& birth = event.sources[next->tensor].birth;
      element = {birth.tensor, next->index, next->value};
      ordinal = birth.ordinal;
    }
  }

  /// Goes back through the rounds of a loop that left the element as it was.
  void skipEdits(size_t& ordinal, Element& element) const {
    while (survey_.edits.contains(ordinal)) {
      const auto& [placement, base] = survey_.edits.at(ordinal);
      const std::optional<Shape> index = placement.indexInBase(element.index);
      if (!index) return;
      element = {base.tensor, *index, element.value};
      ordinal = base.ordinal;
    }
  }

  std::vector<Element> blameIn(const Event& event, const Element& element) const {
    if (event.isGiven) return {};
    return blame(model_.program().expr(event.node), event.arguments, event.value, element,
                 trace_.plan().key.accelerator);
  }

  Finding describe(const Event& event, const Element& element, const std::vector<Element>& blamed) const {
    const Tensor tensor = tensorsIn(event.value)[element.tensor];
    const Census census = censusOf(tensor);
    const auto user = survey_.users.find(event.node);
    Finding finding{.node = event.node,
                    .round = event.round,
                    .repeats = survey_.repeated.contains(event.node),
                    .isTuple = event.value.isTuple(),
                    .element = element,
                    .count = std::isnan(element.value) ? census.nans : census.infinities,
                    .size = tensor.size(),
                    .cause = event.isGiven ? causeOfGiven(model_, event.node, tensor, element.value)
                                           : causeOf(model_, event.node, event.arguments, element, blamed),
                    .user = event.isGiven && user != survey_.users.end() ? user->second : kNoId};
    for (const Element& operand : blamed) {
      const auto& [node, birth] = event.sources[operand.tensor];
      finding.operands.push_back({node, birth.isInTuple ? std::optional(birth.tensor) : std::nullopt, operand});
    }
    return finding;
  }

  const Event& eventAt(size_t ordinal) {
    const auto held = std::ranges::lower_bound(window_, ordinal, {}, &Event::ordinal);
    if (held != window_.end() && held->ordinal == ordinal) return *held;
    gatherUpTo(ordinal);
    return window_.back();
  }

  /// Fills the window with the last evaluations that are not finite, up to that one.
  void gatherUpTo(size_t ordinal) {
    window_.clear();
    Spread spread(model_.program());
    Holdings holdings;
    replay(trace_, [&](const Evaluation& evaluation) {
      // Most edits are skipped on the way back, and holding their tensors would have each round copy them.
      const bool isWanted = !spread.follow(evaluation) && evaluation.edit == nullptr &&
                            (evaluation.isGiven || model_.program().expr(evaluation.node).kind == ExprKind::Call);
      if (!isWanted && evaluation.ordinal < ordinal) return true;
      Event event{evaluation.ordinal,
                  evaluation.node,
                  evaluation.round,
                  evaluation.isGiven,
                  {evaluation.arguments.begin(), evaluation.arguments.end()},
                  evaluation.value};
      for (const Tensor& operand : tensorsIn(event.arguments)) {
        event.sources.push_back({spread.of(operand).node, spread.of(operand).birth});
      }
      holdings.add(event.arguments);
      window_.push_back(std::move(event));
      for (; holdings.bytes() > kWindowBytes && window_.size() > 1; window_.pop_front()) {
        holdings.remove(window_.front().arguments);
      }
      return evaluation.ordinal < ordinal;
    });
  }

  const Trace& trace_;
  const Model& model_;
  const Survey& survey_;
  std::deque<Event> window_;
};

}  // namespace

NodeId firstNonFinite(const Trace& trace) {
  const Plan& plan = trace.plan();
  const NameTable& names = plan.model->names();
  const auto isBound = [&](NodeId id) { return plan.model->bindings().contains(id) && !plan.key.given.contains(id); };
  Spread spread(plan.program());
  NodeId found = kNoId;
  NodeId idleNan = kNoId;
  replay(trace, [&](const Evaluation& evaluation) {
    if (spread.follow(evaluation) || names.nameOf(evaluation.node).empty()) return true;
    const std::vector<NodeId>& outputs = plan.selection.outputs;
    if (isBound(evaluation.node) && std::find(outputs.begin(), outputs.end(), evaluation.node) == outputs.end()) {
      if (idleNan == kNoId && spread.of(tensorsIn(evaluation.value)[0]).census.nans > 0) idleNan = evaluation.node;
      return true;
    }
    found = evaluation.node;
    for (const Tensor& operand : tensorsIn(evaluation.arguments)) {
      const Strain& strain = spread.of(operand);
      if (found == evaluation.node && !strain.census.isFinite() && isBound(strain.node)) found = strain.node;
    }
    return false;
  });
  return found == kNoId ? idleNan : found;
}

std::optional<NonFiniteReport> explainNonFinite(Trace& trace) {
  const Survey survey(trace);
  const bool reachesOutput = survey.outputNan || survey.outputInfinity;
  const std::optional<Birth>& nan = reachesOutput ? survey.outputNan : survey.firstNan;
  const std::optional<Birth>& infinity = reachesOutput                  ? survey.outputInfinity
                                         : survey.firstComputedInfinity ? survey.firstComputedInfinity
                                                                        : survey.firstGivenInfinity;
  const std::optional<Birth>& subject = nan ? nan : infinity;
  if (!subject) return std::nullopt;
  std::vector<Finding> origins;
  Finding finding = Tracer(trace, survey).findingIn(*subject, nan.has_value(), origins);
  return NonFiniteReport{std::move(finding), reachesOutput, std::move(origins), survey.absorbed()};
}

}  // namespace relayscope
