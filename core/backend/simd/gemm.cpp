#include "core/backend/simd/gemm.h"

namespace relayscope::simd {
namespace {

// In words. A microkernel streams a block of weights past four rows of the left operand, so that block should stay in
// the second-level cache with the rows that it meets, and a finished block of the result in the first.
constexpr size_t kWeightBlock = 32 * 1024;
constexpr size_t kLeftBlock = 96 * 1024;
constexpr size_t kResultBlock = 4 * 1024;
constexpr size_t kTasksPerThread = 4;

/// The size, a multiple of `unit`, that cuts `total` into equal blocks of at most about `most`.
size_t evenBlock(size_t total, size_t most, size_t unit) {
  return roundUp(divideUp(total, divideUp(total, std::max(most, unit))), unit);
}

}  // namespace

GemmBlocks::GemmBlocks(const GemmShape& shape, const Packed& weights)
    : operations(static_cast<double>(shape.batches * shape.rows * shape.groups * weights.columns) *
                 static_cast<double>(weights.depth)) {
  const bool smallWeights =
      weights.matrixWords <= 2 * kWeightBlock && shape.batches * shape.rows >= kTileRows * threadCount();
  const size_t wantedTasks = threadCount() == 1 ? 1 : kTasksPerThread * threadCount();
  if (smallWeights) {
    const size_t shared = divideUp(shape.batches * shape.rows, wantedTasks);
    rows = evenBlock(shape.rows, std::min(kResultBlock / (shape.groups * weights.columns), shared), kTileRows);
    columns = weights.columns;
  } else {
    rows = evenBlock(shape.rows, kLeftBlock / weights.depth + 8 * kTileRows, kTileRows);
    const size_t shared = divideUp(weights.columns, divideUp(wantedTasks, shape.batches * divideUp(shape.rows, rows)));
    columns = evenBlock(weights.columns, std::min(kWeightBlock / weights.depth, shared), kPanelColumns);
  }
  rowBlocks = divideUp(shape.rows, rows);
  columnBlocks = divideUp(weights.columns, columns);
}

}  // namespace relayscope::simd
