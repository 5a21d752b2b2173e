#include "core/run/replay.h"

#include <algorithm>
#include <chrono>

#include "core/run/machine.h"
#include "core/run/sequence.h"
#include "core/run/walk.h"

namespace relayscope {
namespace {

/// Pausing costs more than most nodes inside a loop do.
constexpr size_t kNodesBetweenPauses = 16;

class Replay final : public Watcher {
 public:
  Replay(const Trace& trace, Visitor visit, Binder bind)
      : trace_(trace),
        plan_(trace.plan()),
        program_(plan_.program()),
        names_(plan_.model->names()),
        visit_(std::move(visit)),
        bind_(std::move(bind)),
        scratch_(trace.sharedPlan(), 0),
        machine_(scratch_),
        rounds_(program_.nodes.size()) {
    scratch_.watcher = this;
    for (NodeId id = 0; id < program_.nodes.size(); ++id) {
      if (isGiven(id)) scratch_.values[id] = trace_.values[id];
    }
  }

  Task<> run() {
    std::vector<NodeId> statements = program_.mainBlock().statements;
    std::erase_if(statements, [&](NodeId id) { return !runs(id); });
    size_t left = statements.size();
    co_yield PassBegins{left};
    std::vector<NodeId> unlisted = program_.parameters;
    for (NodeId id = 0; id < program_.nodes.size(); ++id) {
      if (names_.indexOf(id) == kNoId && isGiven(id)) unlisted.push_back(id);
    }
    for (const NodeId id : unlisted) {
      visitIfGiven(id);
      co_await std::suspend_always();
    }
    Walk walk(statements, [this](NodeId id) { return inputsOf(id); }, [this](NodeId id) { return known(id); });
    for (const NodeId id : walk.order()) {
      if (stopped_) co_return;
      const std::vector<Value> inputs = walk.takeInputs(id);
      if (!runs(id)) continue;
      co_yield PassReaches{id, left};
      --left;
      visitGivenBefore(names_.indexOf(id));
      for (const NodeId dependency : program_.nodes[id].dependencies) visitIfGiven(dependency);
      Value value;
      if (program_.isControl(id)) {
        value = co_await interpret(id, inputs);
      } else {
        value = compute(id, inputs);
      }
      walk.give(id, value);
    }
    visitGivenBefore(names_.listed().size());
  }

  Task<Value> interpret(NodeId id, std::span<const Value> inputs) {
    statement_ = id;
    const std::span<const NodeId> ids = inputsOf(id);
    for (size_t i = 0; i < ids.size(); ++i) scratch_.values[ids[i]] = inputs[i];
    machine_.start(id);
    for (size_t nodes = 1; machine_.isBusy() && !stopped_; ++nodes) {
      machine_.advance();
      if (nodes % kNodesBetweenPauses == 0) co_await std::suspend_always();
    }
    for (const NodeId input : ids) scratch_.values[input] = known(input);
    const Value value = std::exchange(scratch_.values[id], {});
    report(id, {}, value);
    co_return value;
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

  Value known(NodeId id) const { return runs(id) ? Value() : scratch_.values[id]; }

  std::span<const NodeId> inputsOf(NodeId id) const {
    return program_.isControl(id) ? program_.nodes[id].dependencies : program_.nodes[id].arguments;
  }

  Value compute(NodeId id, std::span<const Value> inputs) {
    statement_ = id;
    const bool isStored = program_.expr(id).kind == ExprKind::Call && trace_.values[id];
    const Value value = isStored ? trace_.values[id] : plan_.evaluate(id, inputs);
    report(id, inputs, value);
    return value;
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
  Visitor visit_;
  Binder bind_;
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

Task<> replay(const Trace& trace, Visitor visit, Binder bind) {
  Replay whole(trace, std::move(visit), std::move(bind));
  co_await whole.run();
}

Task<> replayStatement(const Trace& trace, NodeId statement, std::span<const Value> inputs, Visitor visit,
                       Binder bind) {
  Replay part(trace, std::move(visit), std::move(bind));
  co_await part.interpret(statement, inputs);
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
