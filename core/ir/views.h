// Which operators only look at their data in another way.
#pragma once

#include "core/ir/operator.h"

namespace relayscope {

/// Whether it gives a view of its first operand wherever the strides allow, and so leaves a deferred one deferred.
inline bool givesView(const Operator* op) {
  return is(op, Family::Movement) && op->reads == Reads::Views && is(op, Computation::Copy, Computation::Pick);
}

}  // namespace relayscope
