// Reading a tensor at computed indices.
#include <algorithm>

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

IndexMode takeMode(const Call& call) {
  constexpr IndexMode kModes[] = {IndexMode::Clip, IndexMode::Wrap, IndexMode::Strict};
  return kModes[call.choice("mode", {"clip", "wrap", "fast"})];
}

/// The leading axes that the data and the indices of `take` share.
size_t takeBatchAxes(const Call& call, size_t axis) {
  const auto rank = static_cast<int64_t>(call.rank(1));
  const int64_t given = call.integer("batch_dims");
  const int64_t count = given < 0 ? given + rank : given;
  require(count >= 0 && count <= std::min(rank, static_cast<int64_t>(axis)), "batch_dims is ", given,
          ", but must be within the rank of the indices ", call.shape(1), " and not beyond axis ", axis);
  return static_cast<size_t>(count);
}

void requireSameBatches(const Shape& data, const Shape& places, size_t count) {
  require(shapesAgree(axesOf(data, 0, count), axesOf(places, 0, count)), "the data's batch axes ",
          axesOf(data, 0, count), " must equal those of the indices, ", axesOf(places, 0, count));
}

Type takeRule(const Call& call) {
  requireIntegers(call, 1, "the indices");
  takeMode(call);
  if (!call.has("axis")) return Type::tensor(call.dtype(0), call.shape(1));
  const Shape& data = call.shape(0);
  const size_t axis = call.axis("axis", data.size());
  const size_t batchAxes = takeBatchAxes(call, axis);
  requireSameBatches(data, call.shape(1), batchAxes);
  const Shape front = joinShapes(axesOf(data, 0, axis), axesOf(call.shape(1), batchAxes));
  return Type::tensor(call.dtype(0), joinShapes(front, axesOf(data, axis + 1)));
}

/// Copies slice after slice from a view, such as the transpose of a table of embeddings that is also a product's
/// weight.
Tensor takeFromView(Tensor result, const Tensor& data, size_t axis, const std::vector<int64_t>& positions) {
  const Tensor slices = result.reshaped(withExtent(data.shape(), axis, std::ssize(positions)));
  for (size_t i = 0; i < positions.size(); ++i) {
    copyElements(sliceAxis(data, axis, {positions[i], 1}), sliceAxis(slices, axis, {static_cast<int64_t>(i), 1}));
  }
  return result;
}

Value take(const Call& call) {
  Tensor result = call.allocate();
  if (result.size() == 0) return result;
  const Tensor data = call.tensor(0).loaded();
  if (!call.has("axis")) {
    return gatherBlocks(result, data.rowMajor(),
                        resolveIndices(call.tensor(1), elementCount(data.shape()), takeMode(call)));
  }
  const size_t axis = call.axis("axis", data.rank());
  const size_t batchAxes = takeBatchAxes(call, axis);
  const std::vector<int64_t> positions = resolveIndices(call.tensor(1), data.shape()[axis], takeMode(call));
  // Setting up the copy of a slice costs about as much as copying this many elements.
  constexpr uint64_t kSliceCost = 256;
  if (!data.isRowMajor() && batchAxes == 0 && result.size() + kSliceCost * positions.size() < data.size()) {
    return takeFromView(result, data, axis, positions);
  }
  return takeAlongAxis(result, data.rowMajor(), axis, positions, batchAxes);
}

Type gatherRule(const Call& call) {
  requireIntegers(call, 1, "the indices");
  requireWithinOtherAxes(call.shape(1), call.shape(0), call.axis("axis", call.rank(0)));
  return Type::tensor(call.dtype(0), call.shape(1));
}

Value gather(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  return gatherBlocks(call.allocate(), call.tensor(0),
                      offsetsAlongAxis(call.shape(0), axis, call.tensor(1), IndexMode::Strict));
}

/// The first axis of the indices runs over the coordinates.
Type gatherNdRule(const Call& call) {
  const Shape& data = call.shape(0);
  const Shape& indices = call.shape(1);
  require(!indices.empty(), "the indices must have an axis of coordinates, but are a scalar");
  const Shape places = axesOf(indices, 1);
  const auto batchAxes = static_cast<size_t>(call.extent("batch_dims", 0));
  if (indices[0] == kAnyExtent) return {};
  const size_t indexed = batchAxes + static_cast<size_t>(indices[0]);
  require(indexed <= data.size() && batchAxes <= places.size(), "indices of shape ", indices, " with batch_dims ",
          batchAxes, " need more axes than there are in the data ", data);
  requireSameBatches(data, places, batchAxes);
  return Type::tensor(call.dtype(0), joinShapes(places, axesOf(data, indexed)));
}

Value gatherAt(const Call& call, const Tensor& data, size_t firstAxis, const std::vector<Tensor>& coordinates,
               const Shape& places) {
  Tensor result = call.allocate();
  if (result.size() == 0) return result;
  return gatherBlocks(result, data,
                      offsetsOfCoordinates(data.shape(), firstAxis, coordinates, places, IndexMode::Strict));
}

Value gatherNd(const Call& call) {
  const auto batchAxes = static_cast<size_t>(call.integer("batch_dims"));
  return gatherAt(call, call.tensor(0), batchAxes, unstack(call.tensor(1)), axesOf(call.shape(1), 1));
}

/// The shape that the indices of adv_index, which follow the data in its tuple, are broadcast to.
Shape indexedPlaces(const std::vector<Type>& fields) {
  Shape places;
  for (size_t i = 1; i < fields.size(); ++i) {
    require(isInteger(fields[i].dtype()), "the indices must have an integer dtype, not ", fields[i].dtype());
    places = broadcastTogether(places, fields[i].shape());
  }
  return places;
}

Type advancedIndexRule(const Call& call) {
  const std::vector<Type>& fields = call.fieldTypes(0);
  require(fields.size() >= 2 && fields.size() - 1 <= fields[0].shape().size(),
          "the tuple must hold the data and then indices for some of its axes, but is ", call.type(0));
  return Type::tensor(fields[0].dtype(),
                      joinShapes(indexedPlaces(fields), axesOf(fields[0].shape(), fields.size() - 1)));
}

Value advancedIndex(const Call& call) {
  const std::vector<Tensor> fields = call.tensors(0);
  return gatherAt(call, fields[0], 0, {fields.begin() + 1, fields.end()}, indexedPlaces(call.fieldTypes(0)));
}

}  // namespace

void addGatherOperators(Registry& registry) {
  const Declaration rows[] = {
      {"take", "data indices", traits::kGather.with(Reads::Views),
       "batch_dims: int = 0; axis: int = None; mode: string = clip", takeRule, take},
      {"gather", "data indices", traits::kGather.with(AxisRule::Kept), "axis: int = None", gatherRule, gather},
      {"gather_nd", "data indices", traits::kGather, "batch_dims: int = 0; index_rank: int = None", gatherNdRule,
       gatherNd},
      {"adv_index", "data", traits::kGather.with(QuantizationRule::None), "", advancedIndexRule, advancedIndex},
  };
  declare(registry, rows);
}

}  // namespace relayscope
