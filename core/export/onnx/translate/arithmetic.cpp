#include "core/export/onnx/translate/arithmetic.h"

#include <cmath>
#include <numbers>

#include "core/export/onnx/translate/arrange.h"

namespace relayscope::to_onnx {
namespace {

Wire shiftBits(Wire x, Wire count, const char* direction) {
  const Wire places = cast(floorMod(count, integerLike(count, 64)), DType::UInt64);
  const Wire shifted = toInt64(apply("BitShift", cast(x, DType::UInt64), places).withText("direction", direction));
  const Wire isAllOut = (count < 0) | (count > 63);
  return isAll(isAllOut, 0) ? shifted : where(isAllOut, 0, shifted);
}

}  // namespace

Wire clip(Wire x, Wire low, Wire high) { return node("Clip", {x, low, high}, x.shape()); }

Wire saturate(Wire x, DType dtype) {
  return cast(clip(x, scalarLike(x, lowestValue(dtype)), scalarLike(x, highestValue(dtype))), dtype);
}

Wire roundAway(Wire x) {
  const Wire size = apply("Abs", x);
  const Wire whole = apply("Floor", size);
  return where(size - whole < 0.5, whole, whole + 1) * apply("Sign", x);
}

Wire floorMod(Wire x, Wire divisor) {
  const Wire known = isAll(equal(divisor, 0), 0) ? folded("floor_mod", {x, divisor}) : Wire();
  return known ? known : apply("Mod", x, divisor);
}

Wire floorDivide(Wire x, Wire divisor) {
  const Wire quotient = isAll(equal(divisor, 0), 0) ? x / divisor : apply("Div", x, divisor);
  if (!isSignedInteger(x.dtype())) return quotient;
  return where(equal(x - quotient * divisor, floorMod(x, divisor)), quotient, quotient - 1);
}

Wire shiftLeft(Wire x, Wire count) {
  const Wire known = folded("left_shift", {toInt64(x), toInt64(count)});
  return known ? known : shiftBits(x, toInt64(count), "LEFT");
}

Wire shiftRight(Wire x, Wire count) {
  if (!isSignedInteger(x.dtype())) return shiftBits(x, toInt64(count), "RIGHT");
  // ONNX shifts only unsigned integers, so a negative one is shifted as its complement.
  const Wire wide = toInt64(x);
  const Wire isNegative = wide < 0;
  const auto flipped = [&](Wire value) { return where(isNegative, integerLike(wide, -1) - value, value); };
  return flipped(shiftBits(flipped(wide), toInt64(count), "RIGHT"));
}

Wire reduceToExtreme(bool isLargest, Wire x, const Ints& axes, bool keepDims) {
  const Wire found = reduce(isLargest ? "ReduceMax" : "ReduceMin", x, axes, keepDims);
  return isFloat(x.dtype()) ? found + reduce("ReduceSum", where(isNan(x), x, scalarLike(x, 0)), axes, keepDims) : found;
}

Wire sortingKeys(Wire x) {
  if (!isFloat(x.dtype())) return x;
  const DType wider = bytesPerElement(x.dtype()) == 2 ? DType::Float32 : DType::Float64;
  return where(isNan(x), HUGE_VAL, minimum(cast(x, wider), highestValue(wider)));
}

Wire logAddExp(Wire x, Wire y) {
  return where(equal(x, y), x + std::numbers::ln2, maximum(x, y) + apply("Softplus", -apply("Abs", x - y)));
}

}  // namespace relayscope::to_onnx
