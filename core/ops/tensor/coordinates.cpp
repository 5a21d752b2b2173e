// Operators whose results are lists of coordinates, among them those on sparse tensors in coordinate form.
#include <algorithm>

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

Type argwhereRule(const Call& call) { return Type::tensor(DType::Int32, {kAnyExtent, std::ssize(call.shape(0))}); }

Value argwhere(const Call& call) {
  const Tensor mask = castTensor(call.tensor(0), DType::Bool);
  const Bytes chosen = mask.bytes();
  Tensor result =
      Tensor::uninitialized(DType::Int32, {std::count(chosen.begin(), chosen.end(), 1), std::ssize(mask.shape())});
  int32_t* next = result.data<int32_t>();
  std::vector<int64_t> place(mask.rank());
  for (const uint8_t isChosen : chosen) {
    if (isChosen != 0) next = std::copy(place.begin(), place.end(), next);
    nextIndex(place, mask.shape());
  }
  return result;
}

/// Writes the coordinates in `extents` of the row-major index `flat`, `step` apart. The first coordinate wraps, or
/// else takes all that is left.
void unravel(int64_t flat, const Shape& extents, bool wraps, int64_t* coordinates, size_t step) {
  for (size_t axis = extents.size(); axis-- > 0;) {
    const int64_t extent = extents[axis];
    if (extent <= 0)
      fail(ErrorCode::Evaluation, "no index lies in an axis of extent ", extent, ", as axis ", axis, " is");
    const int64_t remainder = flat % extent;
    coordinates[axis * step] = axis == 0 && !wraps ? flat : remainder < 0 ? remainder + extent : remainder;
    flat = flat / extent - (remainder < 0 ? 1 : 0);
  }
}

Type unravelRule(const Call& call) {
  requireIntegers(call, 0, "the indices");
  requireIntegers(call, 1, "the shape");
  return Type::tensor(call.dtype(0), joinShapes(call.shape(1, 1), call.shape(0)));
}

Value unravelIndex(const Call& call) {
  const std::vector<int64_t> indices = elementsOf<int64_t>(call.tensor(0));
  const Shape extents = elementsOf<int64_t>(call.tensor(1));
  const Tensor result = Tensor::uninitialized(DType::Int64, call.result().shape());
  for (size_t i = 0; i < indices.size() && !extents.empty(); ++i) {
    unravel(indices[i], extents, true, result.data<int64_t>() + i, indices.size());
  }
  return castTensor(result, call.dtype(0));
}

/// The sparse indices, operand 0, have a row an entry and a column for each extent that `shapeOperand` lists.
const Shape& sparseIndices(const Call& call, size_t shapeOperand) {
  const Shape& indices = call.shape(0, 2);
  requireIntegers(call, 0, "the indices");
  require(extentsAgree(indices[1], call.shape(shapeOperand, 1)[0]), "the indices ", indices,
          " must have a column for each of the dense tensor's ", call.shape(shapeOperand)[0], " axes");
  return indices;
}

Type sparseReshapeRule(const Call& call) {
  const Shape indices{sparseIndices(call, 1)[0], call.shape(2, 1)[0]};
  return Type::tuple({Type::tensor(call.dtype(0), indices), call.type(2)});
}

Shape withInferredExtent(Shape shape, const Shape& before) {
  int64_t total = 1;
  int64_t stated = 1;
  for (const int64_t extent : before) total = checkedMultiply(total, extent);
  for (const int64_t extent : shape) stated = checkedMultiply(stated, extent == -1 ? 1 : extent);
  const auto inferred = std::find(shape.begin(), shape.end(), -1);
  if (inferred == shape.end()) return shape;
  if (stated <= 0 || std::count(shape.begin(), shape.end(), -1) > 1) {
    fail(ErrorCode::Evaluation, "cannot infer the new shape ", shape, " from ", before);
  }
  *inferred = total / stated;
  return shape;
}

