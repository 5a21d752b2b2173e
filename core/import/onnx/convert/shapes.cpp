// Reshaping, joining, splitting, slicing and padding.
#include <algorithm>

#include "core/base/elements.h"
#include "core/base/limits.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

bool allAtLeast(const std::optional<Ints>& values, int64_t least) {
  return values && std::ranges::all_of(*values, [=](int64_t value) { return value >= least; });
}

/// Records the extents of `result` that a partly known `shape` gives, where they are at least `least`.
Term withKnownExtents(Term result, Term shape, int64_t least) {
  const Value& partial = shape.info().partial;
  if (!partial.isTensor() || !result.isTyped() || partial.tensor().size() > result.shape().size()) return result;
  Shape extents = result.shape();
  size_t axis = extents.size() - partial.tensor().size();
  for (const int64_t extent : elementsOf<int64_t>(partial.tensor())) {
    if (extent >= least) extents[axis] = extent;
    ++axis;
  }
  if (extents == result.shape()) return result;
  result.info().deduction.type = Type::tensor(result.dtype(), extents);
  result.expr()->origin.statedType = result.type();
  return result;
}

Term reshapeNode(Node& node) {
  const Term data = node.input(0);
  const Term shape = node.opset() < 5 ? node.attributeOrInput("shape", 1) : node.input(1);
  require(static_cast<bool>(shape), "the shape is missing");
  const bool allowZero = node.flag("allowzero");
  const std::optional<Ints> known = shape.knownIntegers();
  if (!known) return withKnownExtents(call("dyn.reshape", {data, shape}, {{"allowzero", allowZero}}), shape, 1);
  require(allAtLeast(known, -1), "a shape cannot hold a number below -1");
  return allowZero ? reshapeTo(data, shape) : reshape(data, *known);
}

Term flatten(Node& node) {
  const Term data = node.input(0);
  int64_t axis = node.integer("axis", 1);
  if (axis == 1) return call("nn.batch_flatten", {data});
  if (axis != data.rank()) axis = data.axis(axis);
  const auto count = [&](int64_t first, int64_t last) {
    return reduce("prod", extentsOf(data, first, last), {0}, true);
  };
  return reshapeTo(data, listOf({count(0, axis), count(axis, kToEnd)}));
}

Term squeezeNode(Node& node) {
  const Term data = node.input(0);
  const Term axes = node.attributeOrInput("axes", 1);
  const std::optional<Ints> known = axes.knownIntegers();
  if (known && !known->empty()) return call("squeeze", {data}, {{"axis", *known}});
  if (axes && !known) return call("dyn.squeeze", {data, axes});
  const Term result = call("squeeze", {data});
  if (!result.isTyped() && data.likelyType().isTensor()) {
    Shape likely = data.likelyType().shape();
    std::erase(likely, 1);
    result.info().guess = Type::tensor(data.likelyType().dtype(), likely);
  }
  return result;
}

Term unsqueezeNode(Node& node) {
  Term data = node.input(0);
  const Term axes = node.attributeOrInput("axes", 1);
  require(static_cast<bool>(axes), "the axes are missing");
  std::optional<Ints> known = axes.knownIntegers();
  if (known && known->size() == 1) return unsqueeze(data, known->front());
  if (!known || !data.isTyped()) return call("onnx.unsqueeze", {data, axes});
  for (int64_t& axis : *known) axis = static_cast<int64_t>(normalizeAxis(axis, data.shape().size() + known->size()));
  std::sort(known->begin(), known->end());
  require(std::adjacent_find(known->begin(), known->end()) == known->end(), "an axis is listed twice");
  for (const int64_t axis : *known) data = unsqueeze(data, axis);
  return data;
}

Term transposeNode(Node& node) {
  return node.has("perm") ? transpose(node.input(0), node.integers("perm")) : call("transpose", {node.input(0)});
}

Term shapeNode(Node& node) {
  const int64_t start = node.integer("start", 0);
  const int64_t end = node.integer("end", kToEnd);
  return extentsOf(node.input(0), start, end);
}

/// An empty part need not fit the others, as in onnxruntime: PyTorch exports such for a cache that is yet to be filled.
Term concatNode(Node& node) {
  const Term first = node.input(0);
  Terms parts = node.inputs();
  const auto isEmptyList = [](Term part) { return part.isTyped() && part.shape() == Shape{0}; };
  std::erase_if(parts, isEmptyList);
  const int64_t axis = node.opset() < 4 ? node.integer("axis", 1) : node.integer("axis");
  return parts.size() > 1 ? concatenate(parts, axis) : parts.empty() ? first : parts[0];
}

Terms split(Node& node) {
  const Term data = node.input(0);
  const int64_t axis = node.integer("axis", 0);
  const Term sizes = node.attributeOrInput("split", 1);
  const auto count = static_cast<int64_t>(node.outputCount());
  require(node.integer("num_outputs", count) == count, "num_outputs differs from the number of outputs");
  const Term general = sizes ? call("onnx.split", {data, sizes}, {{"axis", axis}})
                             : call("onnx.split", {data}, {{"axis", axis}, {"count", count}});
  if (!general.type().isTuple() || data.extent(axis) == kAnyExtent) return fields(general, node.outputCount());
  const std::vector<Type>& parts = general.type().parts();
  require(parts.size() == node.outputCount(), "it has ", parts.size(), " sizes for ", count, " outputs");
  if (count == 1) return {data};
  Ints cuts;
  for (const Type& part : parts) {
    const int64_t size = part.shape()[static_cast<size_t>(data.axis(axis))];
    if (size <= 0) return fields(general, node.outputCount());
    cuts.push_back(size + (cuts.empty() ? 0 : cuts.back()));
  }
  cuts.pop_back();
  return fields(call("split", {data}, {{"indices_or_sections", cuts}, {"axis", axis}}), node.outputCount());
}

