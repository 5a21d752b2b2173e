// How much a number format rounds.
#pragma once

#include "core/base/dtype.h"

namespace relayscope::compare {

struct Precision {
  /// The default tolerance, and the most by which it grows over nodes that are not compared.
  double relative;
  double growth;
  double epsilon;
  /// By how much two implementations of one operator may differ. Sums in a narrow dtype are kept in a wider one.
  double scatter;
  /// Below this, a device may flush to zero.
  double smallest;
};

constexpr bool isNarrow(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

constexpr Precision precisionOf(DType dtype) {
  if (dtype == DType::BFloat16) return {5e-2, 2, 0x1p-8, 0x1p-7, 0x1p-126};
  if (dtype == DType::Float16) return {1e-2, 2, 0x1p-11, 0x1p-10, 0x1p-22};
  if (dtype == DType::Float32) return {1e-4, 8, 0x1p-24, 0x1p-17, 0x1p-126};
  return {1e-9, 8, 0x1p-53, 0x1p-40, 0x1p-1022};
}

/// Weights of eight bits put about a hundredth of a layer's magnitude on each of its results, at times five.
inline constexpr Precision kQuantizedWeights = {5e-2, 2, 0x1p-24, 0x1p-17, 0x1p-126};

}  // namespace relayscope::compare
