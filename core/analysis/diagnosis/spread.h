// Follows NaNs and infinities forwards through a replay, a tensor at a time.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/analysis/diagnosis/replay.h"
#include "core/analysis/scan.h"

namespace relayscope {

/// One of the tensors that an evaluation made.
struct Birth {
  size_t ordinal = 0;
  size_t tensor = 0;
  bool isInTuple = false;
};

/// What is known of a tensor that is alive.
struct Strain {
  NodeId node = kNoId;
  Birth birth{};
  /// Only its counts.
  Census census{};
  /// The earliest tensor from which NaNs came to this one without a break.
  Birth nanOrigin{};
  /// Some of the nodes from which infinities did.
  std::vector<NodeId> infinityOrigins{};
};

class Spread {
 public:
  explicit Spread(const Program& program) : program_(program) {}

  /// Takes in each evaluation of a replay. The result is whether its value is finite.
  bool follow(const Evaluation& evaluation);
  const Strain& of(const Tensor& tensor) { return strains_[keyOf(tensor)]; }

 private:
  Census censusIn(const Evaluation& evaluation, const Tensor& result);

  const Program& program_;
  std::map<TensorKey, Strain> strains_;
};

}  // namespace relayscope
