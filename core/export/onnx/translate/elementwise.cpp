// Functions of one element, of two broadcast operands, and casts.
#include <cmath>
#include <numbers>

#include "core/base/elements.h"
#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/opsets.h"
#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {
namespace {

Wire truncate(Wire x) { return where(x < 0, apply("Ceil", x), apply("Floor", x)); }

Wire isInfinite(Wire x) { return node("IsInf", {x}, x.shape(), DType::Bool); }

Wire function(const Site& c) {
  constexpr const char* kNames[] = {"Acos", "Acosh", "Asin", "Asinh", "Atan",     "Atanh", "Cos", "Cosh",
                                    "Erf",  "Erf",   "Exp",  "Exp",   "Tanh",     "Tanh",  "Log", "Sigmoid",
                                    "Sin",  "Sinh",  "Sqrt", "Tan",   "Softplus", "Round", "Det"};
  return c.give(kNames[c.variant], {c[0]});
}

/// In float64, so that a power of the base gives a whole number.
Wire logarithm(const Site& c) {
  const Wire x = cast(c[0], DType::Float64);
  const Wire result = apply("Log", x) / (c.variant == 0 ? std::numbers::ln2 : std::numbers::ln10);
  const Wire whole = apply("Round", result);
  return where(equal(apply("Pow", scalarLike(x, c.variant == 0 ? 2 : 10), whole), x), whole, result);
}

/// expm1 and log1p. Near 0, where adding 1 would lose too much even in float64, each is x.
Wire nearZero(const Site& c) {
  const Wire x = cast(c[0], DType::Float64);
  const Wire series = x + x * x * (c.variant == 0 ? 0.5 : -0.5);
  return where(apply("Abs", x) < 1e-5, series, c.variant == 0 ? apply("Exp", x) - 1 : apply("Log", x + 1));
}

Wire rounding(const Site& c) {
  const Wire x = c[0];
  if (!isFloat(x.dtype())) return x;
  return c.variant < 2 ? apply(c.variant == 0 ? "Ceil" : "Floor", x) : c.variant == 2 ? roundAway(x) : truncate(x);
}

Wire classify(const Site& c) {
  const Wire x = isFloat(c.dtype(0)) ? c[0] : toFloat(c[0]);
  return c.variant == 0 ? isNan(x) : c.variant == 1 ? isInfinite(x) : ~(isNan(x) | isInfinite(x));
}

/// Engines have few kernels for uint64, and int64 wraps to the same bits.
Wire wrapping(Wire x) { return x.dtype() == DType::UInt64 ? toInt64(x) : x; }

Wire ringOperation(const Site& c) {
  const Wire x = wrapping(c[0]);
  const Wire y = wrapping(c[1]);
  if (c.variant == 2) return x * y;
  return x.dtype() == DType::Bool ? apply("Xor", x, y) : c.variant == 0 ? x + y : x - y;
}

/// floor_divide, trunc_divide, floor_mod, trunc_mod and mod.
Wire division(const Site& c) {
  const Wire x = c[0];
  const Wire y = c[1];
  const bool floors = c.variant == 0 || c.variant == 2;
  Wire quotient;
  if (isFloat(x.dtype())) {
    if (c.variant == 4) return apply("Mod", x, y).with("fmod", 1);
    quotient = floors ? apply("Floor", x / y) : truncate(x / y);
  } else {
    if (c.variant == 2) return floorMod(x, y);
    quotient = floors ? floorDivide(x, y) : apply("Div", x, y);
  }
  return c.variant < 2 ? quotient : x - quotient * y;
}

Wire exactFloorMod(const Site& c) {
  const Wire rest = apply("Mod", c[0], c[1]).with("fmod", 1);
  return where(((rest < 0) & (c[1] > 0)) | ((rest > 0) & (c[1] < 0)), rest + c[1], rest);
}

/// Engines raise integers by way of floats, so this squares and multiplies.
Wire power(const Site& c) {
  if (isFloat(c.dtype(0))) return apply("Pow", c[0], c[1]);
  Wire base = toInt64(c[0]);
  Wire exponent = toInt64(c[1]);
  const Wire one = integerLike(base, 1);
  Wire result = expandLike(cast(~(exponent < 0) | equal(apply("Abs", base), 1), DType::Int64), base);
  for (size_t bit = 0; bit < 8 * bytesPerElement(c.dtype(0)) && !isAll(exponent, 0); ++bit) {
    const Wire half = floorDivide(exponent, integerLike(base, 2));
    result = result * where(exponent > half + half, base, one);
    base = base * base;
    exponent = half;
  }
  return result;
}

Wire compare(const Site& c) {
  if (c.variant < 2) return c.variant == 0 ? equal(c[0], c[1]) : ~equal(c[0], c[1]);
  constexpr const char* kNames[] = {"Less", "Greater", "LessOrEqual", "GreaterOrEqual"};
  return apply(kNames[c.variant - 2], c[0], c[1]);
}

Wire logic(const Site& c) {
  constexpr const char* kNames[] = {"And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor"};
  if (c.variant >= 3 && c.dtype(0) != DType::Bool) return apply(kNames[c.variant], c[0], c[1]);
  return apply(kNames[c.variant % 3], toBool(c[0]), toBool(c[1]));
}

Wire shift(const Site& c) {
  if (isFloat(c.dtype(0))) refuse("on floats");
  if (c.variant == 0) return c.dtype(0) == DType::Bool ? c[0] & ~c[1] : shiftLeft(c[0], c[1]);
  return shiftRight(c[0], c[1]);
}

Wire perChannel(const Site& c) { return alongAxis(c[1], c.axis(), c.rank(0)); }

Wire leak(const Site& c) {
  const Wire x = c[0];
  const Wire slope = c.variant == 0 ? scalarLike(x, c.real("alpha")) : perChannel(c);
  if (!isFloat(x.dtype()) || x.dtype() == DType::Float64) return where(x > 0, x, x * slope);
  return c.variant == 0 ? apply("LeakyRelu", x).withReal("alpha", c.real("alpha")) : apply("PRelu", x, slope);
}

/// The bounds are what the kernel makes of the extremes, since it mends those that TVM printed short.
Wire clipToAttributes(const Site& c) {
  const auto bound = [&](bool isUpper) {
    const DType dtype = c.dtype(0);
    const Tensor extreme = isFloat(dtype) ? scalarOf(dtype, isUpper ? HUGE_VAL : -HUGE_VAL)
                           : dtype == DType::UInt64
                               ? scalarOf(dtype, isUpper ? UINT64_MAX : 0)
                               : scalarOf(dtype, isUpper ? highestValue(dtype) : lowestValue(dtype));
    return c.evaluatedOn(extreme);
  };
  return clip(c[0], bound(false), bound(true));
}

Wire clipOneSide(const Site& c) {
  const Wire far = scalarLike(c[0], c.flag("upper") ? lowestValue(c.dtype(0)) : highestValue(c.dtype(0)));
  const Wire low = c.flag("upper") ? far : c[1];
  const Wire high = c.flag("upper") ? c[1] : far;
  return c.rank(1) == 0 ? clip(c[0], low, high) : minimum(maximum(c[0], low), high);
}

Wire reinterpret(const Site& c) {
  if (c.dtype(0) != c.resultDType() && (isFloat(c.dtype(0)) || isFloat(c.resultDType()))) refuse("to or from floats");
  return c[0];
}

constexpr Rule kRules[] = {
    {"add subtract multiply", ringOperation},
    {"divide", [](const Site& c) { return apply("Div", c[0], c[1]); }},
    {"nn.bias_add", [](const Site& c) { return c[0] + perChannel(c); }},
    {"nn.relu", [](const Site& c) { return isFloat(c.dtype(0)) ? apply("Relu", c[0]) : maximum(c[0], 0); }},
    {"acos acosh asin asinh atan atanh cos cosh erf fast_erf exp fast_exp tanh fast_tanh log sigmoid sin sinh sqrt tan "
     "onnx.softplus onnx.round onnx.det",
     function},
    {"rsqrt",
     [](const Site& c) { return apply("Reciprocal", apply("Sqrt", cast(c[0], workingDType("Sqrt", c.dtype(0))))); }},
    {"log2 log10", logarithm},
    {"onnx.expm1 onnx.log1p", nearZero},
    {"ceil floor round trunc", rounding},
    {"abs", [](const Site& c) { return lowestValue(c.dtype(0)) == 0 ? c[0] : apply("Abs", c[0]); }},
    {"sign", [](const Site& c) { return apply("Sign", c[0]); }},
    {"negative", [](const Site& c) { return -wrapping(c[0]); }},
    {"isnan isinf isfinite", classify},
    {"logical_not", [](const Site& c) { return ~toBool(c[0]); }},
    {"bitwise_not", [](const Site& c) { return c.dtype(0) == DType::Bool ? ~c[0] : apply("BitwiseNot", c[0]); }},
    {"floor_divide trunc_divide floor_mod trunc_mod mod", division},
    {"onnx.floor_mod", exactFloorMod},
    {"power", power},
    {"maximum minimum", [](const Site& c) { return c.variant == 0 ? maximum(c[0], c[1]) : minimum(c[0], c[1]); }},
    {"equal not_equal less greater less_equal greater_equal", compare},
    {"logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor", logic},
    {"left_shift right_shift", shift},
    {"where", [](const Site& c) { return where(toBool(c[0]), wrapping(c[1]), wrapping(c[2])); }},
    {"nn.leaky_relu nn.prelu", leak},
    {"clip", clipToAttributes},
    {"onnx.clip", clipOneSide},
    {"reinterpret", reinterpret},
    {"annotation.bitpack_end annotation.bitpack_start annotation.cast_hint annotation.checkpoint "
     "annotation.compiler_begin annotation.compiler_end annotation.stop_fusion cast cast_like copy debug device_copy "
     "on_device onnx.expect onnx.require",
     [](const Site& c) { return c[0]; }},
    {"nn.dropout", [](const Site& c) { return c.sketch.tuple({c[0], expandLike(scalarLike(c[0], 1), c[0])}); }},
};

}  // namespace

Rules elementwiseRules() { return kRules; }

}  // namespace relayscope::to_onnx
