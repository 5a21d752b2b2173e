// Equality of modules and of values.
#pragma once

#include "core/ir/module.h"
#include "core/ir/value.h"

namespace relayscope {

/// The same functions, with the same sharing, operators, attributes, inferred types and constants, whose floats may
/// differ by `tolerance`, relative. Variables' names, origins, `hash` and lines that nothing uses do not count.
bool structurallyEqual(const Module& left, const Module& right, double tolerance);

/// Whether two tensors, or tuples of them, have the same types and bits, whatever their strides. False for all else.
bool haveSameBits(const Value& left, const Value& right);

}  // namespace relayscope
