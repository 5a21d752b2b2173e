// The second factor of a product, read as it is stored.
//
// The weights are exactly those that the program computes, and the order of a sum's terms depends only on the shapes.
// So a product has the same bits however its weights are stored.
#pragma once

#include <memory>

#include "core/backend/simd/packing.h"
#include "core/backend/simd/simd.h"

namespace relayscope::simd {

struct BlockWeights;

/// Matrices of (batch, depth, columns) words. It holds the memory that it reads.
class Matrix {
 public:
  /// The columns that are read together. A range begins at a multiple of it.
  static constexpr size_t kBand = 2 * kPanelColumns;
  static constexpr size_t kParts = 4;

  struct Range {
    size_t batch;
    size_t column;
    size_t count;
    /// `scratchFloats` of them.
    float* scratch;
  };

  virtual ~Matrix() = default;

  /// Writes the range as `Packed` has it, in whole bands.
  virtual void pack(const Range& range, float* panels) const = 0;
  /// Writes the products of a row of words with the range's columns to the start of `sums`, which has rowFloats().
  ///
  /// The depth is cut into kParts, which are summed apart and then added to zero in turn. A matrix in rows is then read
  /// at four distant places at once, and a processor fetches that nearly twice as fast as one.
  virtual void multiplyRow(const Range& range, const float* row, float* sums) const = 0;

  static size_t partOf(size_t depth) { return roundUp(divideUp(depth, kParts), kLanes); }
  static size_t rowFloats(size_t count) { return (kParts + 1) * roundUp(count, kBand); }
  size_t panelFloats(size_t count) const { return roundUp(count, kPanelColumns) * (depth + 1); }

  size_t batches = 1;
  size_t depth = 0;
  size_t columns = 0;
  size_t scratchFloats = 0;
};

// These take (batch, depth, columns), and give null unless one of the last two axes lies in a row in memory.

/// Of floats, which may be deferred. Null too for stored weights in a form or a view that cannot be read in place.
std::unique_ptr<Matrix> matrixOf(const Tensor& floats);
/// Of bytes less their zero points, of which there is one or one for each column. A word is two steps of the depth.
std::unique_ptr<Matrix> matrixOf(const Tensor& bytes, const Tensor& zeroPoints);

std::unique_ptr<Matrix> matrixOf(const BlockWeights& weights);

}  // namespace relayscope::simd
