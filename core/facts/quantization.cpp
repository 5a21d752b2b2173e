#include "core/facts/quantization.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/facts/layout.h"
#include "core/ir/node.h"
#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

using Rule = QuantizationRule;

bool isOne(const Tensor& scale) { return scale && scale.size() == 1 && elementAt<double>(scale.rowMajor(), 0) == 1; }

/// Where the `count` output channels of a convolution's or a product's weights are.
Strides weightSteps(const ExprNode& call, const Shape& shape, size_t count) {
  if (const std::string& packed = attributeOf(call, "weight_layout").text; !packed.empty()) {
    return channelSteps(packed, shape, 'N');
  }
  std::string layout(operandLayout(call, 1));
  const Attribute& isTransposed = attributeOf(call, "transpose_b");
  if (layout.empty()) return stepsAlong(isTransposed.isNone() || isTransposed.whole != 0 ? -2 : -1, shape.size());
  // Depthwise weights have their groups on O and each group's channels on I.
  const size_t outer = channelCount(channelSteps(layout, shape, 'O'), shape);
  const bool mayBeDepthwise = layout.size() == shape.size() && (outer == 1 || is(call.op, CostRule::Convolution));
  if (outer != count && mayBeDepthwise) std::ranges::replace(layout, 'I', 'o');
  return channelSteps(layout, shape, 'O');
}

/// How a list of `count` scales or zero points lies along the call's operand, or else its result.
Strides stepsOf(const ExprNode& call, std::optional<size_t> operand, const Shape& shape, size_t count) {
  if (is(call.op, Rule::Accumulates)) {
    if (operand == 1) return weightSteps(call, shape, count);
    const std::string_view layout = operand ? operandLayout(call, 0) : resultLayout(call);
    return layout.empty() ? stepsAlong(-1, shape.size()) : channelSteps(layout, shape);
  }
  const bool isBinary = call.op->findSpec("lhs_axis") != nullptr;
  const Attribute& axis = attributeOf(call, !isBinary ? "axis" : operand == 1 ? "rhs_axis" : "lhs_axis");
  return stepsAlong(axis.isNone() || shape.size() == 1 ? -1 : axis.whole, shape.size());
}

/// Whether its scale and zero point broadcast to the data as they are, and are not lists for an axis.
bool broadcastsScale(const ExprNode& call) {
  return is(call.op, Rule::Quantizes) && is(call.op, AxisRule::Elementwise);
}

/// A scale or zero point as TensorQuantization holds it, or no tensor if it does not fit the shape.
Tensor laidAlong(const Tensor& values, const ExprNode& call, std::optional<size_t> operand, const Shape& shape) {
  if (values.size() == 1) return values.reshaped({});
  if (broadcastsScale(call)) {
    if (broadcastShapes(values.shape(), shape) != shape) return {};
    Shape padded = values.shape();
    padded.insert(padded.begin(), shape.size() - padded.size(), 1);
    return values.reshaped(padded);
  }
  const Strides steps = stepsOf(call, operand, shape, values.size());
  if (steps.empty() || channelCount(steps, shape) != values.size()) return {};
  Shape extents = shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) extents[axis] = steps[axis] == 0 ? 1 : shape[axis];
  return values.rowMajor().view(extents, steps).rowMajor();
}

/// The scale of sums of products, or no tensor if the data has no single one.
Tensor productOfScales(const Tensor& data, const Tensor& weights) {
  if (!data || !weights || data.size() != 1) return {};
  const auto factor = static_cast<float>(elementAt<double>(data, 0));
  Tensor product = copyOf(castTensor(weights, DType::Float32));
  for (float& scale : std::span(product.data<float>(), product.size())) scale *= factor;
  return product;
}

}  // namespace

double largestStep(const Quantization& quantization) {
  const std::vector<float>& scales = quantization.scales.values;
  return scales.empty() ? 0 : *std::ranges::max_element(scales);
}

