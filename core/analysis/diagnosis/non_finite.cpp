#include "core/analysis/diagnosis/non_finite.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "core/analysis/diagnosis/propagation.h"

namespace relayscope {
namespace {

/// What the way back may hold at once. Beyond it, the run is replayed again for what lies earlier.
constexpr double kWindowBytes = 256.0 * 1024 * 1024;
constexpr double kBytesPerTensor = 512;
/// How many elements inside a layer are followed in search of its operands. A loop's own nodes could have any number.
constexpr size_t kMostInnerElements = 64;

/// The memory that the operands of evaluations hold. A buffer that each round of a loop reads counts once.
class OperandBytes {
 public:
  /// `change` is 1 as an evaluation comes, and -1 as it goes.
  void count(std::span<const Value> operands, int change) {
    bytes_ += change * kBytesPerTensor;
    for (const Tensor& tensor : tensorsIn(operands)) {
      const int holders = holders_[&tensor.buffer()] += change;
      if (holders == 0) holders_.erase(&tensor.buffer());
      const bool isSole = holders == std::max(change, 0);
      bytes_ += change * (kBytesPerTensor + (isSole ? static_cast<double>(tensor.buffer().size()) : 0));
    }
  }

  double bytes() const { return bytes_; }

 private:
  std::map<const Buffer*, int> holders_;
  double bytes_ = 0;
};

/// The first pass, which holds no values.
class ForwardPass {
 public:
  struct InfinityUse {
    NodeId firstUser = kNoId;
    /// The first call to turn them into finite values.
    NodeId absorber = kNoId;
    /// The ordinal of the last call to do so.
    size_t absorbedAt = 0;
    /// Whether they lead to a NaN or an output.
    bool harms = false;
  };

  ForwardPass(const Program& program, const Subjects& subjects) : program_(program), propagation_(program, subjects) {}

  Task<> run(const Trace& trace) {
    const std::vector<NodeId>& outputs = trace.plan().selection.outputs;
    std::map<NodeId, Value> results;
    for (const NodeId output : outputs) results[output];
    co_await replay(trace, [&](const Evaluation& evaluation) {
      follow(evaluation);
      if (evaluation.round == 1) repeated.insert(evaluation.node);
      if (const auto result = results.find(evaluation.node); result != results.end()) result->second = evaluation.value;
      return true;
    });
    for (const NodeId output : outputs) {
      for (const Tensor& tensor : flattenValue(results[output])) noteOutput(propagation_.of(tensor));
    }
  }

  /// Whether every value is, those inside layers too.
  bool isAllFinite = true;
  std::optional<TensorId> outputNan;
  std::optional<TensorId> outputInfinity;
  std::optional<TensorId> firstNan;
  std::optional<TensorId> firstComputedInfinity;
  std::optional<TensorId> firstGivenInfinity;
  /// For each subject that is not finite, the first call that takes that on.
  std::map<NodeId, NodeId> users;
  /// By the subject where the infinities begin.
  std::map<NodeId, InfinityUse> infinityUses;
  std::set<NodeId> repeated;
  /// By ordinal, the edits whose results hold an infinity, each with the tensor that it edited.
  std::map<size_t, std::pair<EditPlacement, TensorId>> edits;

 private:
  void follow(const Evaluation& evaluation) {
    const bool isFinite = propagation_.follow(evaluation);
    isAllFinite = isAllFinite && isFinite;
    if (evaluation.edit != nullptr && propagation_.of(evaluation.value.tensor()).counts.infinities > 0) {
      edits[evaluation.ordinal] = {evaluation.edit->placement, propagation_.of(evaluation.edit->base).id};
    }
    bool hasNan = false;
    for (const Tensor& tensor : isFinite ? std::vector<Tensor>{} : tensorsIn(evaluation.value)) {
      const auto& [id, counts, nanOrigin, infinityOrigins] = propagation_.of(tensor);
      hasNan = hasNan || (counts.nans > 0 && id.ordinal == evaluation.ordinal);
      if (id.holder != evaluation.node) continue;
      if (!firstNan) firstNan = nanOrigin;
      std::optional<TensorId>& first = evaluation.isGiven ? firstGivenInfinity : firstComputedInfinity;
      if (counts.infinities > 0 && infinityOrigins[0] == evaluation.node && !first) first = id;
    }
    if (program_.expr(evaluation.node).kind == ExprKind::Call) noteUses(evaluation, isFinite, hasNan);
  }