Value sparseReshape(const Call& call) {
  const Shape before = elementsOf<int64_t>(call.tensor(1));
  const Shape after = withInferredExtent(elementsOf<int64_t>(call.tensor(2)), before);
  const Tensor newShape = tensorOf(call.dtype(2), call.shape(2), after);
  if (before == after) return Value::tuple(std::vector{call.tensor(0), newShape});
  const std::vector<int64_t> indices = elementsOf<int64_t>(call.tensor(0));
  const Tensor result = Tensor::uninitialized(DType::Int64, call.result().parts()[0].shape());
  for (size_t entry = 0; entry * after.size() < result.size(); ++entry) {
    int64_t flat = 0;
    for (size_t axis = 0; axis < before.size(); ++axis) {
      flat = scalar::add(scalar::multiply(flat, before[axis]), indices[entry * before.size() + axis]);
    }
    unravel(flat, after, false, result.data<int64_t>() + entry * after.size(), 1);
  }
  return Value::tuple(std::vector{castTensor(result, call.dtype(0)), newShape});
}

/// The indices, the values, and a mark on each row that was empty. TVM makes all three int64.
Type fillRowsRule(const Call& call) {
  const Shape& indices = sparseIndices(call, 2);
  require(indices[1] != 0, "the indices ", indices, " must have a column for the row");
  require(shapesAgree(call.shape(1), {indices[0]}), "there must be a value for each row of the indices ", indices,
          ", but the values have the shape ", call.shape(1));
  requireSingle(call, 3, "the default value");
  const Type list = Type::tensor(DType::Int64, {kAnyExtent});
  return Type::tuple({Type::tensor(DType::Int64, {kAnyExtent, indices[1]}), list, list});
}

/// 1 for each row that has no entry.
Tensor markEmptyRows(const std::vector<int64_t>& rows, int64_t rowCount) {
  const auto fall = std::is_sorted_until(rows.begin(), rows.end());
  if (fall != rows.end()) {
    fail(ErrorCode::Evaluation, "the entries must be in order of row, but entry ", fall - rows.begin(), " is not");
  }
  Tensor marks = Tensor::uninitialized(DType::Int64, {rowCount});
  std::fill_n(marks.data<int64_t>(), marks.size(), 1);
  for (const int64_t row : rows) marks.data<int64_t>()[row] = 0;
  return marks;
}

Value fillEmptyRows(const Call& call) {
  const Tensor given = castTensor(call.tensor(0), DType::Int64);
  const int64_t rank = given.shape()[1];
  const auto rowCount = elementAt<int64_t>(call.tensor(2), 0);
  if (rowCount < 0) fail(ErrorCode::Evaluation, "the number of rows cannot be negative, but is ", rowCount);
  const std::vector<int64_t> rows = resolveIndices(given.view({given.shape()[0]}, {rank}), rowCount, IndexMode::Strict);
  const Tensor marks = markEmptyRows(rows, rowCount);
  const int64_t total = given.shape()[0] + std::count(marks.data<int64_t>(), marks.data<int64_t>() + marks.size(), 1);
  const Tensor indices = Tensor::zeros(DType::Int64, {total, rank});
  const Tensor values = Tensor::uninitialized(DType::Int64, {total});
  size_t entry = 0;
  size_t next = 0;
  for (int64_t row = 0; row < rowCount; ++row) {
    if (marks.data<int64_t>()[row] != 0) {
      indices.data<int64_t>()[next * rank] = row;
      values.data<int64_t>()[next++] = elementAt<int64_t>(call.tensor(3), 0);
    }
    for (; entry < rows.size() && rows[entry] == row; ++entry) {
      std::copy_n(given.data<int64_t>() + entry * rank, rank, indices.data<int64_t>() + next * rank);
      values.data<int64_t>()[next++] = elementAt<int64_t>(call.tensor(1), entry);
    }
  }
  return Value::tuple(std::vector{indices, values, marks});
}

}  // namespace

void addCoordinateOperators(Registry& registry) {
  const Declaration rows[] = {
      {"argwhere", "condition", traits::kIndices, "", argwhereRule, argwhere},
      {"unravel_index", "indices shape", traits::kIndices.with(CostRule::Free).with(Fusion::Injective), "", unravelRule,
       unravelIndex},
      {"sparse_reshape", "indices shape shape", traits::kIndices.with(CostRule::Free).with(Fusion::Injective), "",
       sparseReshapeRule, sparseReshape},
      {"sparse_fill_empty_rows", "indices data shape fill", traits::kIndices, "", fillRowsRule, fillEmptyRows},
  };
  declare(registry, rows);
}

}  // namespace relayscope