std::optional<Quantization> TensorQuantization::alongOneAxis() const {
  const Shape shape = broadcastShapes(scale.shape(), zeroPoint.shape()).value_or(Shape());
  const auto varies = [](int64_t extent) { return extent != 1; };
  if (std::ranges::count_if(shape, varies) > 1) return std::nullopt;
  const auto axis = std::ranges::find_if(shape, varies);
  return Quantization::of(scale, zeroPoint, axis == shape.end() ? 0 : static_cast<size_t>(axis - shape.begin()));
}

Tensor TensorQuantization::dequantize(const Tensor& data) const {
  if (const std::optional<Quantization> along = alongOneAxis()) return relayscope::dequantize(data, *along);
  const Quantization each =
      Quantization::of(broadcastView(scale, data.shape()), broadcastView(zeroPoint, data.shape()));
  return relayscope::dequantize(data.reshaped({static_cast<int64_t>(data.size())}), each).reshaped(data.shape());
}

QuantizationFacts::QuantizationFacts(const Program& program, const std::vector<Type>& types, const Links& links)
    : program_(program),
      types_(types),
      links_(links),
      byMakers_(program.nodes.size()),
      byReaders_(program.nodes.size()),
      rounded_(program.nodes.size()) {
  findStatements();
  findRounded();
}

bool QuantizationFacts::holdsIntegers(NodeId id) const {
  const Type type = leadingType(types_[id]);
  return type.isTensor() && isInteger(type.dtype());
}

/// A field of another dtype than the first holds indices.
bool QuantizationFacts::sharesScale(NodeId id, const Type& field) const {
  return !types_[id].isTuple() || (holdsIntegers(id) && leadingType(types_[id]).dtype() == field.dtype());
}

// A function that is called from several places may have another scale at each, so nothing is kept across one.
bool QuantizationFacts::keepsScale(const Link& link) const {
  if (!holdsIntegers(link.from) || !holdsIntegers(link.to)) return false;
  const ExprNode& to = program_.expr(link.to);
  if (to.kind == ExprKind::Field) return sharesScale(link.from, leadingType(types_[link.to]));
  return is(to.op, Rule::Keeps) && link.position == 0;
}

void QuantizationFacts::findStatements() {
  for (NodeId id = 0; id < byMakers_.size(); ++id) {
    if (is(program_.expr(id).op, Rule::Quantizes, Rule::Requantizes, Rule::Accumulates)) byMakers_[id] = {id};
    std::optional<Statement>& statement = byReaders_[links_.makerOf(id)];
    for (const auto [user, position] : program_.uses[id]) {
      const Operator* op = program_.expr(user).op;
      if (!is(op, Rule::Dequantizes, Rule::Requantizes, Rule::Accumulates) || types_[id].isTuple()) continue;
      // A product's scales may only fill their places, so any other reader comes first.
      const bool isOpen = !statement || is(program_.expr(statement->call).op, Rule::Accumulates);
      if (isOpen && op->operands.find(OperandRole::Scale, position)) statement = {user, position};
    }
  }
  const auto across = [&](const Link& link, Statement statement, bool) -> std::optional<Statement> {
    if (!keepsScale(link)) return std::nullopt;
    const Operator* op = program_.expr(link.to).op;
    const bool isInPlace = is(op, AxisRule::Elementwise, AxisRule::PerChannel, AxisRule::Spatial);
    statement.moved = statement.moved || !isInPlace || is(op, Family::Movement);
    return statement;
  };
  links_.spread(byMakers_, Links::Direction::Downstream, across);
  links_.spread(byReaders_, Links::Direction::BothWays, across);
}