  void noteUses(const Evaluation& call, bool isFinite, bool hasNan) {
    const std::vector<Tensor> operands = tensorsIn(call.arguments);
    const auto holdsNan = [&](const Tensor& operand) { return propagation_.of(operand).counts.nans > 0; };
    const bool makesNan = hasNan && std::ranges::none_of(operands, holdsNan);
    const bool absorbs = isFinite && program_.expr(call.node).op->reads != Reads::Types;
    for (const Tensor& operand : operands) {
      const Provenance& provenance = propagation_.of(operand);
      if (!isFinite && !provenance.counts.isFinite()) users.emplace(provenance.id.holder, call.node);
      for (const NodeId origin : provenance.infinityOrigins) {
        InfinityUse& use = infinityUses[origin];
        if (use.firstUser == kNoId) use.firstUser = call.node;
        // A test such as isinf only prepares for the call that replaces them.
        const bool isOpen = use.absorber == kNoId || is(program_.expr(use.absorber).op, Family::Logic);
        if (absorbs && isOpen) use.absorber = call.node;
        if (absorbs) use.absorbedAt = call.ordinal;
        use.harms = use.harms || makesNan;
      }
    }
  }

  void noteOutput(const Provenance& provenance) {
    const std::optional<TensorId>& nan = provenance.nanOrigin;
    if (nan && (!outputNan || nan->ordinal < outputNan->ordinal)) outputNan = nan;
    if (provenance.counts.infinities > 0 && !outputInfinity) outputInfinity = provenance.id;
    for (const NodeId origin : provenance.infinityOrigins) infinityUses[origin].harms = true;
  }

  const Program& program_;
  Propagation propagation_;
};

/// The way back, an element at a time.
class BackwardPass {
 public:
  /// An evaluation that is held.
  struct Event {
    size_t ordinal;
    NodeId node;
    bool isGiven;
    std::vector<Value> arguments;
    Value value;
    /// One for each tensor in the arguments.
    std::vector<TensorId> sources{};
  };

  /// Where a NaN or an infinity begins.
  struct Origin {
    /// Its element in the first subject to hold it. There is no holder if the way back met none.
    TensorId tensor;
    Element element;
    /// What made it: that subject, or a node inside its layer.
    Event event;
    Element made;
    std::vector<Element> contributors;
  };

  BackwardPass(const Trace& trace, const Subjects& subjects, const ForwardPass& forward)
      : trace_(trace), model_(*trace.plan().model), subjects_(subjects), forward_(forward) {}

  /// Of the tensor's first NaN, or its first infinity.
  Task<Origin> originIn(TensorId id, bool nan) {
    const Tensor tensor = co_await tensorAt(id);
    const NonFiniteCounts counts = countNonFinite(tensor);
    const std::vector<int64_t> index = indexAt(tensor.shape(), nan ? counts.firstNan : counts.firstInfinity);
    Element first{id.tensor, index, valueAt(tensor, index)};
    co_return co_await originOf(id, std::move(first));
  }

  Task<Origin> originOf(TensorId id, Element element) {
    std::pair<TensorId, Element> held = {id, element};
    for (;;) {
      if (id.holder != kNoId) held = {id, element};
      if (skipEdit(id, element)) continue;
      const Event& event = *co_await eventAt(id.ordinal);
      const std::vector<Element> contributors = contributorsIn(event, element);
      auto next =
          std::ranges::find_if(contributors, [&](const Element& e) { return areEqual(e.value, element.value); });
      if (next == contributors.end() && std::isinf(element.value)) {
        next = std::ranges::find_if(contributors, [](const Element& e) { return std::isinf(e.value); });
      }
      if (next == contributors.end()) co_return Origin{held.first, held.second, event, element, contributors};
      id = event.sources[next->tensor];
      element = {id.tensor, next->index, next->value};
    }
  }

