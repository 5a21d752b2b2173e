#include "core/run/replay.h"

#include <algorithm>
#include <chrono>

#include "core/run/machine.h"
#include "core/run/recompute.h"
#include "core/run/sequence.h"

namespace relayscope {
namespace {

class Replay final : public PartialGraph, public Watcher {
 public:
  Replay(const Trace& trace, const std::function<bool(const Evaluation&)>& visit,
         const std::function<void(NodeId, const Value&)>& bind)
      : trace_(trace),
        plan_(trace.plan()),
        program_(plan_.program()),
        names_(plan_.model->names()),
        visit_(visit),
        bind_(bind),
        scratch_(trace.sharedPlan(), 0),
        machine_(scratch_),
        rounds_(program_.nodes.size()) {
    scratch_.watcher = this;
  }

  void run() {
    for (NodeId id = 0; id < program_.nodes.size(); ++id) {
      if (isGiven(id)) scratch_.values[id] = trace_.values[id];
    }
    for (const NodeId id : program_.parameters) visitIfGiven(id);
    for (NodeId id = 0; id < program_.nodes.size(); ++id) {
      if (names_.indexOf(id) == kNoId) visitIfGiven(id);
    }
    std::vector<NodeId> statements = program_.mainBlock().statements;
    std::erase_if(statements, [&](NodeId id) { return !runs(id); });
    computeAll(statements);
    visitGivenBefore(names_.listed().size());
  }

  Value evaluate(NodeId id, std::span<const Value> arguments) override {
    const auto start = std::chrono::steady_clock::now();
    const Value value = machine_.evaluate(id, arguments);
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    report(id, arguments, value, taken.count(), machine_.lastEdit());
    return value;
  }

  void record(NodeId id, const Value& value, size_t times) override {
    if (bind_ && program_.expr(id).kind == ExprKind::Var) bind_(id, value);
    if (!program_.isControl(id) || program_.expr(id).kind == ExprKind::Var || isGiven(id)) return;
    for (size_t i = 0; i < times; ++i) report(id, {}, value);
  }

 private:
  bool runs(NodeId id) const {
    const bool isStatement = program_.nodes[id].function == program_.main && program_.expr(id).kind != ExprKind::Var;
    return isStatement && plan_.runs(id);
  }

  bool isGiven(NodeId id) const {
    const ExprKind kind = program_.expr(id).kind;
    const bool isParameter = kind == ExprKind::Var && program_.nodes[id].enclosure == kNoId;
    return trace_.values[id] && (isParameter || kind == ExprKind::Constant || plan_.key.given.contains(id));
  }

  void visitIfGiven(NodeId id) {
    if (!isGiven(id) || rounds_[id] > 0) return;
    const NodeId enclosure = program_.nodes[id].enclosure;
    if (plan_.selection.needed[enclosure == kNoId ? id : enclosure]) report(id, {}, trace_.values[id]);
  }

  void visitGivenBefore(size_t index) {
    for (; nextListed_ < std::min(index, names_.listed().size()); ++nextListed_)
      visitIfGiven(names_.listed()[nextListed_]);
  }

  Value known(NodeId id) override { return runs(id) ? Value() : scratch_.values[id]; }

  std::span<const NodeId> inputsOf(NodeId id) const override {
    return program_.isControl(id) ? program_.nodes[id].dependencies : program_.nodes[id].arguments;
  }

  Value compute(NodeId id, std::span<const Value> inputs) override {
    if (stopped_ || !runs(id)) return {};
    visitGivenBefore(names_.indexOf(id));
    for (const NodeId dependency : program_.nodes[id].dependencies) visitIfGiven(dependency);
    statement_ = id;
    const bool isControl = program_.isControl(id);
    const bool isStored = program_.expr(id).kind == ExprKind::Call && trace_.values[id];
    const Value value = isControl ? interpret(id, inputs) : isStored ? trace_.values[id] : plan_.evaluate(id, inputs);
    report(id, isControl ? std::span<const Value>() : inputs, value);
    return value;
  }

  Value interpret(NodeId id, std::span<const Value> inputs) {
    const std::span<const NodeId> ids = inputsOf(id);
    for (size_t i = 0; i < ids.size(); ++i) scratch_.values[ids[i]] = inputs[i];
    for (machine_.start(id); machine_.isBusy() && !stopped_;) machine_.advance();
    for (const NodeId input : ids) scratch_.values[input] = known(input);
    return std::exchange(scratch_.values[id], {});
  }

  void report(NodeId id, std::span<const Value> arguments, const Value& value, double milliseconds = 0,
              const Edit* edit = nullptr) {
    stopped_ = stopped_ ||
               !visit_({id, arguments, value, isGiven(id), rounds_[id]++, ordinal_++, statement_, milliseconds, edit});
  }

  const Trace& trace_;
  Plan& plan_;
  const Program& program_;
  const NameTable& names_;
  const std::function<bool(const Evaluation&)>& visit_;
  const std::function<void(NodeId, const Value&)>& bind_;
  Trace scratch_;
  Machine machine_;
  std::vector<size_t> rounds_;
  /// In the listed nodes, the first that has not been passed.
  size_t nextListed_ = 0;
  size_t ordinal_ = 0;
  NodeId statement_ = kNoId;
  bool stopped_ = false;
};

void addTensors(std::span<const Value> values, std::vector<Tensor>& tensors) {
  for (const Value& value : values) {
    if (value.isTensor()) tensors.push_back(value.tensor());
    if (value.isTuple()) addTensors(value.fields(), tensors);
  }
}

bool holds(std::span<const Value> values, TensorKey key) {
  return std::ranges::any_of(values, [&](const Value& value) {
    return value.isTensor() ? keyOf(value.tensor()) == key : value.isTuple() && holds(value.fields(), key);
  });
}

}  // namespace

void replay(const Trace& trace, const std::function<bool(const Evaluation&)>& visit,
            const std::function<void(NodeId, const Value&)>& bind) {
  Replay(trace, visit, bind).run();
}

std::vector<Tensor> tensorsIn(std::span<const Value> values) {
  std::vector<Tensor> tensors;
  addTensors(values, tensors);
  return tensors;
}

const Tensor* viewedBy(const Evaluation& evaluation, const Tensor& result) {
  if (evaluation.round == 0 || evaluation.edit != nullptr || evaluation.arguments.empty()) return nullptr;
  const Tensor& operand = evaluation.arguments[0].tensor();
  return operand && &operand.buffer() == &result.buffer() && operand.dtype() == result.dtype() ? &operand : nullptr;
}

bool makes(const Program& program, const Evaluation& evaluation, const Tensor& tensor) {
  if (evaluation.isGiven) return true;
  const ExprNode& expr = program.expr(evaluation.node);
  if (expr.kind != ExprKind::Call) return false;
  // A long sequence is a tree, whose tensors are only passed on. A short one may have had its views copied.
  if (is(expr.op, Family::Sequence) && isPacked(evaluation.arguments[0])) return expr.op->reads == Reads::Types;
  return !holds(evaluation.arguments, keyOf(tensor));
}

}  // namespace relayscope
