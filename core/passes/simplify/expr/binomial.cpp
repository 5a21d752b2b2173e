// A quadratic form in two tensors, as a product.
//
//     %x * %x + 5f * %x * %y + 6f * %y * %y      =>      (%x + %y * 3f) * (%x + %y * 2f)
#include <cmath>

#include "core/base/elements.h"
#include "core/passes/simplify/expr/pattern.h"
#include "core/passes/simplify/expr/rewrites.h"
#include "core/passes/simplify/forms.h"

namespace relayscope {
namespace {

/// a x x, b x y and c y y, each in its spellings.
constexpr std::string_view kTerms[] = {"*a*xx|*x*ax|*xx", "*b*xy|*x*by|*y*bx|*xy", "*c*yy|*y*cy|*yy"};
constexpr std::string_view kSums = "++102|++120|++021";

/// NaN for anything but one number, which leads to no roots.
double coefficient(const Expr& constant) {
  if (!constant) return 1;
  return constant->value && constant->value.size() == 1 ? elementAt<double>(constant->value, 0) : NAN;
}

/// Whether the dtype has a factor's coefficient. Below this size doubles find an integer's exactly.
bool canHold(DType dtype, double value) {
  constexpr double kLargestInteger = 1 << 16;
  if (isFloat(dtype)) return std::abs(value) <= highestValue(dtype);
  return isInteger(dtype) && value == std::trunc(value) && std::abs(value) <= kLargestInteger;
}

}  // namespace

Match factorBinomial(Rewriter& rewriter, const Expr& root) {
  const std::optional<Captures> found = matchPattern(root, kSums, kTerms);
  if (!found) return {};
  Expr x = (*found)['x'];
  Expr y = (*found)['y'];
  double a = coefficient((*found)['a']);
  const double b = coefficient((*found)['b']);
  double c = coefficient((*found)['c']);
  if (c == 1 && a > 1) {
    std::swap(x, y);
    std::swap(a, c);
  }
  const double spread = std::sqrt(b * b - 4 * a * c);
  const double p = (b + spread) / (2 * a);
  const double q = (b - spread) / (2 * a);
  const Type type = rewriter.type(root);
  const DType dtype = type.dtype();
  if (!type.isTensor() || !canHold(dtype, a) || !canHold(dtype, p) || !canHold(dtype, q)) return {found->inner};

  const auto factor = [&](double weight) {
    return binaryCall("add", x, binaryCall("multiply", y, scalarConstant(dtype, weight)));
  };
  const Expr first = factor(p);
  const Expr product = binaryCall("multiply", first, roundTo(dtype, p) == roundTo(dtype, q) ? first : factor(q));
  const Expr scaled = binaryCall("multiply", scalarConstant(dtype, a), product);
  return {found->inner, rewriter.type(scaled) == type ? scaled : nullptr};
}

}  // namespace relayscope
