// What the two passes that fold a scale into weights have in common.
#pragma once

#include <vector>

#include "core/passes/survey.h"

namespace relayscope {

/// The axis of the channels, then that of a block of them, if the layout has one.
using ChannelAxes = std::vector<int64_t>;

/// Says that a convolution or product could take over a scale along these axes of a value.
struct Absorption {
  explicit operator bool() const { return !axes.empty(); }

  ChannelAxes axes{};
  /// A relu lies on the way, and only commutes with a scale that is not negative.
  bool needsPositive = false;
  /// The scale divides something on the way.
  bool needsInverse = false;
};

enum class Side : uint8_t { Input, Output };

/// For a convolution or dense whose weight can take a scale of that side's channels.
Absorption absorptionOf(const Survey& survey, NodeId id, Side side);

bool isRectifier(const Expr& node);
bool isSum(const Expr& node);

/// Whether `spread`, broadcast against `full`, has an element for each channel and nothing more.
bool isPerChannel(const Type& full, const Type& spread, const ChannelAxes& axes);

/// A multiply's operand number `position` as a scale of the other, with just the channel axes; null if it is not one.
Expr scaleIn(const Survey& survey, NodeId multiply, size_t position, const Expr& operand, const Absorption& absorption);

/// The scale with the axes that it needs to be broadcast along `axes` of a tensor of that type.
Expr alignScale(const Expr& scale, const Type& type, const ChannelAxes& axes);

/// The weight of the convolution or dense `id`, times the scale of that side's channels.
Expr scaledWeight(const Survey& survey, NodeId id, Side side, const Expr& weight, const Expr& scale);

/// A node that does the work of `node` on other operands, and so has another value and none of its names.
Expr rescaled(const Expr& node, std::vector<Expr> operands);

}  // namespace relayscope
