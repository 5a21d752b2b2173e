// Arithmetic that ONNX has no single operator for, or only one that rounds otherwise.
#pragma once

#include "core/export/onnx/translate/nodes.h"

namespace relayscope::to_onnx {

/// `low` and `high` are scalars.
Wire clip(Wire x, Wire low, Wire high);
/// To the finite range of `dtype`, and then cast to it.
Wire saturate(Wire x, DType dtype);
/// With ties away from zero.
Wire roundAway(Wire x);
/// Of integers.
Wire floorMod(Wire x, Wire divisor);
Wire floorDivide(Wire x, Wire divisor);
/// A count that is negative, or 64 or more, shifts every bit out. The result is int64.
Wire shiftLeft(Wire x, Wire count);
Wire shiftRight(Wire x, Wire count);
/// A NaN spreads, where ONNX leaves that to the engine.
Wire reduceToExtreme(bool isLargest, Wire x, const Ints& axes, bool keepDims = false);
/// Numbers that sort as the elements do in Relay, where a NaN comes after the infinity.
Wire sortingKeys(Wire x);
Wire logAddExp(Wire x, Wire y);

}  // namespace relayscope::to_onnx
