#include "core/run/histories.h"

#include <algorithm>

#include "core/base/limits.h"

namespace relayscope {
namespace {

/// A counter or a shape takes less than the entry that would say that it was dropped.
constexpr size_t kTinyBytes = 64;
/// 2^32 over the golden ratio. The multiples of it that lie below any bound are spread evenly, so whatever share of the
/// values is stored, checkpoints lie all along the run.
constexpr uint32_t kRankStep = 0x9e3779b9;

}  // namespace

Histories::Histories(const Plan& plan, std::span<const Value> given)
    : plan_(plan), program_(plan.program()), entries_(program_.nodes.size()) {
  for (NodeId id = 0; id < given.size(); ++id) {
    const bool stays = plan.retention[id] == Retention::Always && program_.nodes[id].enclosure == kNoId;
    if (given[id].isTensor() && (stays || program_.expr(id).kind == ExprKind::Constant)) {
      free_.insert(&given[id].tensor().buffer());
    }
  }
}

void Histories::note(NodeId id, const Occasion& occasion) {
  entries_[id].occasion = occasion;
  entries_[id].count += occasion.times;
}

void Histories::store(NodeId id, const Value& value) {
  Entry& entry = entries_[id];
  if (std::exchange(entry.isOffered, true)) addEarlier(id, entry.last, 1);
  addEarlier(id, value, entry.occasion.times - 1);
  if (!value) {
    releaseLast(entry);
    entry.isDropped = true;
  }
  if (entry.isDropped) {
    entry.outline = value ? ValueOutline(value) : ValueOutline(program_.expr(id));
    return;
  }
  const Buffer* buffer = value.isTensor() ? &value.tensor().buffer() : nullptr;
  const bool costs = buffer == nullptr || (buffer->size() > kTinyBytes && !free_.contains(buffer));
  // Before the old value goes, since the two may share most of their parts.
  if (costs) lasts_.add(value);
  releaseLast(entry);
  entry.last = value;
  entry.isCounted = costs;
  if (!costs || entry.isCandidate || std::ranges::count(plan_.selection.outputs, id) > 0) return;
  entry.isCandidate = true;
  candidates_.emplace(rank_ += kRankStep, id);
}

void Histories::addEarlier(NodeId id, const Value& value, size_t times) {
  Entry& entry = entries_[id];
  if (times == 0 || entry.isEarlierDropped || entry.earlier.size() == limits::kHistory) return;
  if (!value) return dropEarlier(entry);
  if (entry.earlier.empty()) repeated_.push_back(id);
  for (size_t i = 0; i < times && entry.earlier.size() < limits::kHistory; ++i) {
    earlier_.add(entry.earlier.emplace_back(value));
  }
}

void Histories::dropEarlier(Entry& entry) {
  for (const Value& value : std::exchange(entry.earlier, {})) earlier_.remove(value);
  entry.isEarlierDropped = true;
}

void Histories::releaseLast(Entry& entry) {
  if (std::exchange(entry.isCounted, false)) lasts_.remove(entry.last);
  entry.last = {};
}

// Last values are read far more often than histories are.
void Histories::fitInto(double bytes) {
  for (; this->bytes() > bytes && !repeated_.empty(); repeated_.pop_back()) dropEarlier(entries_[repeated_.back()]);
  for (; this->bytes() > bytes && !candidates_.empty(); candidates_.pop()) {
    Entry& entry = entries_[candidates_.top().second];
    entry.isCandidate = false;
    if (!entry.isCounted) continue;
    entry.outline = ValueOutline(entry.last);
    entry.isDropped = true;
    releaseLast(entry);
  }
}

std::optional<std::vector<Value>> Histories::first(NodeId id) const {
  const Entry& entry = entries_[id];
  std::vector<Value> values = entry.earlier;
  if (values.size() == limits::kHistory) return values;
  if (entry.isDropped || entry.isEarlierDropped) return std::nullopt;
  values.push_back(entry.last);
  return values;
}

bool Histories::isSingle(NodeId id) const {
  const Program::Node& node = program_.nodes[id];
  return node.function == kNoId || (node.enclosure == kNoId ? !mainWasCalled_ : entries_[id].count == 1);
}

std::optional<std::span<const NodeId>> Histories::operandsOf(NodeId id) const {
  const Program::Node& node = program_.nodes[id];
  const Occasion& occasion = entries_[id].occasion;
  if (program_.isControl(id)) {
    if (occasion.source == kNoId || mainWasCalled_ || !isSingle(occasion.source)) return std::nullopt;
    return std::span(&occasion.source, 1);
  }
  const auto isAsRead = [&](NodeId operand) {
    const Program::Node& other = program_.nodes[operand];
    const bool isLocal = other.enclosure != kNoId && other.function == node.function;
    return isSingle(operand) || (isLocal && entries_[operand].occasion.call == occasion.call);
  };
  if (node.enclosure != kNoId && !std::ranges::all_of(node.arguments, isAsRead)) return std::nullopt;
  return std::span(node.arguments);
}

}  // namespace relayscope
