#include "core/backend/simd/multiply.h"

#include <algorithm>

#include "core/backend/simd/gemm.h"

namespace relayscope::simd {
namespace {

/// The sums of one row that stay in cache.
constexpr size_t kRowSums = 8192;
/// Of a matrix in rows, a narrower block would use too little of each page that it touches.
constexpr size_t kLeastBlockColumns = 64;

class Rows {
 public:
  Rows(const Tensor& left, size_t matrices)
      : batches(std::max(static_cast<size_t>(left.shape()[0]), matrices)),
        count(static_cast<size_t>(left.shape()[1])),
        step(static_cast<size_t>(left.strides()[1])),
        first_(left.data<float>()),
        batchStep_(static_cast<size_t>(left.shape()[0] == 1 ? 0 : left.strides()[0])) {}

  const float* at(size_t batch, size_t row) const { return first_ + batch * batchStep_ + row * step; }

  size_t batches;
  size_t count;
  size_t step;

 private:
  const float* first_;
  size_t batchStep_;
};

/// Calls `body(range, batch, room)` on each block of at most about `most` columns, on all threads.
template <class RoomFor, class Body>
void forEachBlock(const Rows& rows, const Matrix& matrix, size_t most, const RoomFor& roomFor, const Body& body) {
  const size_t shares =
      divideUp(threadCount() == 1 || rows.count == 1 ? threadCount() : 4 * threadCount(), rows.batches);
  const size_t width = evenBlock(matrix.columns, std::min(most, divideUp(matrix.columns, shares)), Matrix::kBand);
  const size_t blocks = divideUp(matrix.columns, width);
  const Scratch scratch(matrix.scratchFloats + roomFor(width));
  const double operations = static_cast<double>(rows.batches * matrix.columns) *
                            static_cast<double>(roundUp(rows.count, kTileRows) * matrix.depth);
  parallelFor(rows.batches * blocks, operations, [&](size_t task, size_t thread) {
    const size_t batch = task / blocks;
    const size_t column = task % blocks * width;
    body(Matrix::Range{matrix.batches == 1 ? 0 : batch, column, std::min(width, matrix.columns - column),
                       scratch.of(thread)},
         batch, scratch.of(thread) + matrix.scratchFloats);
  });
}

void multiplySingleRows(const Rows& rows, const Matrix& matrix, float* result) {
  forEachBlock(rows, matrix, kRowSums, Matrix::rowFloats, [&](const Matrix::Range& range, size_t batch, float* sums) {
    matrix.multiplyRow(range, rows.at(batch, 0), sums);
    std::copy_n(sums, range.count, result + batch * matrix.columns + range.column);
  });
}

void multiplyByBlocks(const Rows& rows, const Matrix& matrix, const Arithmetic& arithmetic, float* result) {
  const size_t cached = kWeightBlock / matrix.depth;
  forEachBlock(
      rows, matrix, std::max(cached, kLeastBlockColumns), [&](size_t width) { return matrix.panelFloats(width); },
      [&](const Matrix::Range& range, size_t batch, float* panels) {
        matrix.pack(range, panels);
        const size_t width = evenBlock(range.count, cached + Matrix::kBand, kPanelColumns);
        for (size_t column = 0; column < range.count; column += width) {
          for (size_t row = 0; row < rows.count; row += kTileRows) {
            arithmetic.gemm(std::min(kTileRows, rows.count - row), std::min(width, range.count - column),
                            matrix.depth * sizeof(float), rows.at(batch, row), rows.step * sizeof(float),
                            panels + matrix.panelFloats(column),
                            result + (batch * rows.count + row) * matrix.columns + range.column + column,
                            matrix.columns * sizeof(float), kPanelColumns * sizeof(float), &xnn::kNoParameters);
          }
        }
      });
}

}  // namespace

Packed packWhole(const Matrix& matrix) {
  Packed packed(matrix.batches, matrix.depth, roundUp(matrix.columns, Matrix::kBand));
  packed.columns = matrix.columns;
  const Scratch scratch(matrix.scratchFloats);
  parallelFor(matrix.batches, static_cast<double>(packed.words.size()), [&](size_t batch, size_t thread) {
    matrix.pack({batch, 0, matrix.columns, scratch.of(thread)}, packed.panel(batch, 0));
  });
  return packed;
}

void multiply(const Tensor& left, const Packed& right, const Arithmetic& arithmetic, const Destination& destination) {
  const auto matrices = static_cast<size_t>(right.words.shape()[0]);
  const Rows rows(left, matrices);
  runGemm({rows.batches, rows.count, 1}, right, destination, [&](const GemmTile& tile) {
    arithmetic.gemm(tile.rows, tile.columns, right.depth * sizeof(float), rows.at(tile.batch, tile.row),
                    rows.step * sizeof(float), right.panel(matrices == 1 ? 0 : tile.batch, tile.column), tile.output,
                    tile.outputRowBytes, kPanelColumns * sizeof(float), &xnn::kNoParameters);
  });
}

void multiply(const Tensor& left, const Matrix& right, const Arithmetic& arithmetic, const Destination& destination) {
  const Rows rows(left, right.batches);
  if (rows.count == 1) {
    multiplySingleRows(rows, right, destination.data());
  } else if (right.depth * right.columns > 2 * kWeightBlock) {
    multiplyByBlocks(rows, right, arithmetic, destination.data());
  } else {
    // Whole rows of the result are then finished one after another, while they are in cache.
    return multiply(left, packWhole(right), arithmetic, destination);
  }
  destination.finishAll();
}

}  // namespace relayscope::simd
