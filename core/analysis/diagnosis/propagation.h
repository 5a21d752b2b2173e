// Follows NaNs and infinities forwards through a replay, a tensor at a time.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/analysis/diagnosis/subjects.h"
#include "core/analysis/scan.h"

namespace relayscope {

/// One of the tensors that an evaluation made.
struct TensorId {
  size_t ordinal = 0;
  size_t tensor = 0;
  /// The first subject to hold it, or kNoId while it is inside a layer.
  NodeId holder = kNoId;
  /// Which of the holder's values it is in, and where, if that is a tuple.
  size_t round = 0;
  std::optional<size_t> field{};
};

/// What is known of a tensor that is alive.
struct Provenance {
  TensorId id{};
  NonFiniteCounts counts{};
  /// The earliest of the subjects' tensors from which NaNs came to this one without a break.
  std::optional<TensorId> nanOrigin{};
  /// Some of the subjects from which infinities did.
  std::vector<NodeId> infinityOrigins{};
};

class Propagation {
 public:
  Propagation(const Program& program, Subjects subjects) : program_(program), subjects_(std::move(subjects)) {}

  /// Takes in each evaluation of a replay. The result is whether its value is finite.
  bool follow(const Evaluation& evaluation);
  const Provenance& of(const Tensor& tensor) { return provenances_[keyOf(tensor)]; }

 private:
  NonFiniteCounts countIn(const Evaluation& evaluation, const Tensor& result);

  const Program& program_;
  Subjects subjects_;
  std::map<TensorKey, Provenance> provenances_;
};

}  // namespace relayscope
