#include "core/run/recompute.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/ir/equality.h"
#include "core/run/replay.h"
#include "core/run/sequence.h"
#include "core/run/walk.h"

namespace relayscope {
namespace {

/// Stands for a value that cannot be computed, so that the way to it is not tried again for each later node.
Value lostValue() { return Value::compound(ValueKind::Closure, kNoId, {}); }

bool isLost(const Value& value) { return !value || (value.kind() == ValueKind::Closure && value.tag() == kNoId); }

}  // namespace

Recomputation::Recomputation(Trace& trace, const FlatGraph* graph) : trace_(trace), graph_(graph) {
  if (graph == nullptr) return;
  made_.emplace(*graph);
  computed_.emplace(*graph);
}

void Recomputation::substitute(NodeId id, std::function<Value()> make) {
  withdraw(id);
  substitutes_[id] = std::move(make);
  affected_.resize(graph_->size());
  for (std::vector<NodeId> pending = {id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    for (const NodeId user : (*graph_)[next].users) {
      if (!affected_[user]) pending.push_back(user);
      affected_[user] = true;
    }
  }
}

void Recomputation::withdraw(NodeId id) {
  substitutes_.erase(id);
  made_->dropFrom(id);
  computed_->dropFrom(id);
}

Value Recomputation::evaluate(NodeId id) {
  Value value = ownValue(id);
  if (!value) {
    if (graph_ == nullptr) {
      trace_.moveTo(id);
    } else {
      made_->moveTo(id);
      computed_->moveTo(id);
      makeSubstitutesFor(id);
    }
    value = computeFromKnown(id);
    reading_.clear();
  }
  return isLost(value) ? Value() : value;
}

Value Recomputation::madeSubstitute(NodeId id) {
  Value value = made_->find(id);
  if (value) return value;
  value = substitutes_.at(id)();
  if (!value) value = lostValue();
  made_->add(id, value);
  return value;
}

Value Recomputation::substituteOf(NodeId id) {
  const Value value = substitutes_.contains(id) ? madeSubstitute(id) : Value();
  return isLost(value) ? Value() : value;
}

void Recomputation::makeSubstitutesFor(NodeId target) {
  reading_.clear();
  std::unordered_set<NodeId> seen;
  std::vector<NodeId> pending = {target};
  // In the graph's order, since another trace may have to compute them again.
  std::set<std::pair<uint32_t, NodeId>> wanted;
  const auto awaitOwn = [&](NodeId id) {
    if (const Value own = ownValue(id)) {
      reading_.emplace(id, own);
    } else if (affects(id)) {
      pending.push_back(id);
    }
  };
  while (!pending.empty() || !wanted.empty()) {
    if (pending.empty()) {
      const NodeId id = wanted.extract(wanted.begin()).value().second;
      Value value = madeSubstitute(id);
      if (isLost(value)) {
        awaitOwn(id);
      } else {
        reading_.emplace(id, std::move(value));
      }
      continue;
    }
    const NodeId next = pending.back();
    pending.pop_back();
    for (const NodeId input : inputsOf(next)) {
      if (!seen.insert(input).second) continue;
      if (substitutes_.contains(input)) {
        wanted.emplace((*graph_)[input].position, input);
      } else {
        awaitOwn(input);
      }
    }
  }
}

Value Recomputation::ownValue(NodeId id) const {
  const Value stored = affects(id) ? Value() : trace_.stored(id);
  return stored || graph_ == nullptr ? stored : computed_->find(id);
}

Value Recomputation::computeFromKnown(NodeId target) {
  const auto known = [&](NodeId id) {
    const auto substitute = reading_.find(id);
    return substitute == reading_.end() ? ownValue(id) : substitute->second;
  };
  Walk walk({&target, 1}, [&](NodeId id) { return inputsOf(id); }, known);
  interpreted_.clear();
  for (const NodeId id : walk.order()) {
    if (needsInterpreter(id)) interpreted_[id];
  }
  return walk.computeAll([this](NodeId id, std::span<const Value> inputs) { return compute(id, inputs); });
}

bool Recomputation::needsInterpreter(NodeId id) const {
  const Program& program = trace_.plan().program();
  const bool isInterpreted = program.isControl(id) || program.nodes[id].enclosure != kNoId;
  return graph_ == nullptr && isInterpreted && trace_.evaluated[id] && !trace_.histories().operandsOf(id);
}

std::span<const NodeId> Recomputation::inputsOf(NodeId id) const {
  const Program& program = trace_.plan().program();
  if (needsInterpreter(id)) {
    if (program.writesReferences) return {};
    return program.nodes[trace_.histories().statementOf(id)].dependencies;
  }
  if (graph_ == nullptr && program.isControl(id)) {
    return trace_.histories().operandsOf(id).value_or(std::span<const NodeId>());
  }
  if (graph_ == nullptr) return program.nodes[id].arguments;
  return (*graph_)[id].computable ? (*graph_)[id].inputs : std::span<const NodeId>();
}

Value Recomputation::compute(NodeId id, std::span<const Value> inputs) {
  const bool hasInputs = std::ranges::none_of(inputs, isLost);
  if (graph_ == nullptr) {
    const Value value = !hasInputs ? Value() : needsInterpreter(id) ? interpret(id, inputs) : runKernel(id, inputs);
    if (value) trace_.remember(id, value);
    return value;
  }
  // What the run made by a loop or a branch can be had again, though not from substitutes.
  const bool isOwn = !(*graph_)[id].computable && !affects(id) && trace_.evaluated[id];
  Value value = isOwn ? trace_.obtain(id) : lostValue();
  try {
    if (hasInputs && (*graph_)[id].computable) value = runKernel(id, inputs);
  } catch (const Error& error) {
    // A substitute may be a value that the operator refuses, such as an index out of range.
    if (error.code == ErrorCode::Memory) throw;
  }
  computed_->add(id, value);
  return value;
}

Value Recomputation::interpret(NodeId id, std::span<const Value> inputs) {
  if (!interpreted_.at(id)) {
    ++trace_.recomputed;
    const Histories& histories = trace_.histories();
    // What a statement finds in a reference is gone once a later one has written to it, so then the whole run is
    // needed.
    const bool isWhole = trace_.plan().program().writesReferences;
    const NodeId statement = histories.statementOf(id);
    const auto take = [&](NodeId node, const Value& value) {
      const auto wanted = interpreted_.find(node);
      if (wanted != interpreted_.end() && (isWhole || histories.statementOf(node) == statement)) wanted->second = value;
    };
    const auto visit = [&](const Evaluation& evaluation) {
      take(evaluation.node, evaluation.value);
      return true;
    };
    (isWhole ? replay(trace_, visit, take) : replayStatement(trace_, statement, inputs, visit, take)).finish();
  }
  return unpacked(interpreted_.extract(id).mapped());
}

Value Recomputation::runKernel(NodeId id, std::span<const Value> inputs) const {
  Plan& plan = trace_.plan();
  const ExprNode& expr = plan.program().expr(id);
  if (plan.program().isControl(id)) return inputs.empty() ? Value() : inputs[0];
  ++trace_.recomputed;
  std::vector<Value> operands(inputs.begin(), inputs.end());
  std::vector<bool> invariant;
  bool weightsHold = true;
  for (const NodeId input : inputsOf(id)) {
    Value& operand = operands[invariant.size()];
    bool holds = plan.invariant[input];
    if (holds && (affects(input) || substitutes_.contains(input))) {
      // The other side's weights are usually ours, which have been packed already.
      const Value ours = trace_.stored(input);
      holds = ours && haveSameBits(ours, operand);
      if (holds) operand = ours;
      weightsHold = weightsHold && holds;
    }
    invariant.push_back(holds);
  }
  if (weightsHold || expr.kind != ExprKind::Call) return plan.evaluate(id, operands);
  // The plan's kernel has packed the weights that it was made for.
  return Dispatcher(expr, plan.key.backend, invariant).run(operands);
}

}  // namespace relayscope
