#include "core/run/live_values.h"

#include <algorithm>

namespace relayscope {
namespace {

/// A value that has been passed stays for so many moves, and for longer while such values are few and small.
constexpr size_t kRecentMoves = 4;
constexpr size_t kFewValues = 256;
constexpr double kSmallBytes = 4 << 20;
constexpr size_t kRecentSteps = 4;

}  // namespace

double bytesOf(const Value& value) {
  if (value.isTensor()) return value.tensor().isDeferred() ? 0 : static_cast<double>(value.tensor().byteSize());
  double bytes = 0;
  if (value.isTuple()) {
    for (const Value& field : value.fields()) bytes += bytesOf(field);
  }
  return bytes;
}

LiveValues::LiveValues(const FlatGraph& graph) : positions_(graph.size(), kNoId), lastUses_(graph.order().size()) {
  for (const NodeId id : graph.order()) {
    const uint32_t position = graph[id].position;
    positions_[id] = lastUses_[position] = position;
    for (const NodeId user : graph[id].users) lastUses_[position] = std::max(lastUses_[position], graph[user].position);
  }
}

Value LiveValues::find(NodeId id) const {
  if (const auto held = values_.find(positions_[id]); held != values_.end()) return held->second;
  const auto step = std::ranges::find(steps_, positions_[id], &std::pair<uint32_t, Value>::first);
  return step == steps_.end() ? Value() : step->second;
}

void LiveValues::moveTo(NodeId id) {
  if (positions_[id] == kNoId) return;
  ++moves_;
  stops_.push_back(positions_[id]);
  if (stops_.size() > kRecentMoves) stops_.pop_front();
  // A reader who has gone back for good starts a new pass.
  dropFromPosition(std::ranges::max(stops_) + 1);
  for (; !live_.empty() && live_.begin()->first < stops_.back(); live_.erase(live_.begin())) {
    const uint32_t position = live_.begin()->second;
    passed_.push_back({position, moves_, bytesOf(values_.at(position))});
    passedBytes_ += passed_.back().bytes;
  }
  dropPassed();
}

void LiveValues::dropPassed() {
  const auto isTooMuch = [&] { return passed_.size() > kFewValues || passedBytes_ > kSmallBytes; };
  for (; !passed_.empty() && passed_.front().move + kRecentMoves <= moves_ && isTooMuch(); passed_.pop_front()) {
    const uint32_t position = passed_.front().position;
    passedBytes_ -= passed_.front().bytes;
    // It may have been dropped and computed again since.
    if (!live_.contains({lastUses_[position], position})) values_.erase(position);
  }
}

void LiveValues::add(NodeId id, const Value& value) {
  const uint32_t position = positions_[id];
  if (position == kNoId || stops_.empty()) return;
  if (lastUses_[position] >= stops_.back()) {
    values_[position] = value;
    live_.emplace(lastUses_[position], position);
    return;
  }
  steps_.emplace_back(position, value);
  if (steps_.size() > kRecentSteps) steps_.pop_front();
}

void LiveValues::dropFrom(NodeId id) { dropFromPosition(positions_[id]); }

void LiveValues::dropFromPosition(uint32_t first) {
  for (auto held = values_.lower_bound(first); held != values_.end(); held = values_.erase(held))
    live_.erase({lastUses_[held->first], held->first});
  std::erase_if(steps_, [&](const auto& step) { return step.first >= first; });
}

}  // namespace relayscope
