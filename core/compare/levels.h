// Which integer tensors are quantised, and the real numbers that their levels stand for.
#pragma once

#include <optional>
#include <vector>

#include "core/compare/side.h"
#include "core/ops/network/qnn/quantization.h"

namespace relayscope::compare {

class Levels {
 public:
  explicit Levels(const Side& side);

  /// Whether its integers come of rounding, unlike indices and the exact sums of a quantised convolution.
  bool areRounded(NodeId id) const;
  /// Nothing if the program does not say.
  std::optional<Quantization> quantizationOf(NodeId id) const;
  /// The largest real value of one level, if the node is a dequantisation, else 0.
  double stepBehind(NodeId id) const;

 private:
  /// The call that gives a tensor's scale and zero point.
  struct Statement {
    NodeId call = kNoId;
    /// Whether it speaks of its first operand, and not of its result.
    bool ofOperand = false;
    /// Whether the tensor's axes are not the call's any more.
    bool moved = false;
  };

  std::optional<Quantization> read(const Statement& statement, const Shape& shape) const;

  const Side& side_;
  std::vector<Statement> statements_;
  std::vector<bool> rounded_;
};

double largestStep(const Quantization& quantization);

}  // namespace relayscope::compare
