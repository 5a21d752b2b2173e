// The sizes beyond which input is refused. docs/limits.md explains them to users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace relayscope::limits {

/// Brackets, branches and functions within one another, in text, types, attributes and patterns.
inline constexpr size_t kNesting = 256;
/// Parts of one type, each use of a shared part counted.
inline constexpr size_t kTypeParts = size_t{1} << 17;
inline constexpr size_t kRank = 32;
inline constexpr int64_t kExtent = INT32_MAX;
/// Elements that a shape may describe, whether or not a tensor of it is ever allocated.
inline constexpr int64_t kElements = int64_t{1} << 53;
inline constexpr int64_t kTensorBytes = INT32_MAX;
/// What all the entries of a compressed archive may expand to.
inline constexpr int64_t kArchiveBytes = INT32_MAX;
/// Function calls in one run, which bounds its loops too.
inline constexpr size_t kCalls = 1'000'000;
/// Calls under way at once. Tail calls do not count.
inline constexpr size_t kCallDepth = 250'000;
/// Local values of all the calls under way.
inline constexpr size_t kLiveLocals = 8'000'000;
/// Values of one node that a trace's history holds.
inline constexpr size_t kHistory = 1000;

}  // namespace relayscope::limits
