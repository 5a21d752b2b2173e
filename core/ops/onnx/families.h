// The families of `onnx.*` operators, one a file: what Relay cannot say, or says with other corner cases.
#pragma once

#include "core/ops/declare.h"
#include "core/ops/loops/rules.h"

namespace relayscope {

using OnnxFamily = std::span<const Declaration>;

OnnxFamily onnxAttentionOperators();
OnnxFamily onnxControlOperators();
OnnxFamily onnxDetectionOperators();
OnnxFamily onnxIndexingOperators();
OnnxFamily onnxMathOperators();
OnnxFamily onnxQuantizationOperators();
OnnxFamily onnxRecurrentOperators();
OnnxFamily onnxReductionOperators();
OnnxFamily onnxResizeOperators();
OnnxFamily onnxSamplingOperators();
OnnxFamily onnxShapeOperators();
OnnxFamily onnxSignalOperators();
OnnxFamily onnxWindowOperators();

/// An optional operand is left out at the end of the list, and written `()` elsewhere.
inline bool isGiven(const Call& call, size_t operand) {
  return operand < call.count() && !(call.type(operand).isTuple() && call.type(operand).parts().empty());
}

/// Fails unless the operand, if it is given, could have that shape.
void requireShape(const Call& call, size_t operand, const Shape& expected, std::string_view role);

/// A whole number as an extent. Fails for NaN and beyond the limit.
int64_t extentFrom(double number);

}  // namespace relayscope
