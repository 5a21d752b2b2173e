// How far a result in a narrower format has moved from the exact one.
#pragma once

#include "core/base/tensor.h"

namespace relayscope {

struct Drift {
  /// For floats, the norm of the difference over the exact norm, or over 1 if that is 0. For integers, the share of
  /// them that differ. It is infinite if the shapes differ, or if a NaN or an infinity came, went or changed.
  double error = 0;
  /// How many predictions there are, and how many of them changed their top class.
  size_t predictions = 0;
  size_t changed = 0;
};

/// If the first axis is `batch` long, the error is that of its worst entry, which the others then cannot hide. Each run
/// of `classes` elements is one prediction, unless that is 0.
Drift measureDrift(const Tensor& exact, const Tensor& rounded, size_t batch, size_t classes);

}  // namespace relayscope
