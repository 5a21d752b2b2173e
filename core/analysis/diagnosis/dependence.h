// Whether a run's finite outputs depend on its NaNs and infinities. The run is replayed with a shadow beside each
// tensor that they affect, and the outputs are compared with theirs.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/analysis/diagnosis/contributors.h"
#include "core/analysis/diagnosis/propagation.h"
#include "core/run/task.h"

namespace relayscope {

/// A finite element that is not what it should be.
struct WrongElement {
  std::vector<int64_t> index;
  double value;
  /// Nothing if what it depends on stands for no number.
  std::optional<double> expected;
};

struct DependentOutput {
  std::string name;
  /// How many of its elements depend on it, and the worst. Both are unknown beyond a branch that depends on it.
  std::optional<size_t> count;
  size_t size;
  std::optional<WrongElement> worst;
};

/// The first call to turn a NaN or an infinity into finite numbers that the outputs depend on.
struct Swallowing {
  NodeId node;
  size_t round;
  /// What it swallowed.
  TensorId operand;
  Element element;
  /// What it made of that, if the result is one tensor.
  std::optional<WrongElement> result;
  std::vector<DependentOutput> outputs;
};

struct Dependence {
  std::optional<Swallowing> swallowing;
  /// The subjects whose infinities changed some finite value, whether or not that matters.
  std::set<NodeId> felt;
};

/// With `last`, it goes only up to that evaluation, and leaves the outputs alone.
Task<Dependence> findDependence(const Trace& trace, const Subjects& subjects, std::optional<size_t> last);

}  // namespace relayscope
