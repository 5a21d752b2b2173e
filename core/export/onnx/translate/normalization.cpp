// Normalisations and softmax.
#include <algorithm>

#include "core/export/onnx/translate/opsets.h"
#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {
namespace {

/// gamma (operand 1) or beta (2), or what stands for it if the call turns it off.
Wire parameter(const Site& c, size_t operand) {
  return c.flag(operand == 1 ? "scale" : "center") ? c[operand]
                                                   : expandLike(scalarLike(c[0], operand == 1 ? 1 : 0), c[operand]);
}

Wire scaleAndCenter(const Site& c, Wire x) {
  const auto perChannel = [&](size_t operand) { return cast(alongAxis(c[operand], c.axis(), x.rank()), x.dtype()); };
  if (c.flag("scale")) x = x * perChannel(1);
  return c.flag("center") ? x + perChannel(2) : x;
}

/// Squares of halves overflow, so they are summed in float32, as ONNX's own normalisations do.
Wire inFullPrecision(Wire x) { return x.dtype() == DType::Float64 ? x : toFloat(x); }

Wire standardize(const Site& c, Wire data, const Ints& axes) {
  const Wire x = inFullPrecision(data);
  const Wire centered = x - reduce("ReduceMean", x, axes, true);
  return centered / apply("Sqrt", reduce("ReduceMean", centered * centered, axes, true) + c.real("epsilon"));
}

Wire batchNorm(const Site& c) {
  Wire result;
  if (c.axis() == 1) {
    result = node("BatchNormalization", {c[0], parameter(c, 1), parameter(c, 2), c[3], c[4]}, c.shape(0))
                 .withReal("epsilon", c.real("epsilon"));
  } else {
    const auto statistic = [&](size_t operand) { return inFullPrecision(alongAxis(c[operand], c.axis(), c.rank(0))); };
    result =
        scaleAndCenter(c, (inFullPrecision(c[0]) - statistic(3)) / apply("Sqrt", statistic(4) + c.real("epsilon")));
  }
  return c.sketch.tuple({result, c[3], c[4]});
}

Wire layerNorm(const Site& c) {
  const size_t axis = c.axis();
  if (axis + 1 < c.rank(0) || !isAvailable(c[0], "LayerNormalization")) {
    return scaleAndCenter(c, standardize(c, c[0], numbers(axis, axis + 1)));
  }
  return c.give("LayerNormalization", {c[0], parameter(c, 1), c.flag("center") ? c[2] : Wire()})
      .withReal("epsilon", c.real("epsilon"));
}

Wire instanceNorm(const Site& c) {
  if (c.axis() == 1 && c.dtype(0) != DType::Float64) {
    return c.give("InstanceNormalization", {c[0], parameter(c, 1), parameter(c, 2)})
        .withReal("epsilon", c.real("epsilon"));
  }
  Ints axes = numbers(1, c.rank(0));
  std::erase(axes, c.axis());
  return scaleAndCenter(c, standardize(c, c[0], axes));
}

Wire groupNorm(const Site& c) {
  const size_t axis = c.axis();
  const int64_t groups = c.integer("num_groups");
  const Wire lanes = regroup(c[0], axis, c.rank(0), {list(c[0], groups), volume(c[0], axis) / groups});
  return scaleAndCenter(c, reshape(standardize(c, lanes, numbers(axis + 1, axis + 2)), extents(c[0])));
}

Wire localResponse(const Site& c) {
  const int64_t size = c.integer("size");
  const size_t axis = c.axis();
  // onnxruntime has it only for images, and for positive settings.
  if (axis == 1 && c.rank(0) == 4 && c.dtype(0) != DType::Float64 && c.real("alpha") > 0 && c.real("beta") > 0) {
    return apply("LRN", c[0])
        .with("size", size)
        .withReal("alpha", c.real("alpha"))
        .withReal("beta", c.real("beta"))
        .withReal("bias", c.real("bias"));
  }
  const Wire x = inFullPrecision(c[0]);
  const Wire squares = windowsAlong(padAxis(x * x, axis, size / 2, size / 2), axis, size, 1);
  const Wire base =
      reduce("ReduceSum", squares, numbers(axis + 1, axis + 2)) * (c.real("alpha") / size) + c.real("bias");
  return x / apply("Pow", base, scalarLike(x, c.real("beta")));
}

Wire l2Normalize(const Site& c) {
  const Wire x = inFullPrecision(c[0]);
  Ints axes = c.has("axis") ? c.integers("axis") : numbers(0, x.rank());
  for (int64_t& axis : axes) axis = static_cast<int64_t>(normalizeAxis(axis, x.rank()));
  return x / apply("Sqrt", maximum(reduce("ReduceSum", x * x, axes, true), c.real("eps")));
}

constexpr Rule kRules[] = {
    {"nn.batch_norm", batchNorm},
    {"nn.layer_norm", layerNorm},
    {"nn.instance_norm", instanceNorm},
    {"nn.group_norm", groupNorm},
    {"nn.lrn", localResponse},
    {"nn.l2_normalize", l2Normalize},
    {"nn.log_softmax nn.softmax nn.fast_softmax",
     [](const Site& c) { return apply(c.variant == 0 ? "LogSoftmax" : "Softmax", c[0]).with("axis", c.axis()); }},
};

}  // namespace

Rules normalizationRules() { return kRules; }

}  // namespace relayscope::to_onnx
