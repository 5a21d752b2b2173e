// Quantised arithmetic. QuantizeLinear and the QLinear operators round otherwise than TVM, so its steps are spelt out.
#include "core/ops/network/qnn/quantization.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/elements.h"
#include "core/base/lists.h"
#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/pooling.h"

namespace relayscope::to_onnx {
namespace {

/// A scale and a zero point, shaped to be broadcast to their tensor.
struct Levels {
  Wire scale;
  Wire zero;
};

Wire toInt32(Wire x) { return cast(x, DType::Int32); }

/// From operand `first` and the one after it. `axis` is as written, for data of `rank`.
Levels levelsOf(const Site& c, size_t first, int64_t axis = 0, size_t rank = 1) {
  const auto shaped = [&](Wire x) {
    // These are settings, even if they came as parameters, and fixed-point factors are made from them.
    const int64_t count = elementCount(x.shape());
    const Shape shape = count == 1 ? Shape() : withExtent(Shape(rank - normalizeAxis(axis, rank), 1), 0, count);
    return x.known() != nullptr ? c.sketch.literal(x.known()->rowMajor().reshaped(shape)) : reshape(x, shape);
  };
  return {toFloat(shaped(c[first])), toInt32(shaped(c[first + 1]))};
}

Levels dataLevels(const Site& c) { return levelsOf(c, 1, c.integer("axis"), c.rank(0)); }

Wire minusZero(Wire x, Wire zero) { return isAll(zero, 0) ? toInt32(x) : toInt32(x) - zero; }

Wire quantize(Wire reals, const Levels& to, DType dtype) {
  const Wire x = toFloat(reals);
  // TVM multiplies by the rounded reciprocal of a single scale, and takes a NaN to the highest level.
  const Wire steps = to.scale.rank() == 0
                         ? x * toFloat(scalarLike(cast(x, DType::Float64), 1) / cast(to.scale, DType::Float64))
                         : x / to.scale;
  Wire shifted = roundAway(steps) + toFloat(to.zero);
  if (bytesPerElement(dtype) == 4) shifted = cast(shifted, DType::Float64);
  const Wire highest = scalarLike(shifted, highestValue(dtype));
  return cast(where(shifted < highest, maximum(shifted, lowestValue(dtype)), highest), dtype);
}

Wire dequantize(Wire x, const Levels& from) {
  const DType dtype = x.dtype();
  const bool isNative = bytesPerElement(dtype) == 1 && from.scale.rank() == 0 && from.zero.rank() == 0 &&
                        isAll((from.zero < lowestValue(dtype)) | (from.zero > highestValue(dtype)), 0);
  if (isNative) return node("DequantizeLinear", {x, from.scale, cast(from.zero, dtype)}, x.shape(), DType::Float32);
  return toFloat(minusZero(x, from.zero)) * from.scale;
}

/// multiplyAndShift() of fixed_point.h. The operands are int64.
Wire multiplyAndShift(Wire value, Wire multiplier, Wire left, Wire right, TieRounding rounding) {
  const Wire one = integerLike(value, 1);
  const Wire product = value * where(right > 31, 0, shiftLeft(multiplier, left));
  const Wire unit = shiftLeft(one, minimum(right, 31) + 31);
  Wire sum = product + unit / 2;
  if (rounding == TieRounding::ToNearest) sum = sum - toInt64(product < 0);
  return toInt32((sum - floorMod(sum, unit)) / unit);
}

/// `shape` is that of the factors.
Wire multiplyByFactors(Wire x, const std::vector<FixedPoint>& factors, const Shape& shape, TieRounding rounding) {
  const Wire multipliers =
      reshape(list(x, mapped(factors, [](FixedPoint each) -> int64_t { return each.multiplier; })), shape);
  const Wire shifts = reshape(list(x, mapped(factors, [](FixedPoint each) -> int64_t { return each.shift; })), shape);
  return multiplyAndShift(toInt64(x), multipliers, maximum(shifts, 0), maximum(-shifts, 0), rounding);
}

Wire fixedPointMultiply(Wire x, FixedPoint factor) {
  if (factor.multiplier != 1 << 30 || factor.shift > 0 || factor.shift < -30 || bytesPerElement(x.dtype()) > 4) {
    return multiplyByFactors(bytesPerElement(x.dtype()) > 4 ? x : toInt32(x), {factor}, {}, TieRounding::Upward);
  }
  const double half = int64_t{1} << -factor.shift;
  const Wire sum = toInt64(toInt32(x) + half);
  return toInt32((sum - floorMod(sum, scalarLike(sum, 2 * half))) / (2 * half));
}

/// Requantization::unclamped().
Wire rescale(Wire x, const Levels& from, const Levels& to, TieRounding rounding = TieRounding::Upward) {
  if (from.scale.known() == nullptr || to.scale.known() == nullptr) {
    refuse("with a scale that is unbound or computed in the run");
  }
  const double unit = knownReal(to.scale);
  const std::vector<FixedPoint> factors =
      mapped(elementsOf<double>(*from.scale.known()), [&](double scale) { return FixedPoint::of(scale / unit); });
  Wire scaled = minusZero(x, from.zero);
  if (factors.size() > 1 || rounding != TieRounding::Upward) {
    scaled = multiplyByFactors(scaled, factors, from.scale.shape(), rounding);
  } else if (!isAll(from.scale, unit)) {
    scaled = fixedPointMultiply(scaled, factors[0]);
  }
  return isAll(to.zero, 0) ? scaled : scaled + to.zero;
}

Wire clampTo(Wire x, DType dtype) {
  if (bytesPerElement(dtype) < 4) return saturate(x, dtype);
  return cast(isSignedInteger(dtype) ? x : maximum(x, 0), dtype);
}

Wire requantize(const Site& c) {
  const Levels from = dataLevels(c);
  const Levels to = levelsOf(c, 3);
  const TieRounding rounding = c.says("rounding", "TONEAREST") ? TieRounding::ToNearest : TieRounding::Upward;
  const bool isSingle = c.says("compute_dtype", "float32");
  if (!isSingle && !c.says("compute_dtype", "float64"))
    return clampTo(rescale(c[0], from, to, rounding), c.resultDType());
  const auto real = [&](Wire x) { return cast(x, isSingle ? DType::Float32 : DType::Float64); };
  const Wire ratios = real(cast(from.scale, DType::Float64) / cast(to.scale, DType::Float64));
  const Wire exact = (real(c[0]) - real(from.zero)) * ratios + real(to.zero);
  Wire whole = apply("Floor", exact + 0.5);
  if (rounding == TieRounding::ToNearest) whole = where(exact < 0, apply("Ceil", exact - 0.5), whole);
  return saturate(cast(whole, DType::Float64), c.resultDType());
}

Wire dequantizeTo(const Site& c) {
  const Wire reals = dequantize(c[0], dataLevels(c));
  return bytesPerElement(c.resultDType()) < 4 ? saturate(reals, c.resultDType()) : reals;
}

Wire throughFloat(const Site& c) {
  constexpr const char* kNames[] = {"Abs", "Erf", "Exp", "Log", "Sigmoid", "Tanh", "Sqrt", "Sqrt"};
  const Levels from = levelsOf(c, 1);
  const DType dtype = c.dtype(0);
  if (bytesPerElement(dtype) == 1 && c.known(1) != nullptr && c.known(2) != nullptr && c.known(3) != nullptr &&
      c.known(4) != nullptr) {
    // A table of the kernel's results, as TVM makes, since an engine's last bit could change a level.
    const Wire table = c.evaluatedOn(tensorOf(dtype, {256}, numbers(0, 256)));
    return gather(table, 0, toInt32(c[0]));
  }
  const Wire x = dequantize(c[0], from);
  Wire y = c.variant == 8 ? x * clip(x + 3, scalarLike(x, 0), scalarLike(x, 6)) / 6 : apply(kNames[c.variant], x);
  if (c.variant == 7) y = scalarLike(x, 1) / y;
  return quantize(y, levelsOf(c, 3), dtype);
}

Wire leakyRelu(const Site& c) {
  const Levels from = levelsOf(c, 1);
  const Levels to = levelsOf(c, 3);
  const Wire scaled = rescale(c[0], from, to);
  const Wire offset = fixedPointMultiply(to.zero, FixedPoint::of(1 - c.real("alpha")));
  const Wire leaked = fixedPointMultiply(scaled, FixedPoint::of(c.real("alpha"))) + offset;
  return clampTo(where(toInt32(c[0]) < from.zero, leaked, scaled), c.dtype(0));
}

/// shiftSoftmax() of the kernel.
Wire softmax(const Site& c) {
  const Ints axis = numbers(c.axis(), c.axis() + 1);
  const double one = std::min<double>(std::round(1 / static_cast<float>(knownReal(c[1]))), INT32_MAX);
  const auto halved = [](Wire value, int64_t times) {
    return floorDivide(value, integerLike(value, int64_t{1} << times));
  };
  const auto wrap = [](Wire value) { return toInt64(toInt32(value)); };
  const Wire x = toInt64(c[0]) - toInt64(reduce("ReduceMax", c[0], axis, true));
  const Wire exponent = x + halved(x, 1) - halved(x, 4);
  const Wire halvings = minimum(maximum(-exponent / one, 0), 20);
  const Wire most = reduce("ReduceMax", halvings, axis, true);
  const Wire powers = wrap(shiftLeft(halved(exponent + halvings * one, 1) + one, most - halvings));
  const Wire steps = halved(wrap(integerLike(x, 1 << 30) / wrap(reduce("ReduceSum", powers, axis, true)) * powers), 23);
  const Levels to = levelsOf(c, 3);
  return clampTo(rescale(steps, {scalarLike(to.scale, 1.0 / 128), scalarLike(to.zero, 0)}, to), c.dtype(0));
}

/// qnn.add, qnn.subtract and qnn.mul.
Wire combine(const Site& c) {
  const auto side = [&](size_t i) {
    return levelsOf(c, 2 + 2 * i, c.rank(i) <= 1 ? 0 : c.integer(i == 0 ? "lhs_axis" : "rhs_axis"), c.rank(i));
  };
  const Levels left = side(0);
  const Levels right = side(1);
  const Levels to = levelsOf(c, 6);
  const Wire none = scalarLike(to.zero, 0);
  if (c.variant == 2) {
    const Wire product = minusZero(c[0], left.zero) * minusZero(c[1], right.zero);
    return clampTo(rescale(product, {left.scale * right.scale, none}, to), c.dtype(0));
  }
  const Wire first = rescale(c[0], left, to);
  const Wire second = rescale(c[1], right, {to.scale, none});
  return clampTo(c.variant == 0 ? first + second : first - second, c.dtype(0));
}

Wire join(const Site& c) {
  const Levels to = levelsOf(c, 3);
  Wires parts = c[0]->fields;
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto setting = [&](size_t operand) { return asScalar(c[operand]->fields[i]); };
    const Levels from = {scalarLike(to.scale, knownReal(setting(1))), toInt32(setting(2))};
    parts[i] = clampTo(rescale(parts[i], from, to), c.resultDType());
  }
  return concatenate(parts, c.axis("axis", parts[0].rank()));
}

Wire multiplyPerAxis(const Site& c) {
  const size_t rank = c.rank(0);
  Ints axes = c.integers("axes");
  for (int64_t& axis : axes) axis = static_cast<int64_t>(normalizeAxis(axis, rank));
  if (std::ranges::adjacent_find(axes, std::greater_equal()) != axes.end()) refuse("with axes that do not rise");
  Ints others = numbers(0, rank);
  for (const int64_t axis : axes) std::erase(others, axis);
  const auto spread = [&](size_t operand) { return unsqueeze(toInt64(c[operand]), others); };
  const Wire x = toInt64(c[0]);
  const Wire left = c.flag("is_lshift_required") ? spread(2) : integerLike(x, 0);
  return multiplyAndShift(x, spread(1), left, spread(3), TieRounding::Upward);
}

Wire simulate(const Site& c) {
  const Wire x = c[0];
  const Wire code = toInt64(asScalar(c[1]));
  const auto perChannel = [&](Wire values) {
    values = cast(flatten(values), x.dtype());
    if (x.rank() == 0 || values.shape()[0] == 1) return asScalar(slice(values, 0, 0, 1));
    return gather(values, 0, floorMod(positionsAlong(x, c.axis()), extent(values, 0)));
  };
  const auto byCode = [&](double forInt8, double forUInt8, double forInt32) {
    return where(equal(code, 1), forInt8, where(equal(code, 2), forUInt8, scalarLike(x, forInt32)));
  };
  const Wire changed = c.variant == 1 ? (x - perChannel(c[3])) * perChannel(c[2])
                                      : clip(roundAway(x / perChannel(c[2])) + perChannel(c[3]),
                                             byCode(INT8_MIN, 0, INT32_MIN), byCode(INT8_MAX, UINT8_MAX, INT32_MAX));
  return where((code < 1) | (code > 3), x, changed);
}

Wire simulateSteps(const Site& c) {
  if (c.integer("kind") == 0) return c[0];
  const auto operand = [&](size_t i) { return cast(c[i], c.dtype(0)); };
  return roundAway(maximum(minimum(c[0] / operand(1), operand(3)), operand(2))) * operand(1);
}

Wire onnxQuantize(const Site& c) {
  const Wire x = toFloat(c[0]);
  const DType dtype = c.dtype(2);
  if (bytesPerElement(dtype) == 1 && elementCount(c.shape(1)) == 1 && elementCount(c.shape(2)) == 1) {
    return node("QuantizeLinear", {x, toFloat(asScalar(c[1])), asScalar(c[2])}, x.shape(), dtype);
  }
  const DType wide = bytesPerElement(dtype) < 4 ? DType::Float32 : DType::Float64;
  return saturate(cast(apply("Round", x / toFloat(c[1])), wide) + cast(c[2], wide), dtype);
}

Wire quantizeDynamically(const Site& c) {
  const Wire levels = node("DynamicQuantizeLinear", {c[0]}, c.shape(0), DType::UInt8);
  return c.sketch.tuple({levels, nextOutput(levels, {}, DType::Float32), nextOutput(levels, {}, DType::UInt8)});
}

constexpr Rule kRules[] = {
    {"qnn.quantize", [](const Site& c) { return quantize(c[0], dataLevels(c), c.resultDType()); }},
    {"qnn.dequantize", dequantizeTo},
    {"qnn.requantize", requantize},
    {"qnn.abs qnn.erf qnn.exp qnn.log qnn.sigmoid qnn.tanh qnn.sqrt qnn.rsqrt qnn.hardswish", throughFloat},
    {"qnn.leaky_relu", leakyRelu},
    {"qnn.softmax", softmax},
    {"qnn.add qnn.subtract qnn.mul", combine},
    {"qnn.concatenate", join},
    {"qnn.avg_pool2d",
     [](const Site& c) { return clampTo(pool(c, rescale(c[0], levelsOf(c, 1), levelsOf(c, 3))), c.dtype(0)); }},
    {"fixed_point_multiply",
     [](const Site& c) {
       return fixedPointMultiply(
           c[0], {static_cast<int32_t>(c.integer("multiplier")), static_cast<int32_t>(c.integer("shift"))});
     }},
    {"fixed_point_multiply_per_axis", multiplyPerAxis},
    {"qnn.simulated_quantize qnn.simulated_dequantize", simulate},
    {"relay.op.annotation.simulated_quantize", simulateSteps},
    {"onnx.quantize", onnxQuantize},
    {"onnx.dynamic_quantize", quantizeDynamically},
};

}  // namespace

Rules quantizationRules() { return kRules; }

}  // namespace relayscope::to_onnx
