// Crops and regions of an image, and the suppression of overlapping boxes.
#include <bit>

#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {
namespace {

/// Resamples axis 1 of a stack of images, each between its own `start` and `end`, as cropSampling() does.
Wire cropAxis(const Site& c, Wire images, Wire start, Wire end, int64_t count, Wire& isOutside) {
  const Wire last = toFloat(extent(images, 1) - 1);
  const Wire length = last * (end - start);
  const Wire steps = toFloat(positions(list(last, count)));
  const Wire source = start * last + (count > 1 ? length * (1 / static_cast<double>(count - 1)) * steps : length / 2);
  isOutside = (source < 0) | (source > last);
  const auto pixels = [&](Wire index) {
    const Wire inside = unsqueeze(toInt64(minimum(maximum(index, 0), last)), 2);
    return node("GatherND", {images, inside}, withExtent(images.shape(), 1, count)).with("batch_dims", 1);
  };
  if (c.says("method", "nearest_neighbor")) return pixels(roundAway(source));
  const Wire below = apply("Floor", source);
  const Wire share = unsqueeze(source - below, Ints{2, 3});
  return pixels(below) * (-share + 1) + pixels(below + 1) * share;
}

Wire cropAndResize(const Site& c) {
  if (c.text("method").ends_with("cubic")) refuse("with cubic interpolation");
  const Layout layout = Layout::of(c, "layout");
  const Ints size = c.extents("crop_size", 2, 0);
  const auto side = [&](int64_t i) { return slice(toFloat(c[1]), 1, i, i + 1); };
  Wire outsideRows;
  Wire outsideColumns;
  Wire x = transpose(gather(toFloat(toCanonical(c[0], layout)), 0, toInt64(c[2])), {0, 3, 1, 2});
  x = transpose(cropAxis(c, x, side(1), side(3), size[1], outsideColumns), {0, 3, 2, 1});
  x = transpose(cropAxis(c, x, side(0), side(2), size[0], outsideRows), {0, 2, 1, 3});
  const Wire isOutside = unsqueeze(outsideRows, Ints{1, 3}) | unsqueeze(outsideColumns, Ints{1, 2});
  return fromCanonical(where(isOutside, c.real("extrapolation_value"), x), layout);
}

Wire alignRegions(const Site& c, Wire images, Wire regions, Wire indices, int64_t samples, bool isAligned) {
  const Ints size = c.extents("pooled_size", 2, 1);
  return node("RoiAlign", {images, cast(regions, images.dtype()), toInt64(indices)},
              {regions.shape()[0], images.shape()[1], size[0], size[1]})
      .with("output_height", size[0])
      .with("output_width", size[1])
      .withAny("sampling_ratio", samples > 0 ? samples : 0)
      .withReal("spatial_scale", c.real("spatial_scale"))
      .withText("mode", c.text("mode"))
      .withText("coordinate_transformation_mode", isAligned ? "half_pixel" : "output_half_pixel");
}

Wire alignRelaysRegions(const Site& c) {
  // ONNX takes the largest weighted corner, and TVM the largest sample.
  if (c.says("mode", "max")) refuse("with the mode max");
  // TVM divides by way of a reciprocal, whose rounding can add a sample to a bin.
  const Ints size = c.extents("pooled_size", 2, 1);
  if (c.integer("sample_ratio") <= 0 && !std::has_single_bit(static_cast<uint64_t>(elementCount(size)))) {
    refuse("without a sample_ratio at this pooled_size");
  }
  const Layout layout = Layout::of(c, "layout");
  const Wire indices = flatten(slice(c[1], 1, 0, 1));
  return fromCanonical(
      alignRegions(c, toCanonical(c[0], layout), slice(c[1], 1, 1, 5), indices, c.integer("sample_ratio"), false),
      layout);
}

Wire maxPoolRegions(const Site& c) {
  const Wire regions = concatenate({cast(unsqueeze(c[2], 1), c.dtype(0)), cast(c[1], c.dtype(0))}, 1);
  return c.give("MaxRoiPool", {c[0], regions})
      .with("pooled_shape", c.extents("pooled_size", 2, 1))
      .withReal("spatial_scale", c.real("spatial_scale"));
}

Wire suppress(const Site& c) {
  const auto setting = [&](size_t i) {
    return c[i] ? cast(flatten(c[i]), i == 2 ? DType::Int64 : DType::Float32) : Wire();
  };
  return node("NonMaxSuppression", {toFloat(c[0]), toFloat(c[1]), setting(2), setting(3), setting(4)}, c.resultShape(),
              DType::Int64)
      .withAny("center_point_box", c.flag("center_point_box"));
}

constexpr Rule kRules[] = {
    {"image.crop_and_resize", cropAndResize},
    {"vision.roi_align", alignRelaysRegions},
    {"onnx.roi_align",
     [](const Site& c) { return alignRegions(c, c[0], c[1], c[2], c.integer("sampling_ratio"), c.flag("aligned")); }},
    {"onnx.max_roi_pool", maxPoolRegions},
    {"onnx.non_max_suppression", suppress},
};

}  // namespace

Rules detectionRules() { return kRules; }

}  // namespace relayscope::to_onnx
