// Dequantising keeps the order of the values, so an order can be found without it.
//
//     %0 = qnn.dequantize(%x, 2f, 0);      =>      argmax(%x, axis=[1])
//     argmax(%0, axis=[1])
#include <algorithm>

#include "core/base/elements.h"
#include "core/passes/simplify/expr/rewrites.h"
#include "core/passes/simplify/forms.h"

namespace relayscope {
namespace {

/// Whether the call compares elements along that axis.
bool comparesAlong(const Expr& call, size_t axis, size_t rank) {
  if (call->symbol == "argsort") return axisOf(call, rank) == axis;
  const std::vector<Attribute>& axes = attributeOf(call, "axis").items;
  const bool listed =
      std::ranges::any_of(axes, [&](const Attribute& each) { return normalizeAxis(each.whole, rank) == axis; });
  return axes.empty() || listed != (attributeOf(call, "exclude").whole != 0);
}

/// Whether the elements that are compared share one zero point and one scale. A scale that is computed counts as
/// positive.
bool keepsOrder(Rewriter& rewriter, const Expr& root, const Expr& dequantize) {
  const Expr& scale = dequantize->operands[1];
  if (isConstant(scale) &&
      !std::ranges::all_of(elementsOf<double>(scale->value), [](double each) { return each > 0; })) {
    return false;
  }
  const auto isSingle = [&](const Expr& operand) {
    return rewriter.type(operand).isTensor() && elementCount(rewriter.type(operand).shape()) == 1;
  };
  if (isSingle(scale) && isSingle(dequantize->operands[2])) return true;
  const size_t rank = rewriter.type(dequantize).shape().size();
  return rank > 0 && !comparesAlong(root, axisOf(dequantize, rank), rank);
}

}  // namespace

Match orderQuantized(Rewriter& rewriter, const Expr& root) {
  if (root->symbol != "argmax" && root->symbol != "argmin" && root->symbol != "argsort") return {};
  const Expr& dequantize = root->operands[0];
  if (!isCall(dequantize, "qnn.dequantize") || !rewriter.type(root).isTensor()) return {};
  if (!keepsOrder(rewriter, root, dequantize)) return {};
  return {{dequantize}, callOf(root->symbol, {dequantize->operands[0]}, root->attributes)};
}

}  // namespace relayscope
