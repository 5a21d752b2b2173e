// Resizing, sampling and detection.
#include "core/base/elements.h"
#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

/// Relay's image.resize2d in place of `general`, where it enlarges an image by whole factors in the same way.
Term preferRelayResize(Term general, Term data, Term scales, std::string_view mode, std::string_view transform,
                       bool floors) {
  if (!general.isStatic() || !data.isStatic() || data.rank() != 4 || data.dtype() != DType::Float32) return general;
  const Shape& from = data.shape();
  const Shape& to = general.shape();
  if (elementCount(to) == 0 || to[0] != from[0] || to[1] != from[1] || to[2] % from[2] != 0 || to[3] % from[3] != 0)
    return general;
  const auto factor = [&](size_t axis) { return static_cast<double>(to[axis]) / static_cast<double>(from[axis]); };
  const bool scaled = scales.known() != nullptr && scales.known()->size() > 0;
  if (scaled && elementsOf<double>(*scales.known()) != std::vector{1.0, 1.0, factor(2), factor(3)}) return general;
  const bool repeats = mode == "nearest" && transform == "asymmetric" && floors;
  const bool blends =
      mode == "linear" && (transform == "half_pixel" || transform == "align_corners" || transform == "asymmetric");
  if ((!repeats && !blends) || to[2] == 1 || to[3] == 1) return general;
  return call("image.resize2d", {data},
              {{"size", Ints{to[2], to[3]}},
               {"method", repeats ? "nearest_neighbor" : "linear"},
               {"coordinate_transformation_mode", transform},
               {"rounding_method", repeats ? "floor" : "round"}});
}

