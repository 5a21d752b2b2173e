// Cuts a matrix product into blocks that suit the caches and the threads, and runs a microkernel over them.
#pragma once

#include <algorithm>

#include "core/backend/simd/packing.h"
#include "core/backend/simd/producer.h"
#include "core/backend/simd/simd.h"

namespace relayscope::simd {

/// In words. A microkernel streams a block of weights past four rows of the left operand, so that block should stay in
/// the second-level cache with the rows that it meets.
inline constexpr size_t kWeightBlock = 32 * 1024;

/// The size, a multiple of `unit`, that cuts `total` into equal blocks of at most about `most`.
inline size_t evenBlock(size_t total, size_t most, size_t unit) {
  return roundUp(divideUp(total, divideUp(total, std::max(most, unit))), unit);
}

/// A result of `batches` × `rows` rows, each with `groups` × `weights.columns` columns.
struct GemmShape {
  size_t batches;
  size_t rows;
  size_t groups;
};

/// One call of a microkernel.
struct GemmTile {
  size_t batch;
  size_t row;
  size_t rows;
  size_t group;
  size_t column;
  size_t columns;
  float* output;
  size_t outputRowBytes;
};

struct GemmBlocks {
  GemmBlocks(const GemmShape& shape, const Packed& weights);

  size_t rows;
  size_t columns;
  size_t rowBlocks;
  size_t columnBlocks;
  double operations;
};

template <class Multiply>
void runGemm(const GemmShape& shape, const Packed& weights, const Destination& destination, const Multiply& multiply) {
  const GemmBlocks blocks(shape, weights);
  const size_t width = shape.groups * weights.columns;
  const bool wholeRows = blocks.columnBlocks == 1;
  parallelFor(shape.batches * blocks.rowBlocks * blocks.columnBlocks, blocks.operations,
              [&](size_t task, size_t thread) {
                GemmTile tile{};
                tile.column = task % blocks.columnBlocks * blocks.columns;
                tile.columns = std::min(blocks.columns, weights.columns - tile.column);
                tile.batch = task / blocks.columnBlocks / blocks.rowBlocks;
                tile.outputRowBytes = width * sizeof(float);
                const size_t first = task / blocks.columnBlocks % blocks.rowBlocks * blocks.rows;
                const size_t end = std::min(first + blocks.rows, shape.rows);
                for (tile.group = 0; tile.group < shape.groups; ++tile.group) {
                  for (tile.row = first; tile.row < end; tile.row += kTileRows) {
                    tile.rows = std::min(kTileRows, end - tile.row);
                    tile.output = destination.data() + (tile.batch * shape.rows + tile.row) * width +
                                  tile.group * weights.columns + tile.column;
                    multiply(tile);
                  }
                }
                if (wholeRows)
                  destination.finish((tile.batch * shape.rows + first) * width, (end - first) * width, thread);
              });
  if (!wholeRows) destination.finishAll();
}

}  // namespace relayscope::simd
