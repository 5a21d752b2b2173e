#include "core/run/holdings.h"

#include <algorithm>

namespace relayscope {
namespace {

/// About what a tensor or a compound value takes beside its contents.
constexpr double kBytesPerPart = 128;

}  // namespace

void Holdings::count(const Value& value, int change) {
  for (pending_.assign(1, &value); !pending_.empty();) {
    const Value& part = *pending_.back();
    pending_.pop_back();
    if (!part || part.kind() == ValueKind::Reference) continue;
    const Buffer* buffer = part.isTensor() ? &part.tensor().buffer() : nullptr;
    if (buffer != nullptr && (buffer->source() != nullptr || free_.contains(buffer))) continue;
    const auto entry =
        holders_.try_emplace(buffer != nullptr ? static_cast<const void*>(buffer) : &part.fields()).first;
    entry->second += change;
    if (entry->second != std::max(change, 0)) continue;
    if (change < 0) holders_.erase(entry);
    bytes_ += change * (kBytesPerPart + static_cast<double>(buffer != nullptr ? buffer->size() : 0));
    for (const Value& field : part.fields()) pending_.push_back(&field);
  }
}

}  // namespace relayscope
