// Operators that reorder or repeat elements by a fixed pattern.
#include <algorithm>

#include "core/ops/loops/reduce.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

/// No axes, like None, reverses them.
std::vector<int64_t> transposeOrder(const Call& call) {
  const size_t rank = call.rank(0);
  std::vector<int64_t> order = call.has("axes") ? call.integers("axes") : std::vector<int64_t>();
  if (order.empty()) {
    for (size_t axis = rank; axis-- > 0;) order.push_back(static_cast<int64_t>(axis));
  }
  require(order.size() == rank && axisSetOf(order, rank) == AxisSet(rank, true), "axes must name each axis of ",
          call.shape(0), " once, but is ", call.attribute("axes"));
  for (int64_t& axis : order) axis = static_cast<int64_t>(normalizeAxis(axis, rank));
  return order;
}

Type transposeRule(const Call& call) {
  return Type::tensor(call.dtype(0), permuted(call.shape(0), transposeOrder(call)));
}
Value transpose(const Call& call) { return call.tensor(0).transposed(transposeOrder(call)); }

Value reverse(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  const int64_t extent = call.shape(0)[axis];
  return sliceAxis(call.tensor(0), axis, {extent - 1, extent, -1}).rowMajor();
}

Type broadcastType(const Call& call, const std::optional<Shape>& target) {
  if (!target) return {};
  requireBroadcastsTo(call.shape(0), *target);
  Shape shape = *target;
  const size_t added = shape.size() - call.rank(0);
  for (size_t axis = added; axis < shape.size(); ++axis) {
    if (call.shape(0)[axis - added] > 1) shape[axis] = call.shape(0)[axis - added];
  }
  return Type::tensor(call.dtype(0), std::move(shape));
}

Type broadcastToRule(const Call& call) { return broadcastType(call, shapeAttribute(call, "shape")); }
Type broadcastLikeRule(const Call& call) { return broadcastType(call, call.shape(1)); }
Type dynamicBroadcastRule(const Call& call) { return broadcastType(call, shapeOperand(call, 1)); }
Value broadcast(const Call& call) { return broadcastView(call.tensor(0), call.result().shape()).rowMajor(); }

enum class Copies : uint8_t { OfTheAxis, OfEachElement };

/// Each axis of the input, which has the result's rank, is paired with one of stride 0 that counts its copies.
Value repeatToResult(const Call& call, const Tensor& input, Copies copies) {
  Tensor result = call.allocate();
  if (result.size() == 0) return result;
  Shape shape;
  Strides strides;
  const auto append = [&](int64_t extent, int64_t stride) {
    if (extent == 1) return;  // So that the rank stays within its limit.
    shape.push_back(extent);
    strides.push_back(stride);
  };
  for (size_t axis = 0; axis < input.rank(); ++axis) {
    const int64_t count = result.shape()[axis] / input.shape()[axis];
    if (copies == Copies::OfTheAxis) append(count, 0);
    append(input.shape()[axis], input.strides()[axis]);
    if (copies == Copies::OfEachElement) append(count, 0);
  }
  copyElements(input.view(shape, strides), result.reshaped(shape));
  return result;
}

Shape withLeadingOnes(const Shape& shape, size_t rank) {
  return joinShapes(Shape(rank - std::min(rank, shape.size()), 1), shape);
}