void QuantizationFacts::findRounded() {
  for (NodeId id = 0; id < rounded_.size(); ++id) {
    const std::optional<Statement>& statement = byMakers_[id] ? byMakers_[id] : byReaders_[id];
    if (statement) {
      const bool isProduct = is(program_.expr(statement->call).op, Rule::Accumulates);
      rounded_[id] = !isProduct || statement->operand == 0;
    }
    if (is(program_.expr(id).op, Rule::Rounds)) rounded_[id] = true;
  }
  // Once the qnn operators are lowered, a zero point is added or taken away by plain arithmetic.
  links_.spread(rounded_, Links::Direction::Downstream, [&](const Link& link, bool isRounded, bool) {
    const bool shifts = is(program_.expr(link.to).op, Computation::Add, Computation::Subtract, Computation::Join);
    return keepsScale(link) || (shifts && link.position == 0) ? std::optional(isRounded) : std::nullopt;
  });
}

NodeId QuantizationFacts::quantizerOf(NodeId id) const {
  const std::optional<Statement>& statement = byMakers_[links_.makerOf(id)];
  return statement ? statement->call : kNoId;
}

std::optional<TensorQuantization> QuantizationFacts::of(NodeId id, const Type& type, const Reader& read) const {
  if (!type.isTensor() || !isInteger(type.dtype()) || !sharesScale(id, type)) return std::nullopt;
  for (const std::optional<Statement>& statement : {byMakers_[links_.makerOf(id)], byReaders_[links_.makerOf(id)]}) {
    if (!statement) continue;
    // With no shape, only one scale for the whole tensor fits.
    if (auto found = resolve(*statement, statement->moved ? Shape() : type.shape(), read)) return found;
  }
  return std::nullopt;
}

std::optional<TensorQuantization> QuantizationFacts::resolve(const Statement& statement, const Shape& shape,
                                                             const Reader& read) const {
  const ExprNode& call = program_.expr(statement.call);
  const std::vector<NodeId>& arguments = program_.nodes[statement.call].arguments;
  const auto operand = [&](OperandRole role, size_t skipped = 0) {
    const std::optional<size_t> position = call.op->operands.find(role, skipped);
    return position && *position < arguments.size() ? read(links_.makerOf(arguments[*position])) : Tensor();
  };
  const size_t which = statement.operand.value_or(0);
  Tensor scale = operand(statement.operand ? OperandRole::Scale : OperandRole::ResultScale, which);
  Tensor zeroPoint = operand(statement.operand ? OperandRole::ZeroPoint : OperandRole::ResultZeroPoint, which);
  // ONNX's integer operators are read with scales of 1 that only fill the place, and are applied elsewhere.
  if (is(call.op, Rule::Accumulates)) {
    const Tensor data = operand(OperandRole::Scale);
    const Tensor weights = operand(OperandRole::Scale, 1);
    if (isOne(data) && isOne(weights)) return std::nullopt;
    if (!statement.operand) {
      scale = productOfScales(data, weights);
      zeroPoint = Tensor::zeros(DType::Int32, {});
    }
  }
  if (is(call.op, Dialect::Onnx) && isOne(scale)) scale = appliedScale(statement.call, read);
  if (!scale || !zeroPoint) return std::nullopt;
  scale = laidAlong(castTensor(scale, DType::Float32), call, statement.operand, shape);
  zeroPoint = laidAlong(castTensor(zeroPoint, DType::Int32), call, statement.operand, shape);
  if (!scale || !zeroPoint) return std::nullopt;
  return TensorQuantization{scale, zeroPoint, statement.call};
}

/// ONNX's QLinearConv and its kin are read as `quantize(sums * (scale / resultScale), 1, zero)`. This gives
/// `resultScale`, or no tensor for any other data.
Tensor QuantizationFacts::appliedScale(NodeId quantize, const Reader& read) const {
  NodeId id = links_.makerOf(program_.nodes[quantize].arguments[0]);
  for (const Computation computation : {Computation::Multiply, Computation::Divide}) {
    if (!is(program_.expr(id).op, computation) || program_.nodes[id].arguments.size() != 2) return {};
    id = links_.makerOf(program_.nodes[id].arguments[1]);
  }
  const Tensor scale = read(id);
  return scale && scale.size() == 1 ? scale : Tensor();
}

}  // namespace relayscope
