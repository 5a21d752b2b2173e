// Registers the `onnx.*` operators, and holds the checks that their rules share.
#include "core/ops/onnx/families.h"

#include "core/base/limits.h"
#include "core/ops/operators.h"

namespace relayscope {

void addOnnxOperators(Registry& registry) {
  for (const OnnxFamily family :
       {onnxAttentionOperators(), onnxControlOperators(), onnxDetectionOperators(), onnxIndexingOperators(),
        onnxMathOperators(), onnxQuantizationOperators(), onnxRecurrentOperators(), onnxReductionOperators(),
        onnxResizeOperators(), onnxSamplingOperators(), onnxShapeOperators(), onnxSignalOperators(),
        onnxWindowOperators()}) {
    declare(registry, family);
  }
}

void requireShape(const Call& call, size_t operand, const Shape& expected, std::string_view role) {
  if (!isGiven(call, operand)) return;
  require(shapesAgree(call.shape(operand), expected), role, " must have the shape ", expected, ", not ",
          call.shape(operand));
}

int64_t extentFrom(double number) {
  if (number >= 0 && number <= limits::kExtent) return static_cast<int64_t>(number);
  fail(number > 0 ? ErrorCode::Limit : ErrorCode::Type, "the result cannot have an extent of ", number);
}

}  // namespace relayscope
