#include "core/run/recompute.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/equality.h"

namespace relayscope {
namespace {

/// Stands for a value that cannot be computed, so that the way to it is not tried again for each later node.
Value lostValue() { return Value::compound(ValueKind::Closure, kNoId, {}); }

bool isLost(const Value& value) { return !value || (value.kind() == ValueKind::Closure && value.tag() == kNoId); }

}  // namespace

Value PartialGraph::computeAll(std::span<const NodeId> targets) {
  struct Entry {
    Value value;
    size_t uses = 0;
    bool isVisited = false;
  };
  std::unordered_map<NodeId, Entry> entries;
  std::vector<NodeId> order;
  // A node is there twice: first to have its inputs visited, and then to take its place after them.
  std::vector<std::pair<NodeId, bool>> pending;
  for (size_t i = targets.size(); i-- > 0;) pending.emplace_back(targets[i], false);
  while (!pending.empty()) {
    const auto [id, isReady] = pending.back();
    pending.pop_back();
    if (isReady) order.push_back(id);
    if (std::exchange(entries[id].isVisited, true)) continue;
    pending.emplace_back(id, true);
    const std::span<const NodeId> inputs = inputsOf(id);
    for (size_t i = inputs.size(); i-- > 0;) {
      const NodeId input = inputs[i];
      Entry& entry = entries[input];
      if (entry.uses++ == 0 && !entry.isVisited) entry.value = known(input);
      if (!entry.value) pending.emplace_back(input, false);
    }
  }
  Value last;
  for (const NodeId id : order) {
    std::vector<Value> inputs;
    for (const NodeId input : inputsOf(id)) {
      Entry& entry = entries[input];
      inputs.push_back(--entry.uses == 0 ? std::exchange(entry.value, {}) : entry.value);
    }
    last = compute(id, inputs);
    if (entries[id].uses > 0) entries[id].value = last;
  }
  return last;
}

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
    value = computeAll({&id, 1});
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

Value Recomputation::known(NodeId id) {
  const auto substitute = reading_.find(id);
  return substitute == reading_.end() ? ownValue(id) : substitute->second;
}

std::span<const NodeId> Recomputation::inputsOf(NodeId id) const {
  if (graph_ == nullptr) return trace_.plan().program().nodes[id].arguments;
  return (*graph_)[id].computable ? (*graph_)[id].inputs : std::span<const NodeId>();
}

Value Recomputation::compute(NodeId id, std::span<const Value> inputs) {
  const bool hasInputs = std::ranges::none_of(inputs, isLost);
  if (graph_ == nullptr) {
    const Value value = hasInputs ? runKernel(id, inputs) : Value();
    if (value) trace_.remember(id, value);
    return value;
  }
  Value value = lostValue();
  try {
    if (hasInputs && (*graph_)[id].computable) value = runKernel(id, inputs);
  } catch (const Error& error) {
    // A substitute may be a value that the operator refuses, such as an index out of range.
    if (error.code == ErrorCode::Memory) throw;
  }
  computed_->add(id, value);
  return value;
}

Value Recomputation::runKernel(NodeId id, std::span<const Value> inputs) const {
  Plan& plan = trace_.plan();
  const ExprNode& expr = plan.program().expr(id);
  if (expr.kind == ExprKind::Apply) return inputs[0];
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
