// The checks that the rules of `onnx.*` operators share.
#include "core/ops/onnx/families.h"

#include "core/base/limits.h"

namespace relayscope {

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
