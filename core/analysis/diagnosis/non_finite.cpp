#include "core/analysis/diagnosis/non_finite.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/analysis/diagnosis/propagation.h"

namespace relayscope {
namespace {

/// What the way back may hold at once. Beyond it, the run is replayed again for what lies earlier.
constexpr double kWindowBytes = 256.0 * 1024 * 1024;
constexpr double kBytesPerTensor = 512;

/// The memory that the operands of evaluations hold. A buffer that each round of a loop reads counts once.
class OperandBytes {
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
class ForwardPass {
 public:
  explicit ForwardPass(Trace& trace) : program_(trace.plan().program()), propagation_(program_) {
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
      for (const Tensor& tensor : flattenValue(results[output])) noteOutput(propagation_.of(tensor));
    }
  }

  std::vector<AbsorbedInfinity> absorbed() const {
    std::vector<AbsorbedInfinity> found;
    for (const auto& [origin, use] : infinityUses_) {
      if (!use.harms && use.absorber != kNoId) found.push_back({origin, use.holder, use.absorber});
    }
    return found;
  }

  std::optional<TensorId> outputNan;
  std::optional<TensorId> outputInfinity;
  std::optional<TensorId> firstNan;
  std::optional<TensorId> firstComputedInfinity;
  std::optional<TensorId> firstGivenInfinity;
  /// For each node that is not finite, the first call that takes that on.
  std::map<NodeId, NodeId> users;
  std::map<NodeId, bool> repeated;
  /// By ordinal, the edits whose results hold an infinity, each with the tensor that it edited.
  std::map<size_t, std::pair<Placement, TensorId>> edits;

 private:
  struct InfinityUse {
    NodeId holder = kNoId;
    NodeId absorber = kNoId;
    bool harms = false;
  };

  void note(const Evaluation& evaluation) {
    const bool isFinite = propagation_.follow(evaluation);
    if (evaluation.edit != nullptr && propagation_.of(evaluation.value.tensor()).counts.infinities > 0) {
      edits[evaluation.ordinal] = {evaluation.edit->placement, propagation_.of(evaluation.edit->base).id};
    }
    bool makesNan = false;
    for (const Tensor& tensor : isFinite ? std::vector<Tensor>{} : tensorsIn(evaluation.value)) {
      const Provenance& provenance = propagation_.of(tensor);
      if (provenance.id.ordinal != evaluation.ordinal) continue;
      makesNan = makesNan || (provenance.counts.nans > 0 && provenance.nanOrigin.ordinal == evaluation.ordinal);
      if (provenance.counts.nans > 0 && !firstNan) firstNan = provenance.id;
      std::optional<TensorId>& first = evaluation.isGiven ? firstGivenInfinity : firstComputedInfinity;
      if (provenance.counts.infinities > 0 && provenance.infinityOrigins[0] == evaluation.node && !first)
        first = provenance.id;
    }
    if (program_.expr(evaluation.node).kind != ExprKind::Call) return;
    for (const Tensor& operand : tensorsIn(evaluation.arguments)) {
      const Provenance& provenance = propagation_.of(operand);
      if (!isFinite && !provenance.counts.isFinite()) users.emplace(provenance.node, evaluation.node);
      for (const NodeId origin : provenance.infinityOrigins) {
        InfinityUse& use = infinityUses_[origin];
        if (use.holder == kNoId) use.holder = evaluation.node;
        if (isFinite && use.absorber == kNoId && program_.expr(evaluation.node).op->reads != Reads::Types) {
          use.absorber = evaluation.node;
        }
        use.harms = use.harms || makesNan;
      }
    }
  }

  void noteOutput(const Provenance& provenance) {
    if (provenance.counts.nans > 0 && (!outputNan || provenance.nanOrigin.ordinal < outputNan->ordinal)) {
      outputNan = provenance.nanOrigin;
    }
    if (provenance.counts.infinities > 0 && !outputInfinity) outputInfinity = provenance.id;
    for (const NodeId origin : provenance.infinityOrigins) infinityUses_[origin].harms = true;
  }

  const Program& program_;
  Propagation propagation_;
  std::map<NodeId, InfinityUse> infinityUses_;
};

/// The way back, an element at a time.
class BackwardPass {
 public:
  BackwardPass(const Trace& trace, const ForwardPass& forward)
      : trace_(trace), model_(*trace.plan().model), forward_(forward) {}

  /// Of the tensor's first NaN, or its first infinity.
  NonFiniteElement originIn(const TensorId& id, bool nan, std::vector<NonFiniteElement>& origins) {
    const Tensor tensor = tensorsIn(eventAt(id.ordinal).value)[id.tensor];
    const NonFiniteCounts counts = countNonFinite(tensor);
    const std::vector<int64_t> index = indexOf(tensor.shape(), nan ? counts.firstNan : counts.firstInfinity);
    const Element element{id.tensor, index, valueAt(tensor, index)};
    if (!nan) return originOf(id.ordinal, element);

    const Event event = eventAt(id.ordinal);
    const std::vector<Element> contributors = contributorsIn(event, element);
    for (const Element& operand : contributors) {
      if (!std::isinf(operand.value)) continue;
      const TensorId& source = event.sources[operand.tensor].id;
      NonFiniteElement origin = originOf(source.ordinal, {source.tensor, operand.index, operand.value});
      if (origins.empty() || origins.back().node != origin.node) origins.push_back(std::move(origin));
    }
    return describe(event, element, contributors);
  }

 private:
  struct Source {
    NodeId node;
    TensorId id;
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

