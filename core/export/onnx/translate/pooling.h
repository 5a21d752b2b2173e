// Pools on canonical tensors, for the operators that are built on one.
#pragma once

#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {

/// The pool that a call's attributes describe, of a tensor like its first operand. Integers may come out wider.
Wire pool(const Site& c, Wire stored);

}  // namespace relayscope::to_onnx
