#include "core/backend/simd/gemm.h"

namespace relayscope::simd {
namespace {

// In words. A finished block of the result should stay in the first-level cache.
constexpr size_t kLeftBlock = 96 * 1024;
constexpr size_t kResultBlock = 4 * 1024;
constexpr size_t kTasksPerThread = 4;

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
