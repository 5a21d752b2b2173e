// Computing a call ahead of any run.
#pragma once

#include "core/ir/deduce.h"
#include "core/ir/sizes.h"

namespace relayscope {

/// A constant or a tuple of constants with the call's value, by the reference kernel, which gives the same bits on
/// every machine. It is null if the result would take more than `mostBytes`, or if the call fails, which is for a run
/// to report. Each operand needs a value, unless the operator reads only types.
Expr evaluateCall(const Expr& call, std::span<const Deduction> operands, int64_t mostBytes);

/// What a result may take beyond its operands. A larger one is cheaper to compute in each run than to hold.
inline constexpr int64_t kMostFoldedGrowth = int64_t{256} << 20;

}  // namespace relayscope
