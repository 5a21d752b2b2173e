// Convolutions: plain, transposed, deformable and causal.
#include <algorithm>

#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/convert/geometry.h"

namespace relayscope::onnx {
namespace {

std::string operatorFor(const Geometry& window, std::string_view suffix) {
  if (window.rank() > 3) refuse("it has ", window.rank(), " spatial axes");
  return concat("nn.conv", window.rank(), 'd', suffix);
}

Attribute sizesAttribute(const Ints& sizes) { return isStatic(sizes) ? Attribute::integers(sizes) : Attribute(); }

Term withBias(Term data, Term bias) { return bias ? call("nn.bias_add", {data, bias}) : data; }

/// SAME padding worked out at run time, for a strided window over symbolic extents.
Term padToSame(Term data, const Geometry& window, Term value) {
  Builder& build = data.builder();
  Ints spans;
  for (size_t axis = 0; axis < window.rank(); ++axis) spans.push_back(window.span(axis));
  const Term lastStride = call("floor_mod", {extentsOf(data, 2) - 1, build.integers(window.strides)}) + 1;
  const Term total = withNumber("maximum", build.integers(spans) - lastStride, 0);
  const Term before = window.autoPad == "SAME_UPPER" ? total / 2 : (total + 1) / 2;
  const Term axes = build.integers(axesFrom(2, 2 + std::ssize(spans)));
  return call("onnx.pad", {data, listOf({before, total - before}), value, axes});
}

Term conv(Node& node) { return withBias(convolve(node, node.input(0), node.input(1)), node.optional(2)); }

Term fusedConv(Node& node) {
  return fusedActivation(node, plusOptional(conv(node), node.optional(3)), node.reals("activation_params"));
}

/// The spatial extents in `output_shape`, or none.
Ints statedExtents(Node& node, size_t rank) {
  const size_t listed = node.integers("output_shape").size();
  if (listed == 0) return {};
  const Ints wanted = node.extents("output_shape", std::max(listed, rank), 0);
  return {wanted.end() - static_cast<ptrdiff_t>(rank), wanted.end()};
}

/// Sets the padding that gives the `wanted` extents or, for SAME, the input's times the stride. What it cannot reach is
/// added to `extra`.
void padToOutput(Geometry& window, Term data, const Ints& wanted, Ints& extra) {
  if (wanted.empty() && !window.isSame()) return;
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    int64_t total = window.span(axis) + extra[axis] - window.strides[axis];
    if (!wanted.empty()) {
      total += data.extent(static_cast<int64_t>(axis) + 2) * window.strides[axis] - wanted[axis];
      extra[axis] -= std::min<int64_t>(total, 0);
    }
    window.sharePadding(axis, std::max<int64_t>(total, 0), window.autoPad == "SAME_UPPER");
  }
}

/// The same at run time, on the result of a convolution without padding.
Term cropToOutput(Term whole, const Geometry& window, const Ints& wanted) {
  Builder& build = whole.builder();
  const Term surplus = extentsOf(whole, 2) - build.integers(wanted);
  const Term total = withNumber("maximum", surplus, 0);
  const Term before = window.autoPad == "SAME_UPPER" ? total / 2 : (total + 1) / 2;
  const Term axes = build.integers(axesFrom(2, 2 + std::ssize(wanted)));
  return call("onnx.pad", {whole, listOf({0 - before, before - surplus}), scalarLike(whole, 0), axes});
}

Term convTranspose(Node& node) {
  const Term data = node.input(0);
  const Term weights = node.input(1);
  Geometry window(node, kernelSizes(node, weights));
  Ints extra = node.extents("output_padding", window.rank(), 0);
  const Ints wanted = statedExtents(node, window.rank());
  const bool cropsLater = std::ranges::any_of(axesFrom(2, 2 + std::ssize(wanted)),
                                              [&](int64_t axis) { return data.extent(axis) == kAnyExtent; });
  if (cropsLater) {
    std::ranges::fill(window.pads, 0);
  } else {
    padToOutput(window, data, wanted, extra);
  }
  const int64_t groups = node.extent("group", 1, 1);
  const Term result = call(operatorFor(window, "_transpose"), {data, weights},
                           {{"channels", countAttribute(multiplyExtents(weights.extent(1), groups))},
                            {"kernel_size", sizesAttribute(window.sizes)},
                            {"strides", window.strides},
                            {"output_padding", extra},
                            {"padding", window.pads},
                            {"dilation", window.dilations},
                            {"groups", groups}});
  return withBias(cropsLater ? cropToOutput(result, window, wanted) : result, node.optional(2));
}

/// Where each tap of each window lies on one axis before it is moved: (taps, rows, 1) or (taps, 1, columns).
Term restingPlaces(const Geometry& window, Term offsets, size_t axis) {
  Builder& build = offsets.builder();
  const Term taps = countTo(build.integer(checkedMultiply(window.sizes[0], window.sizes[1])));
  const Term tap = call(axis == 0 ? "divide" : "mod", {taps, build.integer(window.sizes[1])});
  const Term starts = positionsAlong(offsets, static_cast<int64_t>(axis) + 2) * build.integer(window.strides[axis]);
  return castLike(
      unsqueeze(tap * build.integer(window.dilations[axis]) - build.integer(window.pads[axis]), 1, 2) + starts,
      offsets);
}

/// Samples every tap into a channel of its own, and convolves those with a 1x1 kernel.
Term deformConv(Node& node) {
  Builder& build = node.build();
  const Term data = node.input(0);
  const Term weights = node.input(1);
  const Term offsets = node.input(2);
  const Geometry window(node, kernelSizes(node, weights));
  if (window.rank() != 2) refuse("it has ", window.rank(), " spatial axes");
  if (window.isSame() || !isStatic(window.sizes)) refuse("its window is not known before the run");
  const int64_t groups = node.extent("offset_group", 1, 1);
  const auto groupsAsImages = [&](Term term) { return reshape(reshape(term, {0, -4, groups, -1, -2}), {-3, -2}); };
  const Term moves = reshape(groupsAsImages(offsets), {0, -4, -1, 2, -2});
  const Term grid = stack(
      {pick(moves, 2, 1) + restingPlaces(window, offsets, 1), pick(moves, 2, 0) + restingPlaces(window, offsets, 0)},
      4);
  Term samples = call("onnx.grid_sample", {groupsAsImages(data), reshape(grid, {0, -3, -2})}, {{"normalized", false}});
  if (node.optional(4)) samples = samples * unsqueeze(reshape(groupsAsImages(node.input(4)), {0, -3, -2}), 1);
  samples = reshapeTo(samples, listOf({extentOf(data, 0), build.integer(-1), extentsOf(offsets, 2)}));
  const Term result =
      call("nn.conv2d", {samples, reshape(weights, {0, -1, 1, 1})}, {{"groups", node.extent("group", 1, 1)}});
  return withBias(result, node.optional(3));
}

Terms causalConv(Node& node) {
  Builder& build = node.build();
  const Term data = node.input(0);
  const Term weights = node.input(1);
  if (!weights.isStatic()) refuse("the shape of its weights is not known before the run");
  const int64_t dilation = node.extent("dilation", 1, 1);
  const int64_t history = (weights.extent(2) - 1) * dilation;
  const Term padded = node.optional(3)
                          ? concatenate({node.input(3), data}, 2)
                          : call("onnx.pad", {data, build.integers({0, 0, history, 0, 0, 0}), scalarLike(data, 0)});
  Term result = call("nn.conv1d", {padded, weights}, {{"dilation", Ints{dilation}}, {"groups", weights.extent(0)}});
  result = withBias(result, node.optional(2));
  if (node.choice("activation", {"none", "silu", "swish"}) != 0) result = result * call("sigmoid", {result});
  return {result, slice(padded, 2, history == 0 ? kToEnd : -history, kToEnd)};
}

Term columnsToImage(Node& node) {
  const Term image = node.input(1);
  if (!image.isStatic()) refuse("the rank of its image is not known before the run");
  const auto rank = static_cast<size_t>(std::min<int64_t>(image.extent(0), 32));
  return call("onnx.col2im", {node.input(0), image, node.input(2)},
              {{"strides", node.extents("strides", rank, 1)},
               {"dilation", node.extents("dilations", rank, 1)},
               {"padding", node.extents("pads", 2 * rank, 0)}});
}

constexpr Converter kConverters[] = {
    {"CausalConvWithState", causalConv, kWidened},
    {"Col2Im", columnsToImage},
    {"Conv", conv, kWidened},
    {"ConvTranspose", convTranspose, kWidened},
    {"DeformConv", deformConv, kWidened},
    {"com.microsoft.FusedConv", fusedConv, kWidened},
};

}  // namespace

