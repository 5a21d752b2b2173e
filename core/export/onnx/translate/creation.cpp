// Tensors made from a few scalars, or from another tensor's shape.
#include "core/base/elements.h"
#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {
namespace {

/// zeros, ones and full, each plain, with a shape that is an operand, and like another tensor.
Wire fill(const Site& c) {
  const int form = c.variant / 3;
  const int content = c.variant % 3;
  const DType dtype = c.resultDType();
  const Wire value =
      content < 2 ? c.sketch.literal(scalarOf<double>(dtype, content)) : cast(asScalar(c[form == 2 ? 1 : 0]), dtype);
  if (c.resultShape().empty()) return value;
  if (form == 0 && !isStatic(c.resultShape())) refuse("with an open shape");
  const Wire shape = isStatic(c.resultShape()) ? list(value, c.resultShape())
                     : form == 1               ? asList(c[c.count() - 1])
                                               : shapeOf(c[0]);
  return c.give("Expand", {value, shape});
}

/// arange and onnx.range. Range itself adds up its steps, where these multiply.
Wire range(const Site& c) {
  const DType dtype = c.dtype(0);
  const Wire start = asScalar(c[0]);
  const Wire stop = asScalar(c[1]);
  const Wire step = asScalar(c[2]);
  if (!isFloat(dtype)) return c.give("Range", {start, stop, step});
  const auto wide = [](Wire x) { return cast(x, DType::Float64); };
  const Wire distance = wide(stop) - wide(start);
  const Wire steps = (c.variant == 1 && dtype != DType::Float64 ? wide(toFloat(distance)) : distance) / wide(step);
  const Wire count = isStatic(c.resultShape()) ? list(start, c.resultShape()) : asList(apply("Ceil", steps));
  const Wire offsets = wide(positions(count)) * wide(step);
  return c.variant == 0 ? start + cast(offsets, dtype) : wide(start) + offsets;
}

Wire oneHot(const Site& c) {
  const size_t rank = c.resultShape().size();
  const size_t axis = c.axis("axis", rank);
  const Wire depth = c.count() > 3 ? asList(c[3]) : list(c[0], c.integer("depth"));
  const Wire indices = unsqueeze(isFloat(c.dtype(0)) ? cast(c[0], DType::Float64) : toInt64(c[0]), axis);
  const Wire classes = cast(alongAxis(positions(depth), axis, rank), indices.dtype());
  return where(equal(indices, classes), cast(asScalar(c[1]), c.resultDType()), cast(asScalar(c[2]), c.resultDType()));
}

Wire noRows(const Site& c) {
  const Ints axes = c.integers("axes");
  const Wire none = c.sketch.literal(Tensor::zeros(c.resultDType(), {0}));
  Wires lengths = {list(none, 0)};
  size_t next = 0;
  for (const int64_t length : c.integers("shape")) {
    const Wire like = length == kAnyExtent ? c[next] : Wire();
    lengths.push_back(like ? extent(like, normalizeAxis(axes[next++], like.rank())) : list(none, length));
  }
  return c.give("Reshape", {none, concatenate(lengths, 0)}).with("allowzero", 1);
}

constexpr Rule kRules[] = {
    {"zeros ones full dyn.zeros dyn.ones dyn.full zeros_like ones_like full_like", fill},
    {"shape_of vm.shape_of", [](const Site& c) { return shapeOf(c[0]); }},
    {"ndarray_size", [](const Site& c) { return asScalar(volume(c[0])); }},
    {"arange onnx.range", range},
    {"one_hot dyn.one_hot", oneHot},
    {"onnx.no_rows", noRows},
    {"onnx.sequence_length",
     [](const Site& c) { return c.sketch.literal(scalarOf<int64_t>(DType::Int64, std::ssize(c[0]->fields))); }},
};

}  // namespace

Rules creationRules() { return kRules; }

}  // namespace relayscope::to_onnx
