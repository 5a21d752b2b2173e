// Operators that only move an image's elements: between layouts, and between space and depth or the batch.
#include <algorithm>

#include "core/base/elements.h"
#include "core/base/limits.h"
#include "core/ops/loops/views.h"
#include "core/ops/network/families.h"
#include "core/ops/network/layout.h"

namespace relayscope {
namespace {

int64_t divideExactly(int64_t extent, int64_t divisor, const Call& call) {
  if (extent == kAnyExtent) return kAnyExtent;
  require(extent % divisor == 0, "the extent ", extent, " is not a multiple of ", divisor, " (the shape is ",
          call.shape(0), ")");
  return extent / divisor;
}

// layout_transform

std::pair<Layout, Layout> layoutsOf(const Call& call) {
  std::string letters = call.text("src_layout");
  std::erase_if(letters, [](char letter) { return letter < 'A' || letter > 'Z'; });
  return {Layout(call.text("src_layout"), letters), Layout(call.text("dst_layout"), letters)};
}

Type layoutTransformType(const Call& call) {
  const auto [source, target] = layoutsOf(call);
  return Type::tensor(call.dtype(0), target.storedShape(source.canonicalShape(call.shape(0))));
}

Value layoutTransform(const Call& call) {
  const auto [source, target] = layoutsOf(call);
  return target.fromCanonical(source.toCanonical(call.tensor(0)));
}

// Space and depth

Shape withMoreSpace(const Call& call, const Shape& shape, int64_t block) {
  return {shape[0], divideExactly(shape[1], block * block, call), multiplyExtents(shape[2], block),
          multiplyExtents(shape[3], block)};
}

Shape withMoreDepth(const Call& call, const Shape& shape, int64_t block) {
  return {shape[0], multiplyExtents(shape[1], block * block), divideExactly(shape[2], block, call),
          divideExactly(shape[3], block, call)};
}

Type blockType(const Call& call, Shape (*rule)(const Call&, const Shape&, int64_t)) {
  const Layout layout = Layout::of(call, "layout");
  const Shape shape = rule(call, layout.canonicalShape(call.shape(0)), call.extent("block_size", 1));
  return Type::tensor(call.dtype(0), layout.storedShape(shape));
}

Type depthToSpaceType(const Call& call) {
  call.choice("mode", {"DCR", "CRD", "CDR"});  // TVM's documentation spells the second as the third.
  return blockType(call, withMoreSpace);
}

Type spaceToDepthType(const Call& call) { return blockType(call, withMoreDepth); }

Value depthToSpace(const Call& call) {
  const Layout layout = Layout::of(call, "layout");
  const Tensor data = layout.toCanonical(call.tensor(0));
  if (data.size() == 0) return call.allocate();
  const int64_t block = call.integer("block_size");
  const Shape& from = data.shape();
  const Shape to = withMoreSpace(call, from, block);
  const Tensor split =
      call.text("mode") == "DCR"
          ? data.reshaped({to[0], block, block, to[1], from[2], from[3]}).transposed({0, 3, 4, 1, 5, 2})
          : data.reshaped({to[0], to[1], block, block, from[2], from[3]}).transposed({0, 1, 4, 2, 5, 3});
  return layout.fromCanonical(split.reshaped(to)).rowMajor();
}

/// Always in DCR order: TVM does not read `mode` here.
Value spaceToDepth(const Call& call) {
  const Layout layout = Layout::of(call, "layout");
  const Tensor data = layout.toCanonical(call.tensor(0));
  if (data.size() == 0) return call.allocate();
  const int64_t block = call.integer("block_size");
  const Shape to = withMoreDepth(call, data.shape(), block);
  const Tensor split = data.reshaped({to[0], data.shape()[1], to[2], block, to[3], block});
  return layout.fromCanonical(split.transposed({0, 3, 5, 1, 2, 4}).reshaped(to)).rowMajor();
}

Shape reorgShape(const Call& call) { return withMoreDepth(call, call.shape(0, 4), call.extent("stride", 1)); }

Type reorgType(const Call& call) {
  withMoreSpace(call, call.shape(0, 4), call.extent("stride", 1));
  return Type::tensor(call.dtype(0), reorgShape(call));
}

/// Darknet reads its input as if it had fewer channels and more space, and moves that space to depth.
Value yoloReorg(const Call& call) {
  const Tensor& data = call.tensor(0);
  if (data.size() == 0) return call.allocate();
  const int64_t stride = call.integer("stride");
  const Shape& shape = data.shape();
  const Tensor split = data.reshaped({shape[0], shape[1] / (stride * stride), shape[2], stride, shape[3], stride});
  return split.transposed({0, 3, 5, 1, 2, 4}).rowMajor().reshaped(reorgShape(call));
}

// Space and the batch

/// Blocks of the axes after the batch, and the margins (padding or crops) around those axes.
struct Blocks {
  Blocks(const Call& call, std::string_view attribute)
      : sizes(call.extents("block_shape", call.integers("block_shape").size(), 1)),
        margins(call.integerRows(attribute)) {
    require(call.rank(0) > sizes.size(), "block_shape ", sizes, " needs a batch axis and ", sizes.size(),
            " more, but the shape is ", call.shape(0));
    const auto isPair = [](const std::vector<int64_t>& row) {
      return row.size() == 2 && std::min(row[0], row[1]) >= 0 && std::max(row[0], row[1]) <= limits::kExtent;
    };
    if (margins.size() != sizes.size() || !std::all_of(margins.begin(), margins.end(), isPair)) {
      fail(ErrorCode::Attribute, attribute, " must have a pair of extents for each of block_shape ", sizes, ", but is ",
           call.attribute(attribute));
    }
  }

