// The sizes beyond which input is refused. docs/limits.md explains them to users.
#pragma once

#include <cstddef>
#include <cstdint>

namespace relayscope::limits {

/// Brackets, branches and functions within one another, in text, types, attributes and patterns.
inline constexpr size_t kNesting = 256;
/// Parts of one type, each use of a shared part counted. An ONNX sequence is a tuple, and a loop may build it.
inline constexpr size_t kTypeParts = size_t{1} << 20;
/// Of Relay's `split`.
inline constexpr size_t kSections = size_t{1} << 17;
inline constexpr size_t kRank = 32;
inline constexpr int64_t kExtent = INT32_MAX;
/// Elements that a shape may describe, whether or not a tensor of it is ever allocated.
inline constexpr int64_t kElements = int64_t{1} << 53;
inline constexpr int64_t kTensorBytes = INT32_MAX;
/// What all the entries of a compressed archive may expand to.
inline constexpr int64_t kArchiveBytes = INT32_MAX;
/// Rounds in a row of a loop that shows no sign of ending.
inline constexpr size_t kAimlessRounds = 1'000'000;
/// A bound that is further away stands for none, as the greatest integer does in an exported while loop.
inline constexpr double kFarthestBound = 1e9;
/// Rounds or nested calls in a row without a sign of ending that may hold any amount of memory.
inline constexpr size_t kUnweighedRounds = 32;
/// Bytes of tensors that more of them may pile up, beside what the trace keeps for history.
inline constexpr int64_t kLoopBytes = int64_t{1536} << 20;
/// Calls under way at once. Tail calls do not count.
inline constexpr size_t kCallDepth = 250'000;
/// Local values of all the calls under way.
inline constexpr size_t kLiveLocals = 8'000'000;
/// Values of one node that a trace's history holds.
inline constexpr size_t kHistory = 1000;

}  // namespace relayscope::limits