Type tiledType(const Call& call, const std::optional<Shape>& repetitions) {
  if (!repetitions) return {};
  Shape shape = withLeadingOnes(call.shape(0), repetitions->size());
  const Shape counts = withLeadingOnes(*repetitions, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = multiplyExtents(shape[axis], counts[axis]);
  return Type::tensor(call.dtype(0), std::move(shape));
}

Type tileRule(const Call& call) { return tiledType(call, shapeAttribute(call, "reps")); }
Type dynamicTileRule(const Call& call) { return tiledType(call, shapeOperand(call, 1)); }

Value tile(const Call& call) {
  const Shape shape = withLeadingOnes(call.shape(0), call.result().shape().size());
  return repeatToResult(call, call.tensor(0).reshaped(shape), Copies::OfTheAxis);
}

Type repeatRule(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  const int64_t extent = multiplyExtents(call.shape(0)[axis], call.extent("repeats", 1));
  return Type::tensor(call.dtype(0), withExtent(call.shape(0), axis, extent));
}

Value repeat(const Call& call) { return repeatToResult(call, call.tensor(0), Copies::OfEachElement); }

/// The axis of the grid along which input `field` varies.
size_t gridAxis(const Call& call, size_t field) {
  const bool cartesian = call.choice("indexing", {"ij", "xy"}) == 1 && call.fieldTypes(0).size() >= 2;
  return cartesian && field < 2 ? 1 - field : field;
}

Type meshgridRule(const Call& call) {
  const std::vector<Type>& fields = call.fieldTypes(0);
  require(!fields.empty(), "the tuple must hold at least one tensor");
  Shape grid(fields.size());
  checkShape(grid);
  for (size_t i = 0; i < fields.size(); ++i) {
    require(fields[i].dtype() == fields[0].dtype() && fields[i].shape().size() <= 1,
            "the tensors must be scalars or vectors of one dtype, but are ", call.type(0));
    grid[gridAxis(call, i)] = elementCount(fields[i].shape());
  }
  return Type::tuple(std::vector(fields.size(), Type::tensor(fields[0].dtype(), grid)));
}

Value meshgrid(const Call& call) {
  std::vector<Tensor> grids = call.tensors(0);
  const Shape& grid = call.result().parts()[0].shape();
  for (size_t i = 0; i < grids.size(); ++i) {
    grids[i] = grids[i].view(grid, withExtent(Strides(grid.size(), 0), gridAxis(call, i), 1)).rowMajor();
  }
  return Value::tuple(grids);
}

Type slidingWindowRule(const Call& call) {
  Shape shape = call.shape(0);
  const size_t first = call.axis("axis", shape.size());
  const Shape window = call.extents("window_shape", shape.size() - first, 1);
  const Shape steps = call.extents("strides", window.size(), 1);
  for (size_t i = 0; i < window.size(); ++i) {
    int64_t& extent = shape[first + i];
    if (extent == kAnyExtent) continue;
    require(window[i] <= extent, "the window ", window, " does not fit in ", call.shape(0), " from axis ", first);
    extent = (extent - window[i]) / steps[i] + 1;
  }
  return Type::tensor(call.dtype(0), joinShapes(shape, window));
}

Value slidingWindow(const Call& call) {
  const Tensor& input = call.tensor(0);
  const size_t first = call.axis("axis", input.rank());
  const Shape steps = call.extents("strides", input.rank() - first, 1);
  Strides strides = joinShapes(input.strides(), axesOf(input.strides(), first));
  for (size_t i = 0; i < steps.size(); ++i) strides[first + i] *= std::min(steps[i], input.shape()[first + i]);
  return input.view(call.result().shape(), strides).rowMajor();
}

}  // namespace

void addRearrangeOperators(Registry& registry) {
  const char* const target = "shape: int[]; dtype: dtype = ''";
  const Declaration rows[] = {
      {"transpose", "data", traits::movement(Computation::Copy, AxisRule::Permuted), "axes: int[]", transposeRule,
       transpose},
      {"reverse", "data", traits::kMoveAlongAxes, "axis: int = None", sameAlongAxis, reverse},
      {"broadcast_to", "data", traits::kBroadcast, target, broadcastToRule, broadcast},
      {"broadcast_to_like", "data like", traits::kBroadcast, "", broadcastLikeRule, broadcast},
      {"dyn.broadcast_to", "data shape", traits::kBroadcast, target, dynamicBroadcastRule, broadcast},
      {"tile", "data", traits::kMoveAlongAxes.with(Fusion::Broadcast), "reps: int[]", tileRule, tile},
      {"dyn.tile", "data shape", traits::kMoveAlongAxes, "reps: int[]", dynamicTileRule, tile},
      {"repeat", "data", traits::kMoveAlongAxes.with(Fusion::Broadcast), "repeats: int; axis: int = None", repeatRule,
       repeat},
      {"meshgrid", "data", traits::kRearrange.with(QuantizationRule::None).with(Reads::Elements),
       "indexing: string = ij", meshgridRule, meshgrid},
      {"sliding_window", "data", traits::kSlice.with(AxisRule::Other).with(Fusion::Opaque),
       "axis: int; window_shape: int[]; strides: int[]", slidingWindowRule, slidingWindow},
  };
  declare(registry, rows);
}

}  // namespace relayscope
