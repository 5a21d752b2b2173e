// A tensor laid out for a reduction, with as little copying as can be.
#pragma once

#include "core/ops/loops/memory_order.h"
#include "core/ops/loops/reduce.h"

namespace relayscope::simd {

/// A dense tensor as (outer, length, inner), where the middle axis is the one that is reduced.
struct Arrangement {
  /// With `innermost`, `inner` is 1.
  Arrangement(const Tensor& data, const AxisSet& reduced, bool innermost);

  /// A tensor with the data's axes, in this order and row-major.
  Tensor alike(const Tensor& tensor) const;
  /// The result, from a dense tensor of its shape that holds it as (outer, inner). `kept` has the data's rank.
  Tensor restored(const Tensor& result, const Shape& kept) const;

  AxisOrder order;
  Tensor dense;
  size_t length = 1;
  size_t inner = 1;
};

}  // namespace relayscope::simd
