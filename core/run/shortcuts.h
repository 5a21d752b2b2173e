// Some calls take time in the size of a large operand though they touch little of it. In each round of a loop that
// would make the loop quadratic, so there they are evaluated by other means, with the same results.
#pragma once

#include <unordered_map>

#include "core/ir/program.h"
#include "core/run/recycler.h"

namespace relayscope {

class Shortcuts {
 public:
  /// No value if the node is to be evaluated as usual.
  Value evaluate(NodeId id, const ExprNode& node, std::span<const Value> operands);
  /// Of the last evaluation, if its result was a small change to an operand.
  const Edit* edit() const { return edit_ ? &*edit_ : nullptr; }

 private:
  enum class Kind : uint8_t { None, Append, Concatenate, Scatter, Take, Gather };

  struct Site {
    Kind kind;
    /// Of a join's last result.
    size_t size = SIZE_MAX;
    /// A gather's last operand, and its row-major copy.
    Tensor operand{};
    Tensor copy{};
  };

  static Kind kindOf(const ExprNode& node);
  Value append(Site& site, std::span<const Value> operands);
  Value concatenate(Site& site, const ExprNode& node, std::span<const Value> operands);
  Value join(Site& site, const std::vector<Tensor>& parts, size_t axis);
  Value scatter(const ExprNode& node, std::span<const Value> operands);
  static Value gather(Site& site, const ExprNode& node, std::span<const Value> operands);

  std::unordered_map<NodeId, Site> sites_;
  Recycler recycler_;
  std::optional<Edit> edit_;
};

}  // namespace relayscope
