// Batches of sequences, each with a length of its own.
#include <algorithm>

#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/indexing.h"
#include "core/ops/loops/rules.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

Type sequencesType(const Call& call, size_t batchAxis) {
  require(shapesAgree(call.shape(1), {call.shape(0)[batchAxis]}), "there must be a length for each position on axis ",
          batchAxis, " of ", call.shape(0), ", but the lengths have the shape ", call.shape(1));
  return call.type(0);
}

Type maskRule(const Call& call) {
  const int64_t axis = call.integer("axis");
  require(axis == 0 || axis == 1, "axis must be 0 or 1, but is ", axis);
  require(call.rank(0) >= 2, "the data must have a time axis and a batch axis, but its shape is ", call.shape(0));
  return sequencesType(call, axis == 0 ? 1 : 0);
}

Value mask(const Call& call) {
  if (call.tensor(0).size() == 0) return call.value(0);
  const Shape& shape = call.shape(0);
  const size_t timeAxis = call.integer("axis") == 0 ? 0 : 1;
  const std::vector<double> lengths = elementsOf<double>(call.tensor(1));
  const Tensor valid = Tensor::uninitialized(DType::Bool, joinShapes(axesOf(shape, 0, 2), Shape(shape.size() - 2, 1)));
  std::vector<int64_t> place(valid.rank());
  for (size_t i = 0; i < valid.size(); ++i, nextIndex(place, valid.shape())) {
    valid.data()[i] = static_cast<double>(place[timeAxis]) < lengths[static_cast<size_t>(place[1 - timeAxis])];
  }
  return selectElements(call.allocate(), valid, call.tensor(0), scalarOf(call.dtype(0), call.real("mask_value")));
}

Type reverseRule(const Call& call) {
  call.axis("seq_axis", call.rank(0));
  return sequencesType(call, call.axis("batch_axis", call.rank(0)));
}

/// A length beyond the axis means all of it.
Value reverse(const Call& call) {
  const Tensor& data = call.tensor(0);
  const size_t timeAxis = call.axis("seq_axis", data.rank());
  const size_t batchAxis = call.axis("batch_axis", data.rank());
  const std::vector<int64_t> lengths = elementsOf<int64_t>(call.tensor(1));
  const int64_t stride = rowMajorStrides(data.shape())[timeAxis];
  std::vector<int64_t> offsets(data.size());
  std::vector<int64_t> place(data.rank());
  for (size_t i = 0; i < offsets.size(); ++i, nextIndex(place, data.shape())) {
    const int64_t length = std::min(lengths[static_cast<size_t>(place[batchAxis])], data.shape()[timeAxis]);
    const int64_t time = place[timeAxis];
    offsets[i] = static_cast<int64_t>(i) + (time < length ? (length - 1 - 2 * time) * stride : 0);
  }
  return gatherBlocks(call.allocate(), data, offsets);
}

}  // namespace

void addSequenceOperators(Registry& registry) {
  const Declaration rows[] = {
      {"sequence_mask", "data setting",
       traits::kSelect.with(AxisRule::Kept).with(CostRule::Free).with(Fusion::Injective),
       "mask_value: float = 0; axis: int = 0", maskRule, mask},
      {"reverse_sequence", "data setting", traits::kMoveAlongAxes.with(Reads::Elements),
       "seq_axis: int = 1; batch_axis: int = 0", reverseRule, reverse},
  };
  declare(registry, rows);
}

}  // namespace relayscope
