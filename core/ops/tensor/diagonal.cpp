// The triangles and diagonals of a batch of matrices.
#include <algorithm>

#include "core/base/limits.h"
#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

/// The rows and the columns.
Shape matrixShape(const Call& call) {
  require(call.rank(0) >= 2, "argument 1 must hold matrices, but its shape is ", call.shape(0));
  return axesOf(call.shape(0), call.rank(0) - 2);
}

Type triangleRule(const Call& call) {
  matrixShape(call);
  requireSingle(call, 1, "k");
  return call.type(0);
}

Value triangle(const Call& call) {
  if (call.tensor(0).size() == 0) return call.value(0);
  const Shape matrix = matrixShape(call);
  const auto diagonal = elementAt<int64_t>(call.tensor(1), 0);
  const bool upper = call.flag("upper");
  const Tensor kept = Tensor::uninitialized(DType::Bool, matrix);
  uint8_t* next = kept.data();
  for (int64_t row = 0; row < matrix[0]; ++row) {
    for (int64_t column = 0; column < matrix[1]; ++column) {
      *next++ = upper ? column - row >= diagonal : column - row <= diagonal;
    }
  }
  return selectElements(call.allocate(), kept, call.tensor(0), Tensor::zeros(call.dtype(0), {}));
}

/// The diagonals from k1 to k2 are given highest first, each as long as the longest; a lone one has no axis for that.
Type setDiagonalRule(const Call& call) {
  const Shape matrix = matrixShape(call);
  const int64_t low = call.extent("k1", -limits::kExtent);
  const int64_t high = call.extent("k2", low);
  call.commonDType(0, 1);
  Shape expected = axesOf(call.shape(0), 0, call.rank(0) - 2);
  if (low != high) expected.push_back(high - low + 1);
  const int64_t longest = std::min(matrix[0] + std::min<int64_t>(high, 0), matrix[1] - std::max<int64_t>(low, 0));
  if (isStatic(matrix)) {
    require((low == 0 || -low < matrix[0]) && (high == 0 || high < matrix[1]), "the diagonals from ", low, " to ", high,
            " must lie within matrices of shape ", matrix);
  }
  expected.push_back(isStatic(matrix) ? longest : kAnyExtent);
  const Shape& given = call.shape(1);
  require(shapesAgree(given, withExtent(expected, expected.size() - 1, kAnyExtent)) && fitsWithin(expected, given),
          "the diagonals of ", call.shape(0), " must have the shape ", expected, ", but have ", given);
  return call.type(0);
}

Value setDiagonal(const Call& call) {
  if (call.tensor(0).size() == 0) return call.value(0);
  Tensor result = copyOf(call.tensor(0));
  const Shape matrix = matrixShape(call);
  const int64_t batches = elementCount(call.shape(0), 0, call.rank(0) - 2);
  const int64_t low = call.integer("k1");
  const int64_t high = call.integer("k2");
  const int64_t given = call.shape(1).back();
  for (int64_t k = low; k <= high; ++k) {
    const int64_t row = std::max<int64_t>(-k, 0);
    const int64_t column = std::max<int64_t>(k, 0);
    const int64_t length = std::min(matrix[0] - row, matrix[1] - column);
    const bool right = low != high && call.flag(k >= 0 ? "super_diag_right_align" : "sub_diag_right_align");
    const int64_t first = (high - k) * given + (right ? given - length : 0);
    copyElements(call.tensor(1).view({batches, length}, {(high - low + 1) * given, 1}, first),
                 result.view({batches, length}, {matrix[0] * matrix[1], matrix[1] + 1}, row * matrix[1] + column));
  }
  return result;
}

}  // namespace

void addDiagonalOperators(Registry& registry) {
  const char* const band =
      "k1: int = 0; k2: int = 0; super_diag_right_align: bool = true; sub_diag_right_align: bool = false";
  const Declaration rows[] = {
      {"trilu", "data setting", traits::kSelect.with(AxisRule::Kept), "upper: bool = true", triangleRule, triangle},
      {"matrix_set_diag", "data data", traits::kScatter.with(CostRule::Free).with(Fusion::Injective), band,
       setDiagonalRule, setDiagonal},
  };
  declare(registry, rows);
}

}  // namespace relayscope
