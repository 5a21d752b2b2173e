// Follows NaNs and infinities forwards through a replay, a tensor at a time.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/analysis/scan.h"
#include "core/run/replay.h"

namespace relayscope {

/// One of the tensors that an evaluation made.
struct TensorId {
  size_t ordinal = 0;
  size_t tensor = 0;
  bool isInTuple = false;
};

/// What is known of a tensor that is alive.
struct Provenance {
  NodeId node = kNoId;
  TensorId id{};
  /// Only its counts.
  NonFiniteCounts counts{};
  /// The earliest tensor from which NaNs came to this one without a break.
  TensorId nanOrigin{};
  /// Some of the nodes from which infinities did.
  std::vector<NodeId> infinityOrigins{};
};

class Propagation {
 public:
  explicit Propagation(const Program& program) : program_(program) {}

  /// Takes in each evaluation of a replay. The result is whether its value is finite.
  bool follow(const Evaluation& evaluation);
  const Provenance& of(const Tensor& tensor) { return provenances_[keyOf(tensor)]; }

 private:
  NonFiniteCounts countIn(const Evaluation& evaluation, const Tensor& result);

  const Program& program_;
  std::map<TensorKey, Provenance> provenances_;
};

}  // namespace relayscope
