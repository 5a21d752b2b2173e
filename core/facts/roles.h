// Telling what a parameter is for from how the program uses it. Roles decide the values that a seed
// generates, so what this gives must never change.
#pragma once

#include <vector>

#include "core/ir/deduce.h"
#include "core/ir/program.h"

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

std::vector<Role> findRoles(const Program& program, const std::vector<Deduction>& deductions,
                            const std::vector<NodeId>& parameters);

}  // namespace relayscope