  /// Where the infinities that made a NaN began. One that its own layer made is taken for the NaN's cause instead.
  Task<std::vector<Origin>> infinitiesBehind(Origin& nan) {
    std::vector<Origin> origins;
    const Origin start = nan;
    for (const Element& operand : start.contributors) {
      if (!std::isinf(operand.value)) continue;
      const TensorId& source = start.event.sources[operand.tensor];
      Element element{source.tensor, operand.index, operand.value};
      Origin origin = co_await originOf(source, std::move(element));
      if (origin.tensor.holder == kNoId) {
        if (!origin.event.isGiven) nan = {start.tensor, start.element, origin.event, origin.made, origin.contributors};
      } else if (origins.empty() || origins.back().tensor.holder != origin.tensor.holder) {
        origins.push_back(std::move(origin));
      }
    }
    co_return origins;
  }

  /// `reader` is a node that reads it, which stands for a literal that no subject holds.
  Task<NonFiniteElement> describe(const Origin& origin, NodeId reader = kNoId) {
    const Tensor tensor = co_await tensorAt(origin.tensor);
    NonFiniteElement found = describeIn(tensor, origin, reader);
    if (!origin.event.isGiven) found.operands = co_await operandsOf(origin);
    co_return found;
  }

 private:
  /// Without its operands.
  NonFiniteElement describeIn(const Tensor& tensor, const Origin& origin, NodeId reader) const {
    const auto& [id, element, event, made, contributors] = origin;
    const bool isInside = id.holder == kNoId;
    const NonFiniteCounts counts = countNonFinite(tensor);
    NonFiniteElement found{.subject = isInside ? subjects_.describeOwner(event.isGiven ? reader : event.node)
                                               : subjects_.describe(id.holder),
                           .field = id.field,
                           .isInside = isInside,
                           .dtype = tensorsIn(event.value)[made.tensor].dtype(),
                           .index = isInside ? std::vector<int64_t>{} : element.index,
                           .value = element.value,
                           .count = std::isnan(element.value) ? counts.nans : counts.infinities,
                           .size = tensor.size()};
    if (forward_.repeated.contains(id.holder)) found.round = id.round;
    if (!event.isGiven || event.node != id.holder) found.op = found.subject.op;
    if (event.isGiven) {
      found.cause = causeOfGiven(model_, event.node, tensorsIn(event.value)[made.tensor], made.value);
      if (forward_.users.contains(event.node)) found.user = subjects_.ownerOf(forward_.users.at(event.node));
    } else {
      found.cause =
          causeOf(model_, event.node, event.arguments, event.value, made, contributors, trace_.plan().key.backend);
    }
    return found;
  }

  /// Goes back by one round of a loop, if that left the element as it was.
  bool skipEdit(TensorId& id, Element& element) const {
    const auto edit = forward_.edits.find(id.ordinal);
    if (edit == forward_.edits.end()) return false;
    const auto& [placement, base] = edit->second;
    const std::optional<Shape> index = placement.indexInBase(element.index);
    if (!index) return false;
    id = base;
    element = {base.tensor, *index, element.value};
    return true;
  }

  std::vector<Element> contributorsIn(const Event& event, const Element& element) const {
    if (event.isGiven) return {};
    return findContributors(model_.program().expr(event.node), event.arguments, event.value, element,
                            trace_.plan().key.backend);
  }

