// A product of rows with matrices, into a dense result.
#pragma once

#include "core/backend/simd/arithmetic.h"
#include "core/backend/simd/matrix.h"
#include "core/backend/simd/producer.h"

namespace relayscope::simd {

Packed packWhole(const Matrix& matrix);

// `left` is (batch, rows, depth) words, whose rows each lie in one piece. A side with a batch of 1 is shared.

void multiply(const Tensor& left, const Packed& right, const Arithmetic& arithmetic, const Destination& destination);
/// It keeps no copy of the matrices. One row meets them as they are stored, and more meet a block at a time.
void multiply(const Tensor& left, const Matrix& right, const Arithmetic& arithmetic, const Destination& destination);

}  // namespace relayscope::simd
