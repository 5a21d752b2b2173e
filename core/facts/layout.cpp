#include "core/facts/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/characters.h"
#include "core/ir/node.h"

namespace relayscope {
namespace {

using Fact = LayoutFacts::Fact;

std::string_view firstText(const ExprNode& call, std::initializer_list<std::string_view> attributes) {
  for (const std::string_view name : attributes) {
    if (const std::string& text = attributeOf(call, name).text; !text.empty()) return text;
  }
  return {};
}

bool fits(std::string_view layout, const Shape& shape) {
  return std::ranges::equal(axesOf(layout), shape, [](std::string_view axis, int64_t extent) {
    return axis.size() == 1 || extent == kAnyExtent || axis == concat(extent, axis.substr(axis.size() - 1));
  });
}

/// A type that is not known before the run may have any layout.
bool mayHave(std::string_view layout, const Type& type) {
  return !layout.empty() && (!leadingType(type).isTensor() || fits(layout, leadingType(type).shape()));
}

/// Where an operator without a layout has its channels.
std::optional<int64_t> channelAxisOf(const ExprNode& call) {
  if (is(call.op, AxisRule::Spatial) && resultLayout(call).empty()) return 1;
  if (is(call.op, AxisRule::PerChannel) && !is(call.op, Family::Quantization)) return attributeOf(call, "axis").whole;
  // The columns of a batched product are as often positions in a sequence.
  if (is(call.op, AxisRule::Contracted) && call.op->findSpec("units") != nullptr) return -1;
  return std::nullopt;
}

/// Spatial axes keep their letters' order, since an image that is transposed has new rows and columns.
std::optional<Fact> transposed(Fact fact, const ExprNode& call, size_t rank, bool isDownstream) {
  const std::vector<int64_t> order = transposedOrder(call, rank);
  const std::string before = std::exchange(fact.letters, "");
  const std::vector<std::string_view> axes = axesOf(before);
  if (order.empty() || (!axes.empty() && axes.size() != rank)) return std::nullopt;
  const auto placeOf = [&](int64_t axis) { return std::ranges::find(order, axis) - order.begin(); };
  fact.channelAxis = placeOf(fact.channelAxis + (fact.channelAxis < 0 ? static_cast<int64_t>(rank) : 0));
  const auto isSpatial = [](std::string_view axis) { return axis == "D" || axis == "H" || axis == "W"; };
  auto spatial = axes.begin();
  for (size_t i = 0; i < axes.size(); ++i) {
    std::string_view axis = axes.at(static_cast<size_t>(isDownstream ? order[i] : placeOf(static_cast<int64_t>(i))));
    if (isSpatial(axis)) {
      spatial = std::find_if(spatial, axes.end(), isSpatial);
      axis = *spatial++;
    }
    fact.letters += axis;
  }
  return fact;
}

std::optional<Fact> cross(const ExprNode& to, const Type& data, const Type& result, const Fact& fact,
                          bool isDownstream) {
  const bool isTyped = data.isTensor() && result.isTensor();
  if (isTyped && data.shape().size() != result.shape().size()) return std::nullopt;
  if (to.kind != ExprKind::Call) return fact;
  switch (to.op->traits.axes) {
    case AxisRule::Elementwise:
    case AxisRule::PerChannel:
    case AxisRule::Kept:
    case AxisRule::Spatial:
    case AxisRule::Reduced:
      return isTyped || !is(to.op, AxisRule::Reduced) ? std::optional(fact) : std::nullopt;
    case AxisRule::Contracted:
      return fact.letters.ends_with('C') ? std::optional(fact) : std::nullopt;
    case AxisRule::Reshaped:
      return isTyped && data.isStatic() && data.shape() == result.shape() ? std::optional(fact) : std::nullopt;
    case AxisRule::Permuted:
      if (!isTyped) return std::nullopt;
      return transposed(fact, to, data.shape().size(), isDownstream);
    case AxisRule::Convolved:
    case AxisRule::Relaid:
    case AxisRule::Other:
      break;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string_view> axesOf(std::string_view layout) {
  std::vector<std::string_view> axes;
  for (size_t start = 0, end = 0; end < layout.size(); ++end) {
    if (text::isDigit(layout[end])) continue;
    axes.push_back(layout.substr(start, end + 1 - start));
    start = end + 1;
  }
  return axes;
}

std::vector<int64_t> transposedOrder(const ExprNode& call, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  std::vector<int64_t> order;
  for (const Attribute& axis : attributeOf(call, "axes").items)
    order.push_back(axis.whole + (axis.whole < 0 ? count : 0));
  if (order.empty()) {
    order.resize(rank);
    std::iota(order.rbegin(), order.rend(), 0);
  }
  return order.size() == rank ? order : std::vector<int64_t>();
}

std::string_view resultLayout(const ExprNode& call) {
  if (call.op == nullptr) return {};
  // The gradient of a convolution's weights takes that convolution's attributes.
  if (is(call.op, Family::Other) && is(call.op, Computation::SumOfProducts)) return {};
  return firstText(call, {"dst_layout", "out_layout", "data_layout", "layout"});
}

std::string_view operandLayout(const ExprNode& call, size_t position) {
  if (call.op == nullptr) return {};
  if (position == 0) return firstText(call, {"src_layout", "data_layout", "layout"});
  // Winograd's weights have been transformed out of the layout that the call names.
  const bool isKernel = call.op->operands[position] == OperandRole::Weight && !is(call.op, CostRule::Winograd);
  return isKernel ? firstText(call, {"kernel_layout"}) : std::string_view();
}

LayoutFacts::LayoutFacts(const Program& program, const std::vector<Type>& types, const Links& links)
    : links_(links), facts_(program.nodes.size()) {
  const auto state = [&](NodeId id, std::string_view layout, NodeId source) {
    if (!facts_[id] && mayHave(layout, types[id])) facts_[id] = {std::string(layout), source};
  };
  const auto across = [&](const Link& link, const Fact& fact, bool isDownstream) {
    return cross(program.expr(link.to), leadingType(types[link.from]), leadingType(types[link.to]), fact, isDownstream);
  };
  for (NodeId id = 0; id < facts_.size(); ++id) state(id, resultLayout(program.expr(id)), id);
  links.spread(facts_, Links::Direction::Downstream, across);

  for (NodeId id = 0; id < facts_.size(); ++id) {
    for (const auto [user, position] : program.uses[id])
      state(links.makerOf(id), operandLayout(program.expr(user), position), user);
  }
  links.spread(facts_, Links::Direction::BothWays, across);

  for (NodeId id = 0; id < facts_.size(); ++id) {
    const std::optional<int64_t> axis = channelAxisOf(program.expr(id));
    if (axis && !facts_[id]) facts_[id] = {"", id, *axis};
  }
  links.spread(facts_, Links::Direction::Downstream, across);
}

const Fact* LayoutFacts::of(NodeId id, const Shape& shape) const {
  const std::optional<Fact>& fact = facts_[links_.makerOf(id)];
  return fact && !fact->letters.empty() && fits(fact->letters, shape) ? &*fact : nullptr;
}

Strides LayoutFacts::channelStepsOf(NodeId id, const Shape& shape) const {
  const std::optional<Fact>& fact = facts_[links_.makerOf(id)];
  if (!fact || shape.size() < 2) return {};
  return fact->letters.empty() ? stepsAlong(fact->channelAxis, shape.size()) : channelSteps(fact->letters, shape);
}

Strides channelSteps(std::string_view layout, const Shape& shape, char capital) {
  const std::vector<std::string_view> axes = axesOf(layout);
  const auto outer = std::ranges::find(axes, std::string_view(&capital, 1));
  if (axes.size() != shape.size() || outer == axes.end()) return {};
  Strides steps(shape.size());
  int64_t step = 1;
  for (size_t axis = axes.size(); axis-- > 0;) {
    if (axes[axis].back() == capital - 'A' + 'a') steps[axis] = std::exchange(step, step * shape[axis]);
  }
  steps[static_cast<size_t>(outer - axes.begin())] = step;
  return steps;
}

Strides stepsAlong(int64_t axis, size_t rank) {
  const auto place = static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(rank) : axis);
  Strides steps(place < rank ? rank : 0);
  if (place < rank) steps[place] = 1;
  return steps;
}

size_t channelCount(const Strides& steps, const Shape& shape) {
  int64_t count = 1;
  for (size_t axis = 0; axis < steps.size(); ++axis) count *= steps[axis] == 0 ? 1 : shape[axis];
  return static_cast<size_t>(count);
}

}  // namespace relayscope