  /// The contributors, with those inside a layer followed back to its inputs where that can be done.
  Task<std::vector<NonFiniteElement::Operand>> operandsOf(const Origin& origin) {
    std::vector<std::pair<TensorId, Element>> pending;
    const auto await = [&](const Event& event, const std::vector<Element>& elements) {
      for (size_t i = elements.size(); i-- > 0;) pending.emplace_back(event.sources[elements[i].tensor], elements[i]);
    };
    await(origin.event, origin.contributors);
    std::vector<NonFiniteElement::Operand> operands;
    for (size_t followed = 0; !pending.empty();) {
      const TensorId id = pending.back().first;
      const Element element = pending.back().second;
      pending.pop_back();
      if (id.holder != kNoId) {
        NonFiniteElement::Operand operand{subjects_.nameOf(id.holder), element.index, element.value};
        if (subjects_.isNameless(id.holder)) operand.layer = subjects_.ownerOf(id.holder);
        if (operand.name && id.field) operand.name = concat(*operand.name, ".", *id.field);
        if (followed == 0 || std::ranges::count(operands, operand) == 0) operands.push_back(std::move(operand));
      } else if (followed < kMostInnerElements) {
        if (followed++ == 0) co_await gatherUpTo(origin.event.ordinal, subjects_.layerOf(origin.event.node));
        const Event& event = *co_await eventAt(id.ordinal);
        await(event, contributorsIn(event, {id.tensor, element.index, element.value}));
      }
    }
    co_return operands;
  }

  Task<Tensor> tensorAt(TensorId id) {
    const Event* event = co_await eventAt(id.ordinal);
    co_return tensorsIn(event->value)[id.tensor];
  }

  /// It lasts until the window is filled again.
  Task<const Event*> eventAt(size_t ordinal) {
    const auto held = std::ranges::lower_bound(window_, ordinal, {}, &Event::ordinal);
    if (held != window_.end() && held->ordinal == ordinal) co_return &*held;
    co_await gatherUpTo(ordinal);
    co_return &window_.back();
  }

  /// Fills the window with the last evaluations, up to that one, that are not finite or are inside the layer.
  Task<> gatherUpTo(size_t ordinal, const Layer* layer = nullptr) {
    window_.clear();
    Propagation propagation(model_.program(), subjects_);
    OperandBytes held;
    co_await replay(trace_, [&](const Evaluation& evaluation) {
      const bool isFinite = propagation.follow(evaluation);
      const bool isInside = layer != nullptr && (subjects_.layerOf(evaluation.node) == layer || evaluation.isGiven);
      // Most edits are skipped on the way back, and holding their tensors would have each round copy them.
      const bool isWanted = (!isFinite || isInside) && evaluation.edit == nullptr &&
                            (evaluation.isGiven || model_.program().expr(evaluation.node).kind == ExprKind::Call);
      if (!isWanted && evaluation.ordinal < ordinal) return true;
      Event event{evaluation.ordinal,
                  evaluation.node,
                  evaluation.isGiven,
                  {evaluation.arguments.begin(), evaluation.arguments.end()},
                  evaluation.value};
      for (const Tensor& operand : tensorsIn(event.arguments)) event.sources.push_back(propagation.of(operand).id);
      held.count(event.arguments, 1);
      window_.push_back(std::move(event));
      for (; held.bytes() > kWindowBytes && window_.size() > 1; window_.pop_front()) {
        held.count(window_.front().arguments, -1);
      }
      return evaluation.ordinal < ordinal;
    });
  }