/// Upsample, and Resize in opset 10.
Term upsample(Node& node) {
  const Term data = node.input(0);
  const std::vector<double> listed = node.reals("scales");
  const Term scales =
      listed.empty() ? node.input(1) : node.build().constant(tensorOf(DType::Float32, {std::ssize(listed)}, listed));
  const std::string_view mode = node.choice("mode", {"nearest", "linear", "bilinear"}) == 0 ? "nearest" : "linear";
  const Term general =
      call("onnx.resize", {data, Term(), scales},
           {{"mode", mode}, {"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "legacy"}});
  return preferRelayResize(general, data, scales, mode, "asymmetric", true);
}

Term resize(Node& node) {
  if (node.opset() < 11) return upsample(node);
  const Term data = node.input(0);
  const Term region = node.optional(1);
  const std::string_view mode = node.text("mode", "nearest");
  const std::string_view transform = node.text("coordinate_transformation_mode", "half_pixel");
  const std::string_view rounding = node.text("nearest_mode", "round_prefer_floor");
  const std::string_view policy = node.text("keep_aspect_ratio_policy", "stretch");
  const Term general = call(
      "onnx.resize", {data, transform == "tf_crop_and_resize" ? region : Term(), node.optional(2), node.optional(3)},
      {{"mode", mode},
       {"coordinate_transformation_mode", transform},
       {"nearest_mode", rounding},
       {"cubic_coeff_a", node.real("cubic_coeff_a", -0.75)},
       {"exclude_outside", node.flag("exclude_outside")},
       {"extrapolation_value", node.real("extrapolation_value", 0)},
       {"antialias", node.flag("antialias")},
       {"keep_aspect_ratio_policy", policy},
       {"axes", node.integers("axes")}});
  if (policy != "stretch" || node.flag("exclude_outside")) return general;
  return preferRelayResize(general, data, node.optional(2), mode, transform, rounding == "floor");
}

Term gridSample(Node& node) {
  constexpr const char* kModes[] = {"linear", "linear", "nearest", "cubic", "cubic"};
  return call("onnx.grid_sample", {node.input(0), node.input(1)},
              {{"mode", kModes[node.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"})]},
               {"padding_mode", node.text("padding_mode", "zeros")},
               {"align_corners", node.flag("align_corners")}});
}

/// The translation, plus each column of the matrices times the coordinate that it belongs to.
Term affineGrid(Node& node) {
  const Term matrices = node.input(0);
  const Term size = node.input(1);
  if (!size.isStatic() || (size.extent(0) != 4 && size.extent(0) != 5))
    refuse("its size does not have 4 or 5 elements");
  const int64_t rank = size.extent(0) - 2;
  const auto column = [&](int64_t index) { return unsqueeze(pick(matrices, 2, index), 1, rank); };
  Term grid = column(rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Term count = castLike(pick(size, 0, axis + 2), matrices);
    const Term doubled = countTo(count) * 2;
    const Term places =
        node.flag("align_corners") ? doubled / withNumber("maximum", count - 1, 1) : (doubled + 1) / count;
    grid = grid + alongAxis(places - 1, axis, rank + 1) * column(rank - 1 - axis);
  }
  return grid;
}

Term roiAlign(Node& node) {
  constexpr std::string_view kTransform = "coordinate_transformation_mode";
  const bool aligned =
      node.has(kTransform) ? node.choice(kTransform, {"half_pixel", "output_half_pixel"}) == 0 : node.opset() >= 16;
  return call("onnx.roi_align", {node.input(0), node.input(1), node.input(2)},
              {{"pooled_size", Ints{node.integer("output_height", 1), node.integer("output_width", 1)}},
               {"spatial_scale", node.real("spatial_scale", 1)},
               {"sampling_ratio", node.integer("sampling_ratio", 0)},
               {"mode", node.text("mode", "avg")},
               {"aligned", aligned}});
}

Term maxRoiPool(Node& node) {
  const Term regions = node.input(1);
  return call("onnx.max_roi_pool", {node.input(0), slice(regions, 1, 1, 5), cast(pick(regions, 1, 0), DType::Int64)},
              {{"pooled_size", node.integers("pooled_shape")}, {"spatial_scale", node.real("spatial_scale", 1)}});
}

Term suppress(Node& node) {
  return call("onnx.non_max_suppression",
              {node.input(0), node.input(1), node.optional(2), node.optional(3), node.optional(4)},
              {{"center_point_box", node.flag("center_point_box")}});
}

Term imageScaler(Node& node) {
  const Term image = node.input(0);
  const Term result = image * node.real("scale", 1);
  const std::vector<double> bias = node.reals("bias");
  if (bias.empty()) return result;
  expectShape(image, {kAnyExtent, std::ssize(bias), kAnyExtent, kAnyExtent}, "for this bias, the image");
  return call("nn.bias_add", {result, node.build().constant(tensorOf(image.dtype(), {std::ssize(bias)}, bias))});
}

/// `border` is left, top, right and bottom. `scale` is the result's height and width, and overrides the last two.
Term crop(Node& node) {
  const Term image = node.input(0);
  expectShape(image, Shape(4, kAnyExtent), "the image");
  const Ints border = node.extents("border", 4, 0);
  const Ints sizes = node.integers("scale").empty() ? Ints() : node.extents("scale", 2, 0);
  Builder& build = node.build();
  // A split fails where the crop does not fit, and a slice would quietly give less.
  const auto along = [&](Term data, int64_t axis, int64_t before, int64_t after) {
    const Term rest = extentOf(data, axis) - build.integer(before);
    const Term kept = sizes.empty() ? rest - build.integer(after) : build.integer(sizes[static_cast<size_t>(axis - 2)]);
    return field(call("onnx.split", {data, listOf({build.integer(before), kept, rest - kept})}, {{"axis", axis}}), 1);
  };
  return along(along(image, 2, border[1], border[3]), 3, border[0], border[2]);
}

constexpr Converter kConverters[] = {
    {"AffineGrid", affineGrid, kWidened},
    {"Crop", crop},
    {"GridSample", gridSample},
    {"ImageScaler", imageScaler, kWidened},
    {"MaxRoiPool", maxRoiPool},
    {"NonMaxSuppression", suppress},
    {"Resize", resize},
    {"RoiAlign", roiAlign},
    {"Upsample", upsample},
    {"com.microsoft.GridSample", gridSample},
};

}  // namespace

Converters visionConverters() { return kConverters; }

}  // namespace relayscope::onnx
