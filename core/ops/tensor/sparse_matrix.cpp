// Matrices in compressed sparse rows, of single elements or of blocks.
#include <numeric>

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/loops/scatter.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

/// Checks the three operands from `first` on: the values, their columns, and where each row starts. Gives the number
/// of rows.
int64_t sparseRowCount(const Call& call, size_t first) {
  requireIntegers(call, first + 1, "the column indices");
  requireIntegers(call, first + 2, "the row pointers");
  const Shape& values = call.shape(first);
  const Shape& columns = call.shape(first + 1, 1);
  require(!values.empty() && extentsAgree(values[0], columns[0]), "the sparse values ", values,
          " must be as many as their column indices ", columns);
  const int64_t pointers = call.shape(first + 2, 1)[0];
  require(pointers != 0, "the row pointers must hold one more than there are rows, but are empty");
  return pointers == kAnyExtent ? kAnyExtent : pointers - 1;
}

struct Entry {
  size_t row;
  size_t column;
  /// Among the values.
  size_t index;
};

std::vector<Entry> sparseEntries(const Call& call, size_t first, int64_t columnCount) {
  const std::vector<int64_t> columns = resolveIndices(call.tensor(first + 1), columnCount, IndexMode::Strict);
  const std::vector<int64_t> starts = elementsOf<int64_t>(call.tensor(first + 2));
  std::vector<Entry> entries;
  for (size_t row = 0; row + 1 < starts.size(); ++row) {
    if (starts[row] < 0 || starts[row] > starts[row + 1] || starts[row + 1] > std::ssize(columns)) {
      fail(ErrorCode::Evaluation, "the row pointers must rise within 0 to ", columns.size(), ", but those at [", row,
           "] and after it are ", starts[row], " and ", starts[row + 1]);
    }
    for (auto i = static_cast<size_t>(starts[row]); i < static_cast<size_t>(starts[row + 1]); ++i) {
      entries.push_back({row, static_cast<size_t>(columns[i]), i});
    }
  }
  return entries;
}

/// The height and width of the blocks.
Shape blockShape(const Call& call) {
  require(call.rank(1) == 1 || call.rank(1) == 3,
          "the sparse values must be a vector or a list of blocks of rank 3, but their shape is ", call.shape(1));
  Shape block = call.rank(1) == 1 ? Shape{1, 1} : axesOf(call.shape(1), 1);
  require(block[0] != 0 && block[1] != 0, "the blocks cannot be empty, but their shape is ", block);
  return block;
}

/// dense x sparse^T, or sparse x dense^T.
Type sparseDenseRule(const Call& call) {
  const int64_t denseRows = call.shape(0, 2)[0];
  const int64_t sparseRows = multiplyExtents(sparseRowCount(call, 1), blockShape(call)[0]);
  const Shape shape = call.flag("sparse_lhs") ? Shape{sparseRows, denseRows} : Shape{denseRows, sparseRows};
  return Type::tensor(call.commonDType(0, 1), shape);
}

/// As sparse x dense^T.
template <Wide T>
Tensor sparseProduct(const Call& call, const Shape& shape) {
  const Shape block = blockShape(call);
  const auto height = static_cast<size_t>(block[0]);
  const auto width = static_cast<size_t>(block[1]);
  const auto lanes = static_cast<size_t>(shape[1]);
  const std::vector<T> dense = elementsOf<T>(call.tensor(0).transposed({1, 0}));
  const std::vector<T> values = elementsOf<T>(call.tensor(1));
  Tensor result = Tensor::uninitialized(call.dtype(0), shape);
  std::vector<T> sums(result.size());
  for (const Entry& entry : sparseEntries(call, 1, call.shape(0)[1] / block[1])) {
    for (size_t i = 0; i < height * width; ++i) {
      const T value = values[entry.index * height * width + i];
      const T* terms = dense.data() + (entry.column * width + i % width) * lanes;
      T* row = sums.data() + (entry.row * height + i / width) * lanes;
      for (size_t lane = 0; lane < lanes; ++lane)
        row[lane] = scalar::add(row[lane], scalar::multiply(value, terms[lane]));
    }
  }
  writeElements<T>(result, 0, sums);
  return result;
}

Value sparseDense(const Call& call) {
  const std::vector<int64_t> order = call.flag("sparse_lhs") ? Shape{0, 1} : Shape{1, 0};
  const Shape shape = permuted(call.result().shape(), order);
  return withWideType(call.dtype(0), [&]<class T>(T) { return sparseProduct<T>(call, shape); })
      .transposed(order)
      .rowMajor();
}

Type sparseAddRule(const Call& call) {
  const int64_t rows = sparseRowCount(call, 1);
  call.shape(1, 1);
  call.commonDType(0, 1);
  require(extentsAgree(call.shape(0, 2)[0], rows), "the sparse matrix has ", rows,
          " rows, but the dense one has the shape ", call.shape(0));
  return call.type(0);
}

Tensor valuesOf(const Tensor& values, const std::vector<int64_t>& indices) {
  return gatherBlocks(Tensor::uninitialized(values.dtype(), {std::ssize(indices)}), values, indices);
}

Value sparseAdd(const Call& call) {
  const int64_t columns = call.shape(0)[1];
  std::vector<int64_t> indices;
  std::vector<int64_t> offsets;
  for (const Entry& entry : sparseEntries(call, 1, columns)) {
    indices.push_back(static_cast<int64_t>(entry.index));
    offsets.push_back(static_cast<int64_t>(entry.row * columns + entry.column));
  }
  return scatterBlocks(call.tensor(0), valuesOf(call.tensor(1), indices), offsets, Merge::Add);
}

/// The matrix is square.
Type sparseTransposeRule(const Call& call) {
  sparseRowCount(call, 0);
  call.shape(0, 1);
  return Type::tuple({call.type(0), call.type(1), call.type(2)});
}

Value sparseTranspose(const Call& call) {
  const std::vector<Entry> entries = sparseEntries(call, 0, sparseRowCount(call, 0));
  if (entries.size() != call.tensor(0).size()) {
    fail(ErrorCode::Evaluation, "the row pointers cover ", entries.size(), " of the ", call.tensor(0).size(),
         " values");
  }
  std::vector<int64_t> starts(call.tensor(2).size());
  for (const Entry& entry : entries) ++starts[entry.column + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int64_t> next = starts;
  std::vector<int64_t> indices(entries.size());
  std::vector<int64_t> columns(entries.size());
  for (const Entry& entry : entries) {
    const auto place = static_cast<size_t>(next[entry.column]++);
    indices[place] = static_cast<int64_t>(entry.index);
    columns[place] = static_cast<int64_t>(entry.row);
  }
  return Value::tuple(std::vector{valuesOf(call.tensor(0), indices), tensorOf(call.dtype(1), call.shape(1), columns),
                                  tensorOf(call.dtype(2), call.shape(2), starts)});
}

}  // namespace

void addSparseMatrixOperators(Registry& registry) {
  const Declaration rows[] = {
      {"nn.sparse_dense", "data weight indices indices",
       traits::opaque(Family::Product, Computation::SumOfProducts).with(Fusion::OutputFusable),
       "sparse_lhs: bool = false", sparseDenseRule, sparseDense},
      {"nn.sparse_add", "data data indices indices", traits::kOther, "", sparseAddRule, sparseAdd},
      {"nn.sparse_transpose", "data indices indices", traits::kIndices.with(Fusion::OutputFusable), "",
       sparseTransposeRule, sparseTranspose},
  };
  declare(registry, rows);
}

}  // namespace relayscope
