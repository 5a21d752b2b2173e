// What one call would have given with numbers in place of NaNs and infinities.
//
// A tensor's shadow holds, as float64, what its elements should have been. An overflow has its true value there. An
// infinity or NaN that stands for no number, such as log(0) or a bad input, stays as it is, and a finite element that
// depends on one is NaN, for "unknown".
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/backend/backend.h"
#include "core/ir/expr.h"
#include "core/run/shortcuts.h"

namespace relayscope {

/// Where a tensor's infinities came from, in the order of rising suspicion.
enum class InfinitySource : uint8_t {
  /// A mask, or a single number in the program.
  Intended,
  Computed,
  /// An input or a weight.
  Data,
};

/// One of the tensors among a call's operands.
struct ShadowedOperand {
  Tensor actual;
  /// No tensor if it is the same as `actual`.
  Tensor shadow;
  /// Which of the call's operands it is, or is a field of.
  size_t position;
  size_t nonFinite;
  InfinitySource source;
};

/// One for each tensor of a result, with no tensor where it is the same. Nothing if they cannot be worked out, as when
/// the result's shape is in doubt.
using Shadows = std::optional<std::vector<Tensor>>;

/// Whether the call only moves elements, or drops them.
bool onlyMoves(const ExprNode& call);
/// Whether it does so with that operand's, unlike those of a condition or of indices.
bool carries(const ExprNode& call, size_t position);

/// For a call that carries all its operands that have shadows. `shortcuts` keeps a loop from copying them in each
/// round.
Shadows moveShadows(NodeId id, const ExprNode& call, std::span<const Value> arguments,
                    std::span<const ShadowedOperand> operands, Shortcuts& shortcuts);

/// For any call. Of the operands' NaNs and infinities, only the first `doubted` are replaced.
Shadows computeShadows(const ExprNode& call, std::span<const Value> arguments,
                       std::span<const ShadowedOperand> operands, const Value& result, size_t doubted,
                       const Backend* backend);

}  // namespace relayscope
