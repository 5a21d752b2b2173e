// What each tensor's axes mean.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/facts/links.h"

namespace relayscope {

/// These go by the operator that made a tensor, or the nearest before it that names a layout. Failing that, they go by
/// the nearest that reads it. A tuple has the layout of its first field.
class LayoutFacts {
 public:
  struct Fact {
    /// Such as "NHWC", "NCHW4c" or "OIHW". Empty if only `channelAxis` is known.
    std::string letters{};
    /// The call that says so.
    NodeId source = kNoId;
    /// From the end if negative.
    int64_t channelAxis = 0;
  };

  LayoutFacts(const Program& program, const std::vector<Type>& types, const Links& links);

  /// Null unless the program names a layout that fits the shape.
  const Fact* of(NodeId id, const Shape& shape) const;
  /// As by channelSteps(). A bias or a dense layer tells where the channels are without naming a layout.
  Strides channelStepsOf(NodeId id, const Shape& shape) const;

 private:
  const Links& links_;
  std::vector<std::optional<Fact>> facts_;
};

/// "N", "C", "H", "W" and "4c" for "NCHW4c".
std::vector<std::string_view> axesOf(std::string_view layout);
/// For each axis of a transposition's result, the data's axis. Empty if the call is for another rank.
std::vector<int64_t> transposedOrder(const ExprNode& call, size_t rank);

/// The layout that a call's attributes name for its result, or for an operand. Empty if they name none.
std::string_view resultLayout(const ExprNode& call);
std::string_view operandLayout(const ExprNode& call, size_t position);

/// One step for each axis, whose products with an index add up to its place on the axis `capital` and its blocks. Empty
/// if the layout does not fit the shape or has no such axis.
Strides channelSteps(std::string_view layout, const Shape& shape, char capital = 'C');
/// The same for one axis, counted from the end if negative.
Strides stepsAlong(int64_t axis, size_t rank);
size_t channelCount(const Strides& steps, const Shape& shape);

}  // namespace relayscope
