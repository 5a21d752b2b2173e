// Writing into a tensor at computed indices.
#include "core/ops/loops/scatter.h"

#include "core/base/elements.h"
#include "core/ops/loops/indexing.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

Value scatter(const Call& call) {
  const Scattering scattering = scatteringOf(call);
  if (scattering.blocks.empty()) return call.value(0);
  return scatterBlocks(call.tensor(0), scattering.updates, scattering.blocks, scattering.merge);
}

Type scatterElementsRule(const Call& call) {
  const Shape& indices = call.shape(1);
  const Shape& updates = call.shape(2);
  call.commonDType(0, 2);
  mergeOf(call);
  requireIntegers(call, 1, "the indices");
  requireWithinOtherAxes(indices, call.shape(0), call.axis("axis", call.rank(0)));
  require(fitsWithin(indices, updates), "there must be an update for each of the indices ", indices,
          ", but the updates have the shape ", updates);
  return call.type(0);
}

/// The first axis of the indices runs over the coordinates.
Type scatterNdRule(const Call& call) {
  const Shape& data = call.shape(0);
  const Shape& indices = call.shape(1);
  call.commonDType(0, 2);
  mergeOf(call);
  requireIntegers(call, 1, "the indices");
  require(!indices.empty() && indices[0] <= static_cast<int64_t>(data.size()), "the first axis of the indices ",
          indices, " must count no more coordinates than the data ", data, " has axes");
  if (indices[0] == kAnyExtent) return call.type(0);
  const Shape expected = joinShapes(axesOf(indices, 1), axesOf(data, static_cast<size_t>(indices[0])));
  require(shapesAgree(call.shape(2), expected), "for the data ", data, " and the indices ", indices,
          " the updates must have the shape ", expected, ", but have ", call.shape(2));
  return call.type(0);
}

Type invertPermutationRule(const Call& call) {
  requireIntegers(call, 0, "the permutation");
  call.shape(0, 1);
  return call.type(0);
}

Value invertPermutation(const Call& call) {
  const std::vector<int64_t> targets = resolveIndices(call.tensor(0), call.shape(0)[0], IndexMode::Strict);
  std::vector<int64_t> sources(targets.size(), -1);
  for (size_t i = 0; i < targets.size(); ++i) {
    int64_t& source = sources[static_cast<size_t>(targets[i])];
    if (source >= 0) {
      fail(ErrorCode::Evaluation, "not a permutation: ", targets[i], " is at both [", source, "] and [", i, "]");
    }
    source = static_cast<int64_t>(i);
  }
  return tensorOf(call.dtype(0), call.shape(0), sources);
}

/// The indices as (entries, coordinates): a scalar is one entry, and a vector has one coordinate an entry.
Shape entriesAndCoordinates(const Call& call) {
  require(call.rank(0) <= 2, "the indices must have rank 0, 1 or 2, but their shape is ", call.shape(0));
  return joinShapes(call.shape(0), Shape(2 - call.rank(0), 1));
}

Type denseType(const Call& call, const std::optional<Shape>& shape) {
  const Shape indices = entriesAndCoordinates(call);
  requireIntegers(call, 0, "the indices");
  require(indices[1] != 0, "the indices ", call.shape(0), " must have at least one coordinate an entry");
  requireBroadcastsTo(call.shape(1), {indices[0]});
  requireSingle(call, 2, "the default value");
  if (!shape) return {};
  require(indices[1] <= static_cast<int64_t>(shape->size()), "the indices ", call.shape(0),
          " have more coordinates than the result ", *shape, " has axes");
  return Type::tensor(call.dtype(1), *shape);
}

Type denseRule(const Call& call) { return denseType(call, shapeAttribute(call, "output_shape")); }
Type dynamicDenseRule(const Call& call) { return denseType(call, shapeOperand(call, 3)); }

/// As in TVM, an entry outside the result is dropped, and one with too few coordinates fills a whole slice.
Value sparseToDense(const Call& call) {
  const Shape& shape = call.result().shape();
  Tensor result = filledWith(call.tensor(2), call.dtype(1), shape);
  const Shape layout = entriesAndCoordinates(call);
  const std::vector<int64_t> indices = elementsOf<int64_t>(call.tensor(0));
  const Tensor values = broadcastView(call.tensor(1), {layout[0]});
  const Shape slice = axesOf(shape, static_cast<size_t>(layout[1]));
  for (int64_t entry = 0; entry < layout[0]; ++entry) {
    int64_t offset = 0;
    bool inside = true;
    for (size_t axis = 0; inside && axis + slice.size() < shape.size(); ++axis) {
      const int64_t index = indices[static_cast<size_t>(entry * layout[1]) + axis];
      inside = index >= 0 && index < shape[axis];
      if (inside) offset += index * result.strides()[axis];
    }
    if (!inside) continue;
    copyElements(values.view(slice, Strides(slice.size(), 0), entry * values.strides()[0]),
                 result.view(slice, rowMajorStrides(slice), offset));
  }
  return result;
}

}  // namespace

void addScatterOperators(Registry& registry) {
  const Declaration rows[] = {
      {"scatter_elements", "data indices data", traits::kScatter, "axis: int = 0; reduction: string = update",
       scatterElementsRule, scatter},
      {"scatter_nd", "data indices data", traits::kScatter, "mode: string = update", scatterNdRule, scatter},
      {"invert_permutation", "indices", traits::kIndices.with(CostRule::Free).with(Fusion::Injective), "",
       invertPermutationRule, invertPermutation},
      {"sparse_to_dense", "indices data fill", traits::kScatter.with(AxisRule::Other), "output_shape: int[]", denseRule,
       sparseToDense},
      {"dyn.sparse_to_dense", "indices data fill shape", traits::kScatter.with(AxisRule::Other), "", dynamicDenseRule,
       sparseToDense},
  };
  declare(registry, rows);
}

}  // namespace relayscope
