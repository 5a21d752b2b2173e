// Structural equality of modules.
#pragma once

#include "core/ir/module.h"

namespace relayscope {

/// The same functions, with the same sharing, operators, attributes, inferred types and constants, whose floats may
/// differ by `tolerance`, relative. Variables' names, origins, `hash` and lines that nothing uses do not count.
bool structurallyEqual(const Module& left, const Module& right, double tolerance);

}  // namespace relayscope