Term sliceNode(Node& node) {
  const Term data = node.input(0);
  const Term starts = node.attributeOrInput("starts", 1);
  const Term ends = node.attributeOrInput("ends", 2);
  const Term axes = node.attributeOrInput("axes", 3);
  const Term steps = node.optional(4);
  require(starts && ends, "starts or ends is missing");
  const std::optional<Ints> begin = starts.knownIntegers();
  const std::optional<Ints> end = ends.knownIntegers();
  const size_t count = begin ? begin->size() : 0;
  std::optional<Ints> along = axes ? axes.knownIntegers() : axesFrom(0, static_cast<int64_t>(count));
  const std::optional<Ints> strides = steps ? steps.knownIntegers() : Ints(count, 1);
  const Term general = call("onnx.slice", {data, starts, ends, axes, steps});
  if (count == 0 || !end || !along || !allAtLeast(strides, 1) || !data.isTyped()) return general;
  for (int64_t& axis : *along) axis = data.axis(axis);
  return call("strided_slice", {data}, {{"begin", *begin}, {"end", *end}, {"strides", *strides}, {"axes", *along}});
}

Term tile(Node& node) {
  const std::optional<Ints> repeats = node.input(1).knownIntegers();
  if (allAtLeast(repeats, 1) && !repeats->empty()) return call("tile", {node.input(0)}, {{"reps", *repeats}});
  return call("dyn.tile", {node.input(0), node.input(1)});
}

Term pad(Node& node) {
  const Term data = node.input(0);
  const Term pads = node.attributeOrInput("pads", 1);
  const Term axes = node.optional(3);
  require(static_cast<bool>(pads), "the pads are missing");
  Term value = node.optional(2);
  const bool valued = value && !(value.isStatic() && elementCount(value.shape()) == 0);
  value = valued ? asScalar(value) : scalarLike(data, node.real("value", 0));
  const std::string_view mode = node.text("mode", "constant");
  const Term general = call("onnx.pad", {data, pads, value, axes}, {{"mode", mode}});
  const std::optional<Ints> known = pads.knownIntegers();
  if (axes || mode == "wrap" || !allAtLeast(known, 0)) return general;
  std::vector<Attribute> widths;
  const size_t rank = known->size() / 2;
  for (size_t i = 0; i < rank; ++i) widths.push_back(Attribute::integers({(*known)[i], (*known)[i + rank]}));
  return call("nn.pad", {data, value}, {{"pad_width", Attribute::list(widths)}, {"pad_mode", mode}});
}

Term centerCropPad(Node& node) {
  const Term data = node.input(0);
  const Term axes = node.build().integers(node.has("axes") ? node.integers("axes") : axesFrom(0, data.rank()));
  const Term growth = cast(node.input(1), DType::Int64) - gather(shapeOf(data), axes, 0);
  const Term before = growth / 2;
  return call("onnx.pad", {data, listOf({before, growth - before}), scalarLike(data, 0), axes});
}

Term depthToSpace(Node& node) {
  return call("nn.depth_to_space", {node.input(0)},
              {{"block_size", node.integer("blocksize")}, {"mode", node.text("mode", "DCR")}});
}

Term spaceToDepth(Node& node) {
  const int64_t block = node.extent("blocksize", 1);
  if (node.choice("mode", {"DCR", "CRD"}) == 0)
    return call("nn.space_to_depth", {node.input(0)}, {{"block_size", block}});
  const Term blocks = transpose(reshape(node.input(0), {0, 0, -4, -1, block, -4, -1, block}), {0, 1, 3, 5, 2, 4});
  return reshape(reshape(blocks, {0, -3, -2}), {0, -3, -2});
}

constexpr Converter kConverters[] = {
    {"CenterCropPad", centerCropPad},
    {"Concat", concatNode},
    {"DepthToSpace", depthToSpace},
    {"DynamicSlice", sliceNode},
    {"Expand", [](Node& node) { return withKnownExtents(expand(node.input(0), node.input(1)), node.input(1), 2); }},
    {"Flatten", flatten},
    {"Identity", [](Node& node) { return node.input(0); }},
    {"Pad", pad},
    {"Reshape", reshapeNode},
    {"Shape", shapeNode},
    {"Size", [](Node& node) { return call("ndarray_size", {node.input(0)}, {{"dtype", DType::Int64}}); }},
    {"Slice", sliceNode},
    {"SpaceToDepth", spaceToDepth},
    {"Split", split},
    {"Squeeze", squeezeNode},
    {"Tile", tile},
    {"Transpose", transposeNode},
    {"Unsqueeze", unsqueezeNode},
};

}  // namespace

Converters shapeConverters() { return kConverters; }

}  // namespace relayscope::onnx