  NonFiniteElement originOf(size_t ordinal, Element element) {
    for (;;) {
      skipEdits(ordinal, element);
      const Event& event = eventAt(ordinal);
      const std::vector<Element> contributors = contributorsIn(event, element);
      auto next = std::find_if(contributors.begin(), contributors.end(),
                               [&](const Element& e) { return e.value == element.value; });
      if (next == contributors.end()) {
        next = std::find_if(contributors.begin(), contributors.end(),
                            [](const Element& e) { return std::isinf(e.value); });
      }
      if (next == contributors.end()) return describe(event, element, contributors);
      const TensorId& id = event.sources[next->tensor].id;
      element = {id.tensor, next->index, next->value};
      ordinal = id.ordinal;
    }
  }

  /// Goes back through the rounds of a loop that left the element as it was.
  void skipEdits(size_t& ordinal, Element& element) const {
    while (forward_.edits.contains(ordinal)) {
      const auto& [placement, base] = forward_.edits.at(ordinal);
      const std::optional<Shape> index = placement.indexInBase(element.index);
      if (!index) return;
      element = {base.tensor, *index, element.value};
      ordinal = base.ordinal;
    }
  }

  std::vector<Element> contributorsIn(const Event& event, const Element& element) const {
    if (event.isGiven) return {};
    return findContributors(model_.program().expr(event.node), event.arguments, event.value, element,
                            trace_.plan().key.backend);
  }

  NonFiniteElement describe(const Event& event, const Element& element,
                            const std::vector<Element>& contributors) const {
    const Tensor tensor = tensorsIn(event.value)[element.tensor];
    const NonFiniteCounts counts = countNonFinite(tensor);
    const auto user = forward_.users.find(event.node);
    NonFiniteElement finding{.node = event.node,
                             .round = event.round,
                             .repeats = forward_.repeated.contains(event.node),
                             .isTuple = event.value.isTuple(),
                             .element = element,
                             .count = std::isnan(element.value) ? counts.nans : counts.infinities,
                             .size = tensor.size(),
                             .cause = event.isGiven
                                          ? causeOfGiven(model_, event.node, tensor, element.value)
                                          : causeOf(model_, event.node, event.arguments, element, contributors),
                             .user = event.isGiven && user != forward_.users.end() ? user->second : kNoId};
    for (const Element& operand : contributors) {
      const auto& [node, id] = event.sources[operand.tensor];
      finding.operands.push_back({node, id.isInTuple ? std::optional(id.tensor) : std::nullopt, operand});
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
    Propagation propagation(model_.program());
    OperandBytes held;
    replay(trace_, [&](const Evaluation& evaluation) {
      // Most edits are skipped on the way back, and holding their tensors would have each round copy them.
      const bool isWanted = !propagation.follow(evaluation) && evaluation.edit == nullptr &&
                            (evaluation.isGiven || model_.program().expr(evaluation.node).kind == ExprKind::Call);
      if (!isWanted && evaluation.ordinal < ordinal) return true;
      Event event{evaluation.ordinal,
                  evaluation.node,
                  evaluation.round,
                  evaluation.isGiven,
                  {evaluation.arguments.begin(), evaluation.arguments.end()},
                  evaluation.value};
      for (const Tensor& operand : tensorsIn(event.arguments)) {
        event.sources.push_back({propagation.of(operand).node, propagation.of(operand).id});
      }
      held.add(event.arguments);
      window_.push_back(std::move(event));
      for (; held.bytes() > kWindowBytes && window_.size() > 1; window_.pop_front()) {
        held.remove(window_.front().arguments);
      }
      return evaluation.ordinal < ordinal;
    });
  }

  const Trace& trace_;
  const Model& model_;
  const ForwardPass& forward_;
  std::deque<Event> window_;
};

}  // namespace

NodeId firstNonFinite(const Trace& trace) {
  const Plan& plan = trace.plan();
  const NameTable& names = plan.model->names();
  const auto isBound = [&](NodeId id) { return plan.model->bindings().contains(id) && !plan.key.given.contains(id); };
  Propagation propagation(plan.program());
  NodeId found = kNoId;
  NodeId idleNan = kNoId;
  replay(trace, [&](const Evaluation& evaluation) {
    if (propagation.follow(evaluation) || names.nameOf(evaluation.node).empty()) return true;
    const std::vector<NodeId>& outputs = plan.selection.outputs;
    if (isBound(evaluation.node) && std::find(outputs.begin(), outputs.end(), evaluation.node) == outputs.end()) {
      if (idleNan == kNoId && propagation.of(tensorsIn(evaluation.value)[0]).counts.nans > 0) idleNan = evaluation.node;
      return true;
    }
    found = evaluation.node;
    for (const Tensor& operand : tensorsIn(evaluation.arguments)) {
      const Provenance& provenance = propagation.of(operand);
      if (found == evaluation.node && !provenance.counts.isFinite() && isBound(provenance.node))
        found = provenance.node;
    }
    return false;
  });
  return found == kNoId ? idleNan : found;
}

std::optional<NonFiniteReport> explainNonFinite(Trace& trace) {
  const ForwardPass forward(trace);
  const bool reachesOutput = forward.outputNan || forward.outputInfinity;
  const std::optional<TensorId>& nan = reachesOutput ? forward.outputNan : forward.firstNan;
  const std::optional<TensorId>& infinity = reachesOutput                   ? forward.outputInfinity
                                            : forward.firstComputedInfinity ? forward.firstComputedInfinity
                                                                            : forward.firstGivenInfinity;
  const std::optional<TensorId>& subject = nan ? nan : infinity;
  if (!subject) return std::nullopt;
  std::vector<NonFiniteElement> origins;
  NonFiniteElement finding = BackwardPass(trace, forward).originIn(*subject, nan.has_value(), origins);
  return NonFiniteReport{std::move(finding), reachesOutput, std::move(origins), forward.absorbed()};
}

}  // namespace relayscope
