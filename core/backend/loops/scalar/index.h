// Arithmetic on indices, which is kept as a sum of multiples and simplified by what the loops' extents allow.
#pragma once

#include <utility>

#include "core/backend/loops/scalar/scalar.h"

namespace relayscope::loops {

/// `offset + factor * term + ...`, in which no term is a sum, a multiple or a constant.
struct LinearForm {
  explicit LinearForm(Scalar index) : pool(index->pool) { add(index, 1); }

  void add(Scalar index, int64_t factor);
  int64_t factorOf(Scalar term) const;
  /// The largest factors come first.
  Scalar toScalar() const;

  ScalarPool* pool;
  int64_t offset = 0;
  std::vector<std::pair<Scalar, int64_t>> terms;
};

/// For the pool: sets `low` and `high` from the operands'.
void setBounds(Node& node);
/// For binary(): a simpler form of the operation on two indices, or a null one.
Scalar simplifyIndices(Op op, Scalar left, Scalar right);

Scalar operator+(Scalar index, int64_t offset);
Scalar operator*(Scalar index, int64_t factor);
/// A divisor below 1, which only an empty tensor gives, counts as 1.
Scalar floorDivide(Scalar index, int64_t divisor);
Scalar floorRemainder(Scalar index, int64_t divisor);
/// Whether `condition` holds and `first <= index < end`.
Scalar andWithin(Scalar condition, Scalar index, int64_t first, int64_t end);

/// Between indices and the position in row-major order.
Scalar flatten(ScalarPool& pool, const Indices& indices, const Shape& shape);
Indices unflatten(Scalar position, const Shape& shape);

}  // namespace relayscope::loops
