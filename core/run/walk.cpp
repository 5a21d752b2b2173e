#include "core/run/walk.h"

#include <utility>

namespace relayscope {

Walk::Walk(std::span<const NodeId> targets, Inputs inputsOf, const std::function<Value(NodeId)>& known)
    : inputsOf_(std::move(inputsOf)) {
  // A node is there twice: first to have its inputs visited, and then to take its place after them.
  std::vector<std::pair<NodeId, bool>> pending;
  for (size_t i = targets.size(); i-- > 0;) pending.emplace_back(targets[i], false);
  while (!pending.empty()) {
    const auto [id, isReady] = pending.back();
    pending.pop_back();
    if (isReady) order_.push_back(id);
    if (std::exchange(entries_[id].isVisited, true)) continue;
    pending.emplace_back(id, true);
    const std::span<const NodeId> inputs = inputsOf_(id);
    for (size_t i = inputs.size(); i-- > 0;) {
      const NodeId input = inputs[i];
      Entry& entry = entries_[input];
      if (entry.uses++ == 0 && !entry.isVisited) entry.value = known(input);
      if (!entry.value) pending.emplace_back(input, false);
    }
  }
}

std::vector<Value> Walk::takeInputs(NodeId id) {
  std::vector<Value> inputs;
  for (const NodeId input : inputsOf_(id)) {
    Entry& entry = entries_[input];
    inputs.push_back(--entry.uses == 0 ? std::exchange(entry.value, {}) : entry.value);
  }
  return inputs;
}

void Walk::give(NodeId id, const Value& value) {
  if (Entry& entry = entries_[id]; entry.uses > 0) entry.value = value;
}

Value Walk::computeAll(const std::function<Value(NodeId, std::span<const Value>)>& compute) {
  Value value;
  for (const NodeId id : order_) {
    value = compute(id, takeInputs(id));
    give(id, value);
  }
  return value;
}

}  // namespace relayscope