Term convolve(Node& node, Term data, Term weights, Term dataZero, Term weightsZero) {
  Geometry window(node, kernelSizes(node, weights));
  window.resolveSame(data);
  if (window.isSame()) data = padToSame(data, window, dataZero ? castLike(dataZero, data) : scalarLike(data, 0));
  Attributes attributes = attributesOf({{"strides", window.strides},
                                        {"padding", window.pads},
                                        {"dilation", window.dilations},
                                        {"groups", node.extent("group", 1, 1)},
                                        {"channels", countAttribute(weights.extent(0))},
                                        {"kernel_size", sizesAttribute(window.sizes)}});
  if (!dataZero) return node.build().call(operatorFor(window, ""), {data, weights}, attributes);
  if (window.rank() != 2) {
    const Term centred = cast(weights, DType::Int32) - alongAxis(weightsZero, 0, weights.rank());
    return node.build().call(operatorFor(window, ""), {cast(data, DType::Int32) - dataZero, centred}, attributes);
  }
  const Term one = node.build().number(DType::Float32, 1);
  attributes.emplace_back("out_dtype", Attribute::string("int32"));
  return node.build().call("qnn.conv2d", {data, weights, dataZero, weightsZero, one, one}, attributes);
}

Converters convolutionConverters() { return kConverters; }

}  // namespace relayscope::onnx
