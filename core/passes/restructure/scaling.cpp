#include "core/passes/restructure/scaling.h"

#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ir/graph.h"
#include "core/model/lineage.h"
#include "core/passes/rewriter.h"

namespace relayscope {
namespace {

/// Where a layout such as "NCHW4c" has that capital and then its small letter. Empty if they come the other way round.
ChannelAxes axesIn(const std::string& layout, char capital) {
  ChannelAxes axes;
  int64_t axis = 0;
  for (const char letter : layout) {
    if (letter == (capital | ' ') && axes.empty()) return {};
    if ((letter | ' ') == (capital | ' ')) axes.push_back(axis);
    if (letter > '9') ++axis;
  }
  return axes;
}

int64_t extentAlong(const Type& type, const ChannelAxes& axes) {
  int64_t extent = 1;
  for (const int64_t axis : axes) extent = multiplyExtents(extent, type.shape()[static_cast<size_t>(axis)]);
  return extent;
}

/// Where the weight has that side's channels. Empty for a grouped convolution, other than a depthwise one.
ChannelAxes weightAxes(const Survey& survey, NodeId id, Side side) {
  const Expr& call = survey.expr(id);
  if (isCall(call, "nn.dense")) return {side == Side::Output ? 0 : 1};
  const Type& weight = survey.type(survey.operands(id)[1]);
  const std::string& layout = attributeOf(call, "kernel_layout").text;
  const ChannelAxes outputs = axesIn(layout, 'O');
  const ChannelAxes inputs = axesIn(layout, 'I');
  const int64_t groups = attributeOf(call, "groups").whole;
  const bool depthwise = extentAlong(weight, outputs) == groups && extentAlong(weight, inputs) == 1;
  if (outputs.size() != inputs.size() || (groups != 1 && !depthwise)) return {};
  return side == Side::Output || depthwise ? outputs : inputs;
}

/// The constant that an expression only rearranges, or null.
const ExprNode* constantBehind(const Expr& scale) {
  const Expr* node = &scale;
  while (isCall(*node, "expand_dims") || isCall(*node, "reshape") || isCall(*node, "transpose") ||
         isCall(*node, "squeeze") || isCall(*node, "repeat")) {
    node = (*node)->operands.data();
  }
  return isConstant(*node) ? node->get() : nullptr;
}

/// TVM looks at the sign alone. A scale known to make NaN of what was a number is refused here too.
bool suits(const Expr& scale, DType dtype, const Absorption& absorption) {
  if (absorption.needsInverse && !isFloat(dtype)) return false;
  const ExprNode* constant = constantBehind(scale);
  if (constant == nullptr) return !absorption.needsPositive;
  constexpr DType kSignKnown[] = {DType::Float32, DType::Float64, DType::Int8,
                                  DType::Int32,   DType::UInt8,   DType::UInt32};
  if (absorption.needsPositive &&
      std::find(std::begin(kSignKnown), std::end(kSignKnown), dtype) == std::end(kSignKnown)) {
    return false;
  }
  const std::vector<double> factors = elementsOf<double>(constant->value);
  return std::all_of(factors.begin(), factors.end(), [&](double factor) {
    return std::isfinite(factor) && (factor >= 0 || !absorption.needsPositive) &&
           (std::isfinite(roundTo(dtype, 1 / factor)) || !absorption.needsInverse);
  });
}

Expr withNewAxes(const Expr& node, int64_t axis, int64_t count) {
  if (count == 0) return node;
  return callOf("expand_dims", {node}, {{"axis", axis}, {"num_newaxis", count}});
}

}  // namespace

Absorption absorptionOf(const Survey& survey, NodeId id, Side side) {
  const Expr& call = survey.expr(id);
  const bool isDense = isCall(call, "nn.dense");
  if (!isDense && !isCall(call, "nn.conv2d") && !isCall(call, "nn.conv3d")) return {};
  const Type& weight = survey.type(survey.operands(id)[1]);
  const Type& scaled = survey.type(side == Side::Output ? id : survey.operands(id)[0]);
  const Type& result = survey.type(id);
  if (!weight.isStatic() || !scaled.isTensor() || !result.isTensor() || survey.isExempt(id)) return {};
  // Narrow integers would wrap round at another point.
  if (weight.dtype() != scaled.dtype() || (!isFloat(weight.dtype()) && weight.dtype() != result.dtype())) return {};
  if (isDense) return scaled.shape().size() == 2 ? Absorption{{1}} : Absorption{};
  const std::string& outLayout = attributeOf(call, "out_layout").text;
  const bool ownLayout = side == Side::Output && !outLayout.empty();
  ChannelAxes axes = axesIn(ownLayout ? outLayout : attributeOf(call, "data_layout").text, 'C');
  return axes.size() == weightAxes(survey, id, side).size() ? Absorption{std::move(axes)} : Absorption{};
}

bool isRectifier(const Expr& node) { return isCall(node, "nn.relu") || isCall(node, "nn.leaky_relu"); }
bool isSum(const Expr& node) { return isCall(node, "add") || isCall(node, "subtract"); }

bool isPerChannel(const Type& full, const Type& spread, const ChannelAxes& axes) {
  if (!full.isTensor() || !spread.isTensor() || !spread.isStatic()) return false;
  const auto missing = std::ssize(full.shape()) - std::ssize(spread.shape());
  if (missing < 0 || missing > axes[0] || axes.back() >= std::ssize(full.shape())) return false;
  Shape expected(spread.shape().size(), 1);
  for (const int64_t axis : axes)
    expected[static_cast<size_t>(axis - missing)] = full.shape()[static_cast<size_t>(axis)];
  return spread.shape() == expected;
}

Expr scaleIn(const Survey& survey, NodeId multiply, size_t position, const Expr& operand,
             const Absorption& absorption) {
  const Type& type = survey.type(survey.operands(multiply)[position]);
  const Type& full = survey.type(survey.operands(multiply)[1 - position]);
  const ChannelAxes& axes = absorption.axes;
  if (!type.isTensor() || !full.isTensor() || axes.back() >= std::ssize(full.shape())) return nullptr;
  if (type.shape().empty() ? extentAlong(full, axes) == kAnyExtent : !isPerChannel(full, type, axes)) return nullptr;
  if (!suits(operand, type.dtype(), absorption)) return nullptr;

  if (type.shape().empty()) {
    Expr scale = withNewAxes(operand, 0, std::ssize(axes));
    for (int64_t i = 0; i < std::ssize(axes); ++i) {
      const int64_t extent = extentAlong(full, {axes[static_cast<size_t>(i)]});
      scale = callOf("repeat", {scale}, {{"repeats", extent}, {"axis", i}});
    }
    return scale;
  }
  const auto missing = std::ssize(full.shape()) - std::ssize(type.shape());
  std::vector<int64_t> others;
  for (int64_t axis = 0; axis < std::ssize(type.shape()); ++axis) {
    if (std::find(axes.begin(), axes.end(), axis + missing) == axes.end()) others.push_back(axis);
  }
  return others.empty() ? operand : callOf("squeeze", {operand}, {{"axis", others}});
}

Expr alignScale(const Expr& scale, const Type& type, const ChannelAxes& axes) {
  if (axes.size() == 1) return withNewAxes(scale, 1, std::ssize(type.shape()) - axes[0] - 1);
  Shape shape(type.shape().size(), 1);
  for (const int64_t axis : axes) shape[static_cast<size_t>(axis)] = extentAlong(type, {axis});
  return callOf("reshape", {scale}, {{"newshape", shape}});
}

Expr scaledWeight(const Survey& survey, NodeId id, Side side, const Expr& weight, const Expr& scale) {
  const Type& type = survey.type(survey.operands(id)[1]);
  return callOf("multiply", {weight, alignScale(scale, type, weightAxes(survey, id, side))});
}

Expr rescaled(const Expr& node, std::vector<Expr> operands) {
  Expr copy = copyNode(*node, std::move(operands));
  copy->origin = {.place = node->origin.place};
  creditSources(copy, node);
  return copy;
}

}  // namespace relayscope
