#include "core/run/recompute.h"

#include <algorithm>
#include <unordered_map>

namespace relayscope {
namespace {

constexpr size_t kRecentValues = 8;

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

void Recomputation::substitute(NodeId id, std::function<Value()> make) {
  substitutes_[id] = std::move(make);
  recent_.clear();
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
  recent_.clear();
}

Value Recomputation::evaluate(NodeId id) {
  const Value value = ownValue(id);
  return value ? value : computeAll({&id, 1});
}

Value Recomputation::ownValue(NodeId id) const {
  if (!affects(id)) return trace_.stored(id);
  const auto found = std::ranges::find(recent_, id, &std::pair<NodeId, Value>::first);
  return found == recent_.end() ? Value() : found->second;
}

Value Recomputation::known(NodeId id) {
  const auto substitute = substitutes_.find(id);
  const Value value = substitute == substitutes_.end() ? Value() : substitute->second();
  return value ? value : ownValue(id);
}

std::span<const NodeId> Recomputation::inputsOf(NodeId id) const {
  if (graph_ == nullptr) return trace_.plan().program().nodes[id].arguments;
  return (*graph_)[id].computable ? (*graph_)[id].inputs : std::span<const NodeId>();
}

Value Recomputation::compute(NodeId id, std::span<const Value> inputs) {
  const bool hasInputs = std::ranges::all_of(inputs, [](const Value& input) { return static_cast<bool>(input); });
  if (!hasInputs || (graph_ != nullptr && !(*graph_)[id].computable)) return {};
  Value value;
  try {
    value = runKernel(id, inputs);
  } catch (const Error& error) {
    // A substitute may be a value that the operator refuses, such as an index out of range.
    if (graph_ == nullptr || error.code == ErrorCode::Memory) throw;
    return {};
  }
  if (affects(id)) {
    recent_.emplace_back(id, value);
    if (recent_.size() > kRecentValues) recent_.pop_front();
  } else {
    trace_.remember(id, value);
  }
  return value;
}

Value Recomputation::runKernel(NodeId id, std::span<const Value> inputs) const {
  Plan& plan = trace_.plan();
  const ExprNode& expr = plan.program().expr(id);
  if (expr.kind == ExprKind::Apply) return inputs[0];
  std::vector<bool> invariant;
  bool weightsHold = true;
  for (const NodeId input : inputsOf(id)) {
    invariant.push_back(plan.invariant[input] && !affects(input) && !substitutes_.contains(input));
    weightsHold = weightsHold && invariant.back() == plan.invariant[input];
  }
  if (weightsHold || expr.kind != ExprKind::Call) return plan.evaluate(id, inputs);
  // The plan's kernel has packed the weights that it was made for.
  return Dispatcher(expr, plan.key.backend, invariant).run(inputs);
}

}  // namespace relayscope
