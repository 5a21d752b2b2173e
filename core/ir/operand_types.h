// Types for the constants and parameters that a text leaves without one, going by a call that uses them.
#pragma once

#include "core/ir/call.h"

namespace relayscope {

/// The type that the operand must have, or Unknown.
Type requiredOperandType(const Call& call, size_t operand);

/// One that fits, or Unknown. It serves to generate a value, and a value that is given may have another.
Type likelyOperandType(const Call& call, size_t operand);

}  // namespace relayscope
