// Joining tensors along an axis, and splitting them again.
#include <algorithm>

#include "core/base/limits.h"
#include "core/ops/loops/memory_order.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

const std::vector<Type>& partTypes(const Call& call) {
  const std::vector<Type>& parts = call.fieldTypes(0);
  require(!parts.empty(), "the tuple must hold at least one tensor");
  return parts;
}

/// All that the parts tell of their shape, which they share but for the extent of `freeAxis`.
Shape sharedShape(const std::vector<Type>& parts, std::optional<size_t> freeAxis) {
  Shape shape = parts[0].shape();
  if (freeAxis) shape[*freeAxis] = kAnyExtent;
  for (const Type& part : parts) {
    require(part.dtype() == parts[0].dtype(), "the tensors must have one dtype, but have ", parts[0].dtype(), " and ",
            part.dtype());
    require(shapesAgree(shape, part.shape()), "the tensors must all have the shape ", shape, ", but the first has ",
            parts[0].shape(), " and another ", part.shape());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (axis != freeAxis) shape[axis] = refineExtent(shape[axis], part.shape()[axis]);
    }
  }
  return shape;
}

Type concatenateRule(const Call& call) {
  const std::vector<Type>& parts = partTypes(call);
  const size_t axis = call.axis("axis", parts[0].shape().size());
  Shape shape = withExtent(sharedShape(parts, axis), axis, 0);
  for (const Type& part : parts) shape[axis] = addExtents(shape[axis], part.shape()[axis]);
  return Type::tensor(parts[0].dtype(), std::move(shape));
}

/// The result lies as the largest part does.
Value concatenate(const Call& call) {
  const std::vector<Tensor> parts = call.tensors(0);
  const auto isSmaller = [](const Tensor& left, const Tensor& right) { return left.size() < right.size(); };
  const AxisOrder order = orderLike(*std::max_element(parts.begin(), parts.end(), isSmaller));
  const Type& result = call.result();
  return concatenateInto(allocateInOrder(result.dtype(), result.shape(), order), parts,
                         call.axis("axis", result.shape().size()));
}

Type stackRule(const Call& call) {
  const std::vector<Type>& parts = partTypes(call);
  Shape shape = sharedShape(parts, std::nullopt);
  shape.insert(shape.begin() + insertionAxis(call.integer("axis"), shape.size()), static_cast<int64_t>(parts.size()));
  return Type::tensor(parts[0].dtype(), std::move(shape));
}

Value stack(const Call& call) {
  const Shape& shape = call.result().shape();
  const size_t axis = call.axis("axis", shape.size());
  std::vector<Tensor> parts = call.tensors(0);
  for (Tensor& part : parts) part = part.reshaped(withExtent(shape, axis, 1));
  return concatenateInto(call.allocate(), parts, axis);
}

std::vector<int64_t> equalSections(const Call& call, size_t axis) {
  const int64_t extent = call.shape(0)[axis];
  const int64_t count = call.extent("indices_or_sections", 1);
  if (count >= int64_t{limits::kSections}) fail(ErrorCode::Limit, count, " sections are too many for a tuple");
  require(extent == kAnyExtent || extent % count == 0, "axis ", axis, " of ", call.shape(0), " cannot be cut into ",
          count, " equal sections");
  std::vector<int64_t> lengths(static_cast<size_t>(count), extent == kAnyExtent ? kAnyExtent : extent / count);
  return lengths;
}

std::vector<int64_t> sectionLengths(const Call& call, size_t axis) {
  const Attribute& given = call.attribute("indices_or_sections");
  if (given.kind == Attribute::Kind::Integer) return equalSections(call, axis);
  if (given.kind != Attribute::Kind::List) {
    fail(ErrorCode::Attribute, "indices_or_sections must be an integer or a list of integers, but is ", given);
  }
  const int64_t extent = call.shape(0)[axis];
  std::vector<int64_t> lengths;
  int64_t start = 0;
  for (const int64_t cut : call.integers("indices_or_sections")) {
    require(cut >= start && (extent == kAnyExtent || cut <= extent), "the cuts ", given,
            " must rise and lie within axis ", axis, " of ", call.shape(0));
    lengths.push_back(cut - start);
    start = cut;
  }
  lengths.push_back(extent == kAnyExtent ? kAnyExtent : extent - start);
  return lengths;
}

Type splitRule(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  std::vector<Type> sections;
  for (const int64_t length : sectionLengths(call, axis)) {
    sections.push_back(Type::tensor(call.dtype(0), withExtent(call.shape(0), axis, length)));
  }
  return Type::tuple(std::move(sections));
}

Value split(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  std::vector<Tensor> sections;
  int64_t first = 0;
  for (const Type& section : call.result().parts()) {
    sections.push_back(sliceAxis(call.tensor(0), axis, {first, section.shape()[axis]}));
    first += section.shape()[axis];
  }
  return Value::tuple(sections);
}

Type fifoRule(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  sharedShape({call.type(0), Type::tensor(call.dtype(1), call.shape(1))}, axis);
  const int64_t capacity = call.shape(1)[axis];
  require(capacity == kAnyExtent || call.shape(0)[axis] <= capacity, "the data ", call.shape(0),
          " must fit in the buffer ", call.shape(1), " along axis ", axis);
  return call.type(1);
}

/// The buffer without its oldest entries, and then the data.
Value fifo(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  const int64_t arriving = call.shape(0)[axis];
  const Tensor kept = sliceAxis(call.tensor(1), axis, {arriving, call.shape(1)[axis] - arriving});
  return concatenateInto(call.allocate(), {kept, call.tensor(0)}, axis);
}

}  // namespace

void addJoinOperators(Registry& registry) {
  const Declaration rows[] = {
      {"concatenate", "data", traits::kJoin, "axis: int = 0", concatenateRule, concatenate},
      {"stack", "data", traits::kJoin.with(AxisRule::Other), "axis: int = 0", stackRule, stack},
      {"split", "data", traits::kMoveAlongAxes, "indices_or_sections: any; axis: int = 0", splitRule, split},
      {"nn.fifo_buffer", "data data", traits::kJoin.with(Fusion::Opaque), "axis: int = 0", fifoRule, fifo},
  };
  declare(registry, rows);
}

}  // namespace relayscope
