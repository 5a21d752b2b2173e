// Operators that only move elements: reshapes, transposes, slices, joins and changes of layout.
#include <algorithm>

#include "core/backend/loops/define/definition.h"
#include "core/ops/loops/rules.h"

namespace relayscope::loops {
namespace {

/// More parts than this are chosen between by halving.
constexpr size_t kLongestChoice = 4;

Arrays moved(const Definition& d, const Indices& at, Indices source) {
  return {&d.compute(d.stageName(), at, load(d.input(0), std::move(source)))};
}

Arrays reshape(const Definition& d) {
  const Indices at = d.axes(d.shape());
  return moved(d, at, unflatten(flatten(d.pool, at, d.shape()), d.input(0).shape));
}

/// The data is broadcast over the batch axes of both factors, which then become one.
Arrays foldBatch(const Definition& d) {
  const Shape& data = d.call.shape(0);
  const Shape& other = d.call.shape(1);
  if (data.size() < 2 || other.size() < 2) return {};
  const Shape batch = broadcastTogether(axesOf(data, 0, data.size() - 2), axesOf(other, 0, other.size() - 2));
  const Indices at = d.axes(d.shape());
  return {&d.compute(d.stageName(), at, loadBroadcast(d.input(0), joined(unflatten(at[0], batch), {at[1], at[2]})))};
}

/// The plain kernels of these give strided views, whose strides say where each element comes from.
Arrays strided(const Definition& d) {
  for (size_t operand = 1; operand < d.call.count() && d.name() != "slice_like"; ++operand) {
    if (d.call.type(operand).isTensor() && d.call.known(operand) == nullptr) return {};
  }
  const Array& data = d.input(0);
  const Tensor untouched = Tensor::uninitialized(data.dtype, data.shape);
  const Value result = d.probe(untouched);
  Arrays outputs;
  for (const Value& field : result.isTuple() ? result.fields() : std::vector{result}) {
    const Tensor& view = field.tensor();
    const bool isEmpty = view.size() == 0;
    if (!isEmpty && &view.buffer() != &untouched.buffer()) return {};
    const Indices at = d.axes(view.shape());
    const auto width = static_cast<int64_t>(bytesPerElement(data.dtype));
    Scalar position = d.pool.index(isEmpty ? 0 : (view.data() - untouched.data()) / width);
    for (size_t axis = 0; axis < at.size() && !isEmpty; ++axis) {
      if (view.shape()[axis] > 1) position = position + at[axis] * view.strides()[axis];
    }
    outputs.push_back(moved(d, at, unflatten(position, data.shape))[0]);
  }
  return outputs;
}

Arrays reverse(const Definition& d) {
  const Indices at = d.axes(d.shape());
  const size_t axis = d.call.axis("axis", at.size());
  Indices source = at;
  source[axis] = at[axis] * -1 + (d.shape()[axis] - 1);
  return moved(d, at, source);
}

Arrays repeat(const Definition& d) {
  const Shape& data = d.input(0).shape;
  const Indices at = d.axes(d.shape());
  Indices source(at.end() - std::ssize(data), at.end());
  for (size_t axis = 0; axis < data.size(); ++axis) {
    source[axis] = d.name() != "repeat" ? floorRemainder(source[axis], data[axis])
                                        : floorDivide(source[axis], d.shape()[axis] / std::max<int64_t>(data[axis], 1));
  }
  return moved(d, at, source);
}

/// `starts` has an entry for each part, and one for the end.
Scalar choosePart(std::span<const Scalar> parts, std::span<const int64_t> starts, Scalar position) {
  if (parts.size() == 1) return parts[0];
  const size_t cut = parts.size() > kLongestChoice ? parts.size() / 2 : 1;
  return ifThenElse(binary(Op::Less, position, position->pool->index(starts[cut])),
                    choosePart(parts.first(cut), starts, position),
                    choosePart(parts.subspan(cut), starts.subspan(cut), position));
}

Arrays concatenate(const Definition& d) {
  const Indices at = d.axes(d.shape());
  const size_t axis = d.call.axis("axis", at.size());
  const bool stacks = d.name() == "stack";
  std::vector<Scalar> parts;
  Shape starts{0};
  for (const Array* part : d.operands[0]) {
    Indices source = at;
    source[axis] = at[axis] + -starts.back();
    if (stacks) source.erase(source.begin() + static_cast<ptrdiff_t>(axis));
    parts.push_back(load(*part, source));
    starts.push_back(starts.back() + (stacks ? 1 : part->shape[axis]));
  }
  return {&d.compute(stacks ? "T_stack" : "T_concat", at, choosePart(parts, starts, at[axis]))};
}

Arrays transformLayout(const Definition& d) {
  if (d.shape().empty()) return {};
  std::string letters = d.call.text("src_layout");
  std::erase_if(letters, [](char letter) { return letter < 'A' || letter > 'Z'; });
  return {&relaid(d, d.input(0), {d.call.text("src_layout"), letters}, {d.call.text("dst_layout"), letters})};
}

Arrays exchangeDepthAndSpace(const Definition& d) {
  const Layout layout = Layout::of(d.call, "layout");
  if (layout.isBlocked()) return {};
  const int64_t block = d.call.integer("block_size");
  const int64_t channels = layout.canonicalShape(d.input(0).shape)[1];
  const Indices at = d.axes(d.shape());
  const Indices to = canonicalIndices(layout, at);
  if (d.name() == "nn.space_to_depth") {
    const Indices depth = unflatten(to[1], {block, block, channels});
    return moved(d, at, storedIndices(layout, {to[0], depth[2], to[2] * block + depth[0], to[3] * block + depth[1]}));
  }
  const Scalar within = floorRemainder(to[2], block) * block + floorRemainder(to[3], block);
  const Scalar channel =
      d.call.text("mode") == "DCR" ? within * (channels / (block * block)) + to[1] : to[1] * (block * block) + within;
  return moved(d, at, storedIndices(layout, {to[0], channel, floorDivide(to[2], block), floorDivide(to[3], block)}));
}

constexpr Row kRows[] = {
    {"reshape contrib_reverse_reshape dyn.reshape vm.reshape_tensor reshape_like nn.batch_flatten squeeze dyn.squeeze "
     "expand_dims dyn.expand_dims onnx.unsqueeze onnx.unfold_batch",
     reshape},
    {"onnx.fold_batch", foldBatch},
    {"transpose strided_slice dyn.strided_slice slice_like split onnx.slice onnx.split", strided},
    {"reverse", reverse},
    {"tile dyn.tile repeat", repeat},
    {"concatenate stack", concatenate},
    {"layout_transform", transformLayout},
    {"nn.depth_to_space nn.space_to_depth", exchangeDepthAndSpace},
};

}  // namespace

std::span<const Row> movementRows() { return kRows; }

}  // namespace relayscope::loops
