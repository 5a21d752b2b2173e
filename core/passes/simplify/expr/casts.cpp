// Casts and clips that change no value.
//
//     int8 cast to int16, then to int32                   =>      int8 cast to int32
//     int32 clipped to [0, 255], cast to uint8 and back   =>      int32 clipped to [0, 255]
//     uint8 clipped to [0, 255]                           =>      uint8
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/passes/simplify/evaluate.h"
#include "core/passes/simplify/expr/rewrites.h"
#include "core/passes/simplify/forms.h"

namespace relayscope {
namespace {

/// Looking further back for a clip would take quadratic time in a long run of casts.
constexpr size_t kMostCasts = 16;

/// Of a cast that is well typed.
DType targetOf(const Expr& cast) { return parseDType(attributeOf(cast, "dtype").text).value_or(DType::Float32); }

/// What is known of a tensor's elements.
struct Values {
  static Values allOf(DType dtype) { return {dtype, lowestValue(dtype), highestValue(dtype)}; }

  DType dtype;
  double least;
  double most;
};

bool spans(DType dtype, const Values& values) {
  return lowestValue(dtype) <= values.least && values.most <= highestValue(dtype);
}

bool holdsExactly(DType dtype, const Values& values) {
  if (isFloat(values.dtype)) {
    return dtype == values.dtype || (isFloat(dtype) && bytesPerElement(dtype) > bytesPerElement(values.dtype));
  }
  if (!isFloat(dtype)) return spans(dtype, values);
  // If a float holds the odd number next to the largest, it holds every integer below.
  const double odd = 2 * std::ceil(std::max(-values.least, values.most) / 2) - 1;
  constexpr double kExactDoubles = 0x1p53;
  return odd < kExactDoubles && roundTo(dtype, odd) == odd;
}

/// Whether a cast to `middle` and on to `target` gives what one cast would, but for a float's rounding.
bool canSkip(const Values& values, DType middle, DType target) {
  if (holdsExactly(middle, values)) return true;
  if (!spans(middle, values)) {
    // Wrapping twice is wrapping once, to the narrower dtype.
    return isInteger(values.dtype) && isInteger(middle) && isInteger(target) &&
           bytesPerElement(target) <= bytesPerElement(middle);
  }
  if (isFloat(middle))
    return isFloat(target) && bytesPerElement(middle) >= std::min<size_t>(4, bytesPerElement(target));
  return isInteger(middle) && isInteger(target);
}

/// TVM's notion: signed integers come before unsigned ones, and those before floats.
bool isWidening(DType from, DType to) {
  const auto kind = [](DType dtype) { return isSignedInteger(dtype) ? 0 : isFloat(dtype) ? 2 : 1; };
  const auto bits = [](DType dtype) { return dtype == DType::Bool ? 1 : 8 * bytesPerElement(dtype); };
  return (from == DType::BFloat16) == (to == DType::BFloat16) && kind(from) <= kind(to) && bits(from) <= bits(to);
}

/// The dtypes that must still be passed through, of those of a run of casts on clipped values.
std::vector<DType> neededCasts(const Values& clipped, const std::vector<DType>& casts) {
  std::vector<DType> needed;
  Values values = clipped;
  for (size_t i = 0; i < casts.size(); ++i) {
    const bool last = i + 1 == casts.size();
    if (last ? casts[i] == values.dtype : spans(casts[i], clipped) && canSkip(values, casts[i], casts[i + 1])) continue;
    needed.push_back(casts[i]);
    values = spans(casts[i], values) ? Values{casts[i], values.least, values.most} : Values::allOf(casts[i]);
  }
  return needed;
}

Tensor extremesOf(DType dtype) {
  if (isUnsignedInteger(dtype)) return tensorOf<int64_t>(dtype, {2}, {0, -1});
  if (isFloat(dtype)) return tensorOf<double>(dtype, {2}, {-HUGE_VAL, HUGE_VAL});
  return tensorOf<double>(dtype, {2}, {lowestValue(dtype), highestValue(dtype)});
}

}  // namespace

Match dropSameCast(Rewriter& rewriter, const Expr& root) {
  if (root->symbol != "cast" || !rewriter.type(root).isTensor()) return {};
  return {.replacement = rewriter.type(root->operands[0]) == rewriter.type(root) ? root->operands[0] : nullptr};
}

Match mergeCasts(Rewriter& rewriter, const Expr& root) {
  if (root->symbol != "cast" || !isCall(root->operands[0], "cast") || !rewriter.type(root).isTensor()) return {};
  const Expr& first = root->operands[0];
  const Type& data = rewriter.type(first->operands[0]);
  if (!data.isTensor()) return {};
  const DType middle = targetOf(first);
  const bool skips = isWidening(data.dtype(), middle) && canSkip(Values::allOf(data.dtype()), middle, targetOf(root));
  return {{first}, skips ? castTo(first->operands[0], targetOf(root)) : nullptr};
}

Match dropCastsAfterClip(Rewriter& rewriter, const Expr& root) {
  if (root->symbol != "cast") return {};
  Match match;
  std::vector<DType> casts;
  Expr node = root;
  for (; isCall(node, "cast") && casts.size() < kMostCasts; node = match.inner.back()) {
    casts.insert(casts.begin(), targetOf(node));
    match.inner.push_back(node->operands[0]);
  }
  if (!isCall(node, "clip") || !rewriter.type(node).isTensor()) return {};
  const Values clipped = {rewriter.type(node).dtype(), attributeOf(node, "a_min").number,
                          attributeOf(node, "a_max").number};
  const std::vector<DType> needed = neededCasts(clipped, casts);
  if (needed.size() == casts.size() || !(clipped.least <= clipped.most)) return match;
  for (const DType dtype : needed) node = castTo(node, dtype);
  match.replacement = node;
  return match;
}

Match dropIdleClip(Rewriter& rewriter, const Expr& root) {
  if (root->symbol != "clip" || !rewriter.type(root).isTensor()) return {};
  // Back ends look for a clip after these.
  const Expr& data = root->operands[0];
  if (isCall(data, "qnn.requantize") || isCall(data, "qnn.add")) return {};
  const Tensor extremes = extremesOf(rewriter.type(root).dtype());
  const Deduction operand = Deduction::of(extremes);
  const Expr clipped = evaluateCall(root, {&operand, 1}, kMostFoldedGrowth);
  return {.replacement = clipped && std::ranges::equal(clipped->value.bytes(), extremes.bytes()) ? data : nullptr};
}

}  // namespace relayscope