  int64_t margin(size_t axis) const { return margins[axis][0] + margins[axis][1]; }

  /// The shape of the spatial form of a batched shape, margins included.
  Shape spatialShape(Shape batched, const Call& call) const {
    batched[0] = divideExactly(batched[0], elementCount(sizes), call);
    for (size_t i = 0; i < sizes.size(); ++i) batched[1 + i] = multiplyExtents(batched[1 + i], sizes[i]);
    return batched;
  }

  /// A view of the spatial form that has the elements in the batched form's order.
  Tensor inBatchedOrder(const Tensor& spatial) const {
    Shape shape = sizes;
    Strides strides(spatial.strides().begin() + 1, spatial.strides().begin() + 1 + std::ssize(sizes));
    for (size_t axis = 0; axis < spatial.rank(); ++axis) {
      const int64_t block = axis >= 1 && axis <= sizes.size() ? sizes[axis - 1] : 1;
      shape.push_back(spatial.shape()[axis] / block);
      strides.push_back(spatial.strides()[axis] * block);
    }
    return spatial.view(shape, strides);
  }

  /// The part of the spatial form inside the margins, which has `shape`.
  Tensor inside(const Tensor& spatial, const Shape& shape) const {
    int64_t offset = 0;
    for (size_t i = 0; i < sizes.size(); ++i) offset += margins[i][0] * spatial.strides()[1 + i];
    return spatial.view(shape, spatial.strides(), offset);
  }

  Shape sizes;
  std::vector<std::vector<int64_t>> margins;
};

Type spaceToBatchType(const Call& call) {
  const Blocks blocks(call, "paddings");
  Shape shape = call.shape(0);
  shape[0] = multiplyExtents(shape[0], elementCount(blocks.sizes));
  for (size_t i = 0; i < blocks.sizes.size(); ++i) {
    shape[1 + i] = divideExactly(addExtents(shape[1 + i], blocks.margin(i)), blocks.sizes[i], call);
  }
  return Type::tensor(call.dtype(0), shape);
}

Value spaceToBatch(const Call& call) {
  const Shape& batched = call.result().shape();
  if (elementCount(batched) == 0) return call.allocate();
  const Blocks blocks(call, "paddings");
  const Tensor fill = scalarOf(DType::Float64, call.real("pad_value"));
  const Tensor padded = filledWith(fill, call.dtype(0), blocks.spatialShape(batched, call));
  copyElements(call.tensor(0), blocks.inside(padded, call.shape(0)));
  return blocks.inBatchedOrder(padded).rowMajor().reshaped(batched);
}

Type batchToSpaceType(const Call& call) {
  const Blocks blocks(call, "crops");
  Shape shape = blocks.spatialShape(call.shape(0), call);
  for (size_t i = 0; i < blocks.sizes.size(); ++i) {
    if (shape[1 + i] == kAnyExtent) continue;
    require(blocks.margin(i) <= shape[1 + i], "cannot crop ", blocks.margin(i), " from an extent of ", shape[1 + i]);
    shape[1 + i] -= blocks.margin(i);
  }
  return Type::tensor(call.dtype(0), shape);
}

Value batchToSpace(const Call& call) {
  if (elementCount(call.result().shape()) == 0) return call.allocate();
  const Blocks blocks(call, "crops");
  const Tensor spatial = Tensor::uninitialized(call.dtype(0), blocks.spatialShape(call.shape(0), call));
  const Tensor target = blocks.inBatchedOrder(spatial);
  copyElements(call.tensor(0).reshaped(target.shape()), target);
  return blocks.inside(spatial, call.result().shape()).rowMajor();
}

}  // namespace

void addRearrangementOperators(Registry& registry) {
  const char* blocks = "block_size: int = 1; layout: string = NCHW; mode: string = DCR";
  const Declaration rows[] = {
      {"layout_transform", "data", traits::movement(Computation::Copy, AxisRule::Relaid),
       "src_layout: string; dst_layout: string", layoutTransformType, layoutTransform},
      {"nn.depth_to_space", "data", traits::kMoveAlongAxes.with(Reads::Elements), blocks, depthToSpaceType,
       depthToSpace},
      {"nn.space_to_depth", "data", traits::kMoveAlongAxes.with(Reads::Elements), blocks, spaceToDepthType,
       spaceToDepth},
      {"vision.yolo_reorg", "data", traits::kMoveAlongAxes.with(Reads::Elements), "stride: int = 1", reorgType,
       yoloReorg},
      {"nn.space_to_batch_nd", "data", traits::kPad.with(Reads::Elements),
       "block_shape: int[] = [1, 1]; paddings: int[][]; pad_value: float = 0", spaceToBatchType, spaceToBatch},
      {"nn.batch_to_space_nd", "data", traits::kSlice.with(Reads::Elements),
       "block_shape: int[] = [1, 1]; crops: int[][]", batchToSpaceType, batchToSpace},
  };
  declare(registry, rows);
}

}  // namespace relayscope
