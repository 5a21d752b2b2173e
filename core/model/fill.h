// Generated values. They are part of what a shared seed reproduces, so what this file gives must never change.
#pragma once

#include <string_view>

#include "core/ir/value.h"

namespace relayscope {

/// What a tensor is for, which sets the range of its values.
struct Role {
  enum class Kind : uint8_t {
    Data,
    /// `size` is how many products each output sums.
    Weight,
    Bias,
    Scale,
    /// A variance, a divisor, or the operand of a root or logarithm.
    Positive,
    /// `size` is how many things there are to pick from.
    Index,
    QuantizationScale,
    /// The scale of a sum of quantised products.
    AccumulatorScale,
    ZeroPoint,
  };

  Kind kind = Kind::Data;
  int64_t size = 1;
};

/// `type` is static.
Value generateValue(uint64_t seed, std::string_view name, const Type& type, Role role);

}  // namespace relayscope