  const Trace& trace_;
  const Model& model_;
  const Subjects& subjects_;
  const ForwardPass& forward_;
  std::deque<Event> window_;
};

SwallowedValue describeSwallowing(const Swallowing& swallowing, const Subjects& subjects, const ForwardPass& forward) {
  const bool isResult = subjects.includes(swallowing.node);
  return {isResult ? subjects.describe(swallowing.node) : subjects.describeOwner(swallowing.node),
          forward.repeated.contains(swallowing.node) ? std::optional(swallowing.round) : std::nullopt,
          isResult ? swallowing.result : std::nullopt, swallowing.outputs};
}

}  // namespace

Task<std::optional<std::string>> firstNonFinite(const Trace& trace, bool nodes) {
  const Plan& plan = trace.plan();
  const Subjects subjects(plan, nodes);
  const auto isBound = [&](NodeId id) { return plan.model->bindings().contains(id) && !plan.key.given.contains(id); };
  Propagation propagation(plan.program(), subjects);
  NodeId found = kNoId;
  NodeId idleNan = kNoId;
  // The first bound parameter whose values each layer has taken on.
  std::map<const Layer*, NodeId> weights;
  co_await replay(trace, [&](const Evaluation& evaluation) {
    const NodeId id = evaluation.node;
    if (propagation.follow(evaluation) || !subjects.nameOf(id)) return true;
    if (isBound(id) && std::ranges::count(plan.selection.outputs, id) == 0) {
      if (idleNan == kNoId && propagation.of(tensorsIn(evaluation.value)[0]).counts.nans > 0) idleNan = id;
      return true;
    }
    const Layer* layer = subjects.layerOf(id);
    for (const Tensor& operand : tensorsIn(evaluation.arguments)) {
      const Provenance& provenance = propagation.of(operand);
      if (!provenance.counts.isFinite() && isBound(provenance.id.holder)) weights.emplace(layer, provenance.id.holder);
    }
    if (!subjects.includes(id)) return true;
    found = weights.contains(layer) ? weights[layer] : id;
    return false;
  });
  if (subjects.isNameless(found)) co_return subjects.ownerOf(found);
  co_return subjects.nameOf(found == kNoId ? idleNan : found);
}

Task<std::optional<NonFiniteReport>> explainNonFinite(const Trace& trace, bool nodes) {
  const Subjects subjects(trace.plan(), nodes);
  ForwardPass forward(trace.plan().program(), subjects);
  co_await forward.run(trace);
  if (forward.isAllFinite) co_return std::nullopt;
  NonFiniteReport report{.reachesOutput = forward.outputNan || forward.outputInfinity};
  const std::optional<TensorId>& nan = report.reachesOutput ? forward.outputNan : forward.firstNan;
  const std::optional<TensorId>& infinity = report.reachesOutput            ? forward.outputInfinity
                                            : forward.firstComputedInfinity ? forward.firstComputedInfinity
                                                                            : forward.firstGivenInfinity;
  BackwardPass backward(trace, subjects, forward);
  std::optional<BackwardPass::Origin> origin;
  if (report.reachesOutput) origin = co_await backward.originIn(nan ? *nan : *infinity, nan.has_value());

  // Once the verdict is settled, what comes after the fault is not worth computing again.
  const std::optional<size_t> last = origin ? std::optional(origin->event.ordinal) : std::nullopt;
  const Dependence dependence = co_await findDependence(trace, subjects, last);
  const std::optional<Swallowing>& swallowing = dependence.swallowing;
  if (swallowing) {
    origin = co_await backward.originOf(swallowing->operand, swallowing->element);
    report.swallowed = describeSwallowing(*swallowing, subjects, forward);
  } else if (!origin) {
    if (!nan && !infinity) co_return std::nullopt;
    origin = co_await backward.originIn(nan ? *nan : *infinity, nan.has_value());
  }
  const std::vector<BackwardPass::Origin> infinities = co_await backward.infinitiesBehind(*origin);
  for (const BackwardPass::Origin& behind : infinities) report.origins.push_back(co_await backward.describe(behind));
  report.element = co_await backward.describe(*origin, swallowing ? swallowing->node : kNoId);
  if (swallowing && origin->event.isGiven && !report.element.user) {
    report.element.user = subjects.ownerOf(swallowing->node);
  }

  for (const auto& [source, use] : forward.infinityUses) {
    if (use.absorber == kNoId) continue;
    const bool isFollowed = !report.reachesOutput || use.absorbedAt < origin->event.ordinal;
    if (!report.isBenign() && (use.harms || !isFollowed || dependence.felt.contains(source))) continue;
    const NodeId named = subjects.nameOf(source) ? source : use.firstUser;
    report.harmless.push_back({subjects.isNameless(named) ? subjects.ownerOf(named) : subjects.nameOf(named),
                               purposeOf(trace.plan().program().expr(use.absorber)), subjects.ownerOf(use.absorber)});
  }
  co_return report;
}

}  // namespace relayscope
