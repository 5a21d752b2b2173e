// How far one tensor is from another of the same size.
#pragma once

#include <cstddef>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// An element may be off by `absolute + relative * |ours|`.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct Extreme {
  double error = 0;
  /// In row-major order.
  size_t index = 0;
};

/// Finite errors as multiples of what each is allowed, or as they are if nothing is.
struct Excess {
  double largest = 0;
  /// The root mean square.
  double typical = 0;
};

/// Two NaNs are equal, as are two infinities of one sign. Any other pair that is not finite has an infinite error, and
/// is left out of the sums.
struct Difference {
  bool agrees() const { return outside == 0; }

  Tolerance tolerance{};
  size_t size = 0;
  /// Counts of elements.
  size_t unequal = 0;
  size_t outside = 0;
  size_t nonFinite = 0;
  Extreme absolute{};
  /// Among the elements where ours is not zero.
  Extreme relative{};
  /// The element with the largest error for what it is allowed, and its two values.
  size_t worst = 0;
  double ours = 0;
  double theirs = 0;
  double cosine = 1;
  /// The norm of the error over that of ours.
  double distance = 0;
  /// The mean of `theirs - ours`.
  double bias = 0;
  /// The share of ours that must be added to it to come closest to theirs.
  double gain = 0;
  Excess excess{};
};

/// The root mean square of the finite values, without masks and other outliers, which would hide the rest.
double typicalMagnitude(const Tensor& tensor);

/// These take row-major tensors of one shape, and any dtypes.
Difference measureDifference(const Tensor& ours, const Tensor& theirs, Tolerance tolerance);

/// The largest absolute error between two lists of tensors with any strides. It is infinite if their shapes differ.
double largestDifference(const std::vector<Tensor>& ours, const std::vector<Tensor>& theirs);

/// `theirs - ours` in float64 if either is wider than float32 can hold, else in float32. It is 0 where they are equal.
Tensor subtractTensors(const Tensor& ours, const Tensor& theirs);

/// Whether theirs is ours with a factor for each position on the second or the last axis. A few positions may be
/// faulty, if most have a factor other than 1.
bool isRescaled(const Tensor& ours, const Tensor& theirs, bool mayBeUniform);

/// Whether they hold the same values, in whatever order.
bool isReordered(const Tensor& ours, const Tensor& theirs, Tolerance tolerance);

}  // namespace relayscope
