#include "core/compare/replay.h"

#include <algorithm>

namespace relayscope::compare {
namespace {

constexpr size_t kRecentValues = 8;

/// `next` counts the tensors that have been passed.
Value withLeaves(const Value& value, const std::vector<Tensor>& leaves, size_t& next) {
  if (value.isTensor()) return leaves[next++];
  if (!value.isTuple()) {
    next += flattenValue(value).size();
    return value;
  }
  std::vector<Value> fields;
  for (const Value& field : value.fields()) fields.push_back(withLeaves(field, leaves, next));
  return Value::tuple(std::move(fields));
}

}  // namespace

void Replay::substitute(NodeId id, std::vector<Counterpart> counterparts) {
  substitutes_[id] = std::move(counterparts);
  recent_.clear();
  for (std::vector<NodeId> pending = {id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    for (const NodeId user : side_[next].users) {
      if (!affected_[user]) pending.push_back(user);
      affected_[user] = true;
    }
  }
}

void Replay::withdraw(NodeId id) {
  substitutes_.erase(id);
  recent_.clear();
}

void Replay::remember(NodeId id, const Value& value) {
  recent_.emplace_back(id, value);
  if (recent_.size() > kRecentValues) recent_.pop_front();
}

Value Replay::withCounterparts(NodeId id, const std::vector<Counterpart>& counterparts) const {
  const Type& type = side_.typeOf(id);
  if (type.isTensor() && type.isStatic()) return comparator_.adopt(id, type, counterparts[0]);
  const Value ours = side_.value(id);
  std::vector<Tensor> leaves = flattenValue(ours);
  for (const Counterpart& counterpart : counterparts) {
    if (counterpart.ourLeaf >= leaves.size()) return {};
    Tensor& leaf = leaves[counterpart.ourLeaf];
    leaf = comparator_.adopt(id, Type::of(leaf), counterpart);
    if (!leaf) return {};
  }
  size_t next = 0;
  return withLeaves(ours, leaves, next);
}

Value Replay::known(NodeId id) {
  for (const auto& [other, value] : recent_) {
    if (other == id) return value;
  }
  if (const auto found = substitutes_.find(id); found != substitutes_.end()) {
    if (Value theirs = withCounterparts(id, found->second)) return theirs;
  }
  return !affected_[id] && side_.has(id) ? side_.value(id) : Value();
}

Value Replay::compute(NodeId id, const std::vector<Value>& operands) const {
  const ExprNode& node = side_.expr(id);
  if (node.kind == ExprKind::Apply) return operands[0];
  if (node.kind == ExprKind::Tuple) return Value::tuple(operands);
  if (node.kind == ExprKind::Field) return operands[0].isTuple() ? operands[0].fields().at(node.index) : Value();
  // The plan's own kernel may have packed an operand that is not the same here.
  std::vector<bool> fixed;
  for (const NodeId input : side_[id].inputs) {
    fixed.push_back(side_.plan().precomputed[input] && !affected_[input] && !substitutes_.contains(input));
  }
  try {
    return Dispatcher(node, side_.plan().key.backend, std::move(fixed)).run(operands);
  } catch (const Error& error) {
    // Their values may be ones that the operator refuses, such as an index out of range.
    if (error.code == ErrorCode::Memory) throw;
    return {};
  }
}

Value Replay::evaluate(NodeId id) {
  if (!affected_[id]) return side_.has(id) ? side_.value(id) : Value();
  if (Value recent = substitutes_.contains(id) ? Value() : known(id)) return recent;
  struct Needed {
    size_t uses = 0;
    Value value;
  };
  // By position, which is an order in which they can be computed.
  std::map<uint32_t, Needed> needed = {{side_[id].position, {1, {}}}};
  for (std::vector<NodeId> pending = {id}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    if (!side_[next].computable) return {};
    for (const NodeId input : side_[next].inputs) {
      Needed& entry = needed[side_[input].position];
      if (entry.uses++ == 0) entry.value = known(input);
      if (entry.uses == 1 && !entry.value) pending.push_back(input);
    }
  }
  for (auto& [position, entry] : needed) {
    if (entry.value || entry.uses == 0) continue;
    const NodeId next = side_.order()[position];
    std::vector<Value> operands;
    for (const NodeId input : side_[next].inputs) {
      Needed& operand = needed.at(side_[input].position);
      if (!operand.value) return {};
      operands.push_back(operand.value);
      if (--operand.uses == 0) operand.value = {};
    }
    entry.value = compute(next, operands);
    if (entry.value && !substitutes_.contains(next)) remember(next, entry.value);
  }
  return needed[side_[id].position].value;
}

}  // namespace relayscope::compare
