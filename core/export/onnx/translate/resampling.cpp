// Resizing, and reading an image at computed coordinates.
#include <algorithm>

#include "core/base/elements.h"
#include "core/base/lists.h"
#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/rule.h"
#include "core/ops/network/resize.h"

namespace relayscope::to_onnx {
namespace {

using Coordinates = Interpolation::Coordinates;
using Method = Interpolation::Method;
using Rounding = Interpolation::Rounding;

/// The extent that a resize gives a spatial axis of the canonical `x`.
Wire resizedExtent(const Site& c, const Resize& resize, Wire x, size_t i) {
  if (resize.axes[i].output != kAnyExtent) return list(x, resize.axes[i].output);
  if (c.op().findSpec("size") != nullptr) return slice(asList(c[1]), 0, i, i + 1);
  const Wire length = toFloat(extent(x, 2 + i));
  if (c.count() > 1) return toInt64(roundAway(length * toFloat(asScalar(c[1 + i]))));
  constexpr const char* kScales[] = {"scale_d", "scale_h", "scale_w"};
  return toInt64(apply("Round", length * c.real(kScales[3 - resize.axes.size() + i])));
}

/// By the kernel's own tables, in its order.
Wire resample(Wire x, size_t axis, const AxisSampling& sampling) {
  const auto tap = [&](size_t first) {
    Ints indices;
    std::vector<double> weights;
    for (size_t i = first; i < sampling.indices.size(); i += sampling.taps) {
      indices.push_back(static_cast<int64_t>(sampling.indices[i]));
      weights.push_back(sampling.weights[i]);
    }
    const Wire picked = gather(x, axis, list(x, indices));
    if (sampling.taps == 1) return picked;
    return picked * alongAxis(x->sketch->literal(tensorOf(x.dtype(), {std::ssize(weights)}, weights)), axis, x.rank());
  };
  Wire sum = tap(0);
  for (size_t i = 1; i < sampling.taps; ++i) sum = sum + tap(i);
  return sum;
}

bool onlyRepeats(const AxisSampling& sampling, const Stretch& axis) {
  if (axis.output % axis.input != 0) return false;
  const auto factor = static_cast<size_t>(axis.output / axis.input);
  for (size_t i = 0; i < sampling.indices.size(); ++i) {
    if (sampling.indices[i] != i / factor) return false;
  }
  return true;
}

Wire resizeTo(Wire x, const Wires& lengths, const char* mode, const char* coordinates) {
  Wires all = extents(x, 0, 2);
  for (const Wire length : lengths) all.push_back(length);
  return node("Resize", {x, {}, {}, concatenate(all, 0)}, mapped(all, knownExtent))
      .withText("mode", mode)
      .withText("coordinate_transformation_mode", coordinates);
}

Wire resizeByTables(const Resize& resize, Wire x, const Wires& lengths) {
  const std::vector<AxisSampling> tables =
      mapped(resize.axes, [&](const Stretch& axis) { return samplingOf(resize.how, axis); });
  bool repeats = resize.how.method == Method::Nearest && resize.how.coordinates != Coordinates::Crop;
  for (size_t i = 0; repeats && i < tables.size(); ++i) repeats = onlyRepeats(tables[i], resize.axes[i]);
  if (repeats) return resizeTo(x, lengths, "nearest", "asymmetric").withText("nearest_mode", "floor");
  for (size_t i = tables.size(); i-- > 0;) x = resample(x, 2 + i, tables[i]);
  for (size_t i = 0; i < tables.size(); ++i) {
    const Wire isOutside = toBool(list(x, Ints(tables[i].outside.begin(), tables[i].outside.end())));
    if (!isAll(isOutside, 0)) x = where(alongAxis(isOutside, 2 + i, x.rank()), resize.how.fill, x);
  }
  return x;
}

/// samplingOf() for an open axis. ONNX's nearest neighbour breaks ties otherwise.
Wire nearestPositions(const Interpolation& how, Wire input, Wire output) {
  const Wire places = positions(output);
  const Wire x = toFloat(places);
  const Wire scale = toFloat(input) / toFloat(output);
  Wire source = (x + 0.5) * scale - (how.coordinates == Coordinates::TfHalfPixel ? 0 : 0.5);
  if (how.coordinates == Coordinates::Asymmetric) source = scale * x;
  if (how.coordinates == Coordinates::AlignCorners) source = toFloat(input - 1) / toFloat(maximum(output - 1, 1)) * x;
  if (how.coordinates == Coordinates::PyTorchHalfPixel) source = where(output < 2, 0, source);
  const bool isHalfway = how.rounding == Rounding::PreferFloor || how.rounding == Rounding::PreferCeil;
  const double slack = isHalfway ? 0.5 : 1e-5;
  const bool floors = how.rounding == Rounding::Floor || how.rounding == Rounding::PreferCeil;
  Wire index = toInt64(how.rounding == Rounding::Round ? roundAway(source)
                       : floors                        ? apply("Floor", source + slack)
                                                       : apply("Ceil", source - slack));
  if (how.repeats && how.coordinates == Coordinates::Asymmetric) {
    index = where(equal(floorMod(output, input), 0), places * input / output, index);
  }
  return minimum(maximum(index, 0), input - 1);
}

Wire resizeCanonical(const Site& c, const Resize& resize, Wire x) {
  const Interpolation& how = resize.how;
  Wires lengths;
  bool isFixed = how.coordinates != Coordinates::Crop || c.count() == 1 || c.known(2) != nullptr;
  bool shrinks = false;
  for (const Stretch& axis : resize.axes) {
    shrinks = shrinks || axis.output < axis.input;
    lengths.push_back(resizedExtent(c, resize, x, lengths.size()));
    isFixed = isFixed && axis.input != kAnyExtent && axis.output != kAnyExtent;
  }
  // Engines have cubics only for planes. onnxruntime also removes the transposes around one, and then cannot shrink it.
  const bool hasCubic =
      lengths.size() == 2 && (!isFixed || !shrinks || std::ranges::is_sorted(resize.layout.gatheringOrder()));
  // Truncating to integers shows the last bit.
  const bool isNative = how.method != Method::Nearest && how.coordinates <= Coordinates::PyTorchHalfPixel &&
                        isFloat(resize.dtype) && (how.method == Method::Linear || hasCubic);
  if (isNative) {
    constexpr const char* kCoordinates[] = {"half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel"};
    const Wire result = resizeTo(x, lengths, how.method == Method::Linear ? "linear" : "cubic",
                                 kCoordinates[static_cast<size_t>(how.coordinates)]);
    return how.method == Method::Linear
               ? result
               : result.withReal("cubic_coeff_a", how.alpha).withAny("exclude_outside", how.excludeOutside);
  }
  if (isFixed) return resizeByTables(resize, x, lengths);
  if (how.method != Method::Nearest || how.coordinates == Coordinates::Crop) refuse("in this mode on open axes");
  for (size_t i = 0; i < lengths.size(); ++i) x = gather(x, 2 + i, nearestPositions(how, extent(x, 2 + i), lengths[i]));
  return x;
}

Wire resizeImage(const Site& c) {
  const Resize resize = resizeOf(c);
  const Wire result = resizeCanonical(c, resize, toFloat(toCanonical(c[0], resize.layout)));
  // Only then is there nothing that the cast to the result's dtype would have to wrap.
  const bool staysInRange =
      resize.how.method != Method::Cubic && resize.how.coordinates != Coordinates::Crop && resize.dtype == c.dtype(0);
  return fromCanonical(staysInRange ? cast(result, resize.dtype) : result, resize.layout);
}

Wire onnxResize(const Site& c) {
  const auto filled = [&](size_t operand) {
    return c[operand] && elementCount(c.shape(operand)) != 0 ? c[operand] : Wire();
  };
  const Wire region =
      filled(1) && c.says("coordinate_transformation_mode", "tf_crop_and_resize") ? toFloat(c[1]) : Wire();
  Wire sizes = filled(3) ? toInt64(c[3]) : Wire();
  Wire scales = filled(2) && !sizes ? toFloat(c[2]) : Wire();
  if (c.says("coordinate_transformation_mode", "tf_half_pixel_for_nn")) refuse("with tf_half_pixel_for_nn");
  std::string_view rounding = c.text("nearest_mode");
  if (rounding == "legacy") {
    const Wire shrinks = scales && scales.known() != nullptr ? c.sketch.literal(*scales.known()) : Wire();
    const bool grows = !c.says("mode", "nearest") || (shrinks && isAll(shrinks < 1, 0));
    if (!grows && !(shrinks && isAll(shrinks > 1, 0))) refuse("with the rounding of opset 10 at these scales");
    rounding = grows ? "floor" : "ceil";
  }
  // ONNX's checker multiplies in float64, where 0.7F of 10 falls short of 7. The sizes then say the same.
  if (scales && scales.known() != nullptr && c.integers("axes").empty() && isStatic(c.shape(0))) {
    const Wire given = c.sketch.literal(*scales.known());
    const Wire from = list(given, c.shape(0));
    const Wire to = list(given, c.resultShape());
    const auto wide = [](Wire x) { return cast(x, DType::Float64); };
    if (!isAll(wide(given) * wide(from) < wide(to), 0) && isAll(equal(toFloat(to) / toFloat(from), given), 1)) {
      sizes = to;
      scales = {};
    }
  }
  const bool copies = c.says("mode", "nearest") || isFloat(c.dtype(0));
  const Wire result = c.give("Resize", {copies ? c[0] : toFloat(c[0]), region, scales, sizes})
                          .withText("mode", c.text("mode"))
                          .withText("coordinate_transformation_mode", c.text("coordinate_transformation_mode"))
                          .withText("nearest_mode", rounding)
                          .withReal("cubic_coeff_a", c.real("cubic_coeff_a"))
                          .withReal("extrapolation_value", c.real("extrapolation_value"))
                          .withAny("exclude_outside", c.flag("exclude_outside"))
                          .withAny("antialias", c.flag("antialias"));
  if (!c.says("keep_aspect_ratio_policy", "stretch"))
    result.withText("keep_aspect_ratio_policy", c.text("keep_aspect_ratio_policy"));
  if (const Ints axes = c.integers("axes"); !axes.empty()) result.with("axes", axes);
  return copies ? result : saturate(apply("Round", result), c.dtype(0));
}

Wire affineGrid(const Site& c) {
  const Shape& shape = c.resultShape();
  const auto term = [&](int64_t column) { return unsqueeze(slice(c[0], 2, column, column + 1), 3); };
  const auto points = [&](size_t axis) {
    const Wire steps = cast(alongAxis(positions(list(c[0], shape[axis])), axis, 4), DType::Float64);
    return cast(steps * ((2 - 1e-7) / static_cast<double>(shape[axis] - 1)) - 1, c.dtype(0));
  };
  return term(0) * points(3) + term(1) * points(2) + term(2);
}

Wire sampleGrid(const Site& c) {
  const bool isRelays = c.variant == 0;
  if (!isRelays && !c.flag("normalized")) refuse("with coordinates in pixels");
  // ONNX rounds a tie before it reflects, and TVM after.
  if (c.says("method", "nearest") && c.says("padding_mode", "reflection") && !c.flag("align_corners")) {
    refuse("with nearest neighbours reflected at the edges");
  }
  std::string_view mode = c.text(isRelays ? "method" : "mode");
  if (mode.starts_with("bi")) mode.remove_prefix(2);
  const Wire grid = cast(isRelays ? moveAxis(c[1], 1, c.rank(1) - 1) : c[1], c.dtype(0));
  return c.give("GridSample", {c[0], grid})
      .withText("mode", mode)
      .withText("padding_mode", c.text("padding_mode"))
      .with("align_corners", c.flag("align_corners"));
}

constexpr Rule kRules[] = {
    {"image.resize1d image.resize2d image.resize3d dyn.image.resize2d nn.upsampling nn.upsampling3d dyn.nn.upsampling "
     "dyn.nn.upsampling3d",
     resizeImage},
    {"onnx.resize", onnxResize},
    {"image.affine_grid", affineGrid},
    {"image.grid_sample onnx.grid_sample", sampleGrid},
};

}  // namespace

Rules resamplingRules() { return kRules; }

}  // namespace relayscope::to_onnx
