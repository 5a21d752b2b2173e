#include "core/passes/simplify/forms.h"

#include <algorithm>

namespace relayscope {

Expr binaryCall(std::string_view op, Expr left, Expr right) { return callOf(op, {std::move(left), std::move(right)}); }

Expr castTo(Expr data, DType dtype) { return callOf("cast", {std::move(data)}, {{"dtype", dtype}}); }

Expr reshapeTo(Expr data, const Shape& shape) {
  Attributes attributes = {{"newshape", Attribute::integers(shape)}};
  // Otherwise 0 would stand for the operand's own extent.
  if (std::ranges::count(shape, 0) > 0) attributes.emplace_back("allowzero", Attribute::flag(true));
  return callOf("reshape", {std::move(data)}, std::move(attributes));
}

Expr alongAxis(Expr vector, size_t axis, size_t rank) {
  const auto following = static_cast<int64_t>(rank - axis - 1);
  if (following == 0) return vector;
  return callOf("expand_dims", {std::move(vector)}, {{"axis", 1}, {"num_newaxis", following}});
}

size_t axisOf(const Expr& call, size_t rank) { return normalizeAxis(attributeOf(call, "axis").whole, rank); }

bool isStateful(const Expr& call) {
  return call->symbol == "nn.dropout" || (is(call->op, Family::Random) && is(call->op, Dialect::Onnx));
}

}  // namespace relayscope
