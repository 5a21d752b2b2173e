// Moving an image's elements between layouts, and between space and depth or the batch.
#include "core/base/lists.h"
#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {
namespace {

Wire transformLayout(const Site& c) {
  std::string letters = c.text("src_layout");
  std::erase_if(letters, [](char letter) { return letter < 'A' || letter > 'Z'; });
  return fromCanonical(toCanonical(c[0], Layout(c.text("src_layout"), letters)), Layout(c.text("dst_layout"), letters));
}

/// Engines have SpaceToDepth and DepthToSpace for few dtypes.
bool movesNatively(Wire x) { return x.dtype() == DType::Float32 || x.dtype() == DType::Float16; }

Wire spaceToDepth(Wire x, int64_t size) {
  const Wire block = list(x, size);
  const Wires to = {extent(x, 0), extent(x, 1) * (size * size), extent(x, 2) / block, extent(x, 3) / block};
  if (movesNatively(x)) return node("SpaceToDepth", {x}, mapped(to, knownExtent)).with("blocksize", size);
  return reshape(transpose(regroup(x, 2, 4, {to[2], block, to[3], block}), {0, 3, 5, 1, 2, 4}), to);
}

Wire depthToSpace(Wire x, int64_t size, bool isDepthFirst) {
  const Wire block = list(x, size);
  const Wires to = {extent(x, 0), extent(x, 1) / (size * size), extent(x, 2) * block, extent(x, 3) * block};
  if (movesNatively(x)) {
    return node("DepthToSpace", {x}, mapped(to, knownExtent))
        .with("blocksize", size)
        .withText("mode", isDepthFirst ? "DCR" : "CRD");
  }
  return reshape(isDepthFirst ? transpose(regroup(x, 1, 2, {block, block, to[1]}), {0, 3, 4, 1, 5, 2})
                              : transpose(regroup(x, 1, 2, {to[1], block, block}), {0, 1, 4, 2, 5, 3}),
                 to);
}

Wire betweenSpaceAndDepth(const Site& c) {
  const Layout layout = Layout::of(c, "layout");
  const Wire x = toCanonical(c[0], layout);
  const int64_t block = c.integer("block_size");
  return fromCanonical(c.variant == 0 ? spaceToDepth(x, block) : depthToSpace(x, block, c.says("mode", "DCR")), layout);
}

Wire reorganize(const Site& c) {
  const int64_t stride = c.integer("stride");
  const Wires from = extents(c[0]);
  const Wire spread = reshape(c[0], Wires{from[0], from[1] / (stride * stride), from[2] * stride, from[3] * stride});
  return reshape(spaceToDepth(spread, stride),
                 Wires{from[0], from[1] * (stride * stride), from[2] / stride, from[3] / stride});
}

Wire spaceToBatch(const Site& c) {
  const Ints blocks = c.integers("block_shape");
  const std::vector<Ints> margins = c.integerRows("paddings");
  Wire x = c[0];
  // Each block's axis goes before the batch, the last first.
  for (size_t i = blocks.size(); i-- > 0;) {
    x = padAxis(x, 1 + i, margins[i][0], margins[i][1], scalarLike(x, c.real("pad_value")));
    x = moveAxis(regroup(x, 1 + i, 2 + i, {extent(x, 1 + i) / blocks[i], list(x, blocks[i])}), 2 + i, 0);
    x = regroup(x, 0, 2, {volume(x, 0, 2)});
  }
  return x;
}

Wire batchToSpace(const Site& c) {
  const Ints blocks = c.integers("block_shape");
  const std::vector<Ints> margins = c.integerRows("crops");
  Wire x = c[0];
  for (size_t i = 0; i < blocks.size(); ++i) {
    x = moveAxis(regroup(x, 0, 1, {list(x, blocks[i]), extent(x, 0) / blocks[i]}), 0, 2 + i);
    x = regroup(x, 1 + i, 3 + i, {volume(x, 1 + i, 3 + i)});
    x = slice(x, 1 + i, margins[i][0], margins[i][1] == 0 ? INT64_MAX : -margins[i][1]);
  }
  return x;
}

constexpr Rule kRules[] = {
    {"layout_transform", transformLayout},  {"nn.space_to_depth nn.depth_to_space", betweenSpaceAndDepth},
    {"vision.yolo_reorg", reorganize},      {"nn.space_to_batch_nd", spaceToBatch},
    {"nn.batch_to_space_nd", batchToSpace},
};

}  // namespace

Rules rearrangementRules() { return kRules; }

}  // namespace relayscope::to_onnx
