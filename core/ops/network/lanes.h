// Looping along one axis of a row-major tensor.
#pragma once

#include <functional>
#include <span>

#include "core/ir/call.h"
#include "core/ops/loops/reduce.h"

namespace relayscope {

/// A row-major shape as (outer, extent, inner) around one axis. For a tensor that is not empty.
struct AroundAxis {
  AroundAxis(const Shape& shape, size_t axis)
      : outer(static_cast<size_t>(elementCount(shape, 0, axis))),
        extent(static_cast<size_t>(shape[axis])),
        inner(static_cast<size_t>(elementCount(shape, axis + 1))) {}

  /// Calls `visit(index, channel)` for each element, with its position on the axis.
  template <class Visit>
  void forEach(Visit&& visit) const {
    size_t index = 0;
    for (size_t i = 0; i < outer; ++i) {
      for (size_t channel = 0; channel < extent; ++channel) {
        for (size_t j = 0; j < inner; ++j) visit(index++, channel);
      }
    }
  }

  size_t outer;
  size_t extent;
  size_t inner;
};

/// Lets `change` rewrite each lane: the elements that differ only on the given axes, in row-major order. The result is
/// row-major, with the tensor's shape and the given dtype.
Tensor transformLanes(const Tensor& tensor, const AxisSet& along, DType dtype,
                      const std::function<void(std::span<double>)>& change);
Tensor transformLanes(const Tensor& tensor, size_t axis, const std::function<void(std::span<double>)>& change);

/// For shape rules: the operand's dtype, which must be a float.
DType floatDType(const Call& call, size_t operand);
/// The same for an integer.
DType integerDType(const Call& call, size_t operand);

}  // namespace relayscope
