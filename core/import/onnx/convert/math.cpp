// Elementwise arithmetic, comparisons, logic and casts.
#include <algorithm>
#include <cfloat>

#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

Term unary(Node& node, const char* op) { return call(op, {node.input(0)}); }

/// Before opset 7, the second input is aligned with the first at `axis`.
Term secondOperand(Node& node) {
  const Term right = node.input(1);
  if (node.opset() >= 7) return right;
  node.ignore({"broadcast"});
  if (!node.has("axis")) return right;
  const int64_t trailing = node.input(0).rank() - node.input(0).axis(node.integer("axis")) - right.rank();
  return unsqueeze(right, right.rank(), std::max<int64_t>(trailing, 0));
}

Term binary(Node& node, const char* op) { return call(op, {node.input(0), secondOperand(node)}); }

Term variadic(Node& node, const char* op) {
  Term total = node.input(0);
  for (const Term next : node.inputs(1)) total = call(op, {total, next});
  return total;
}

Term mean(Node& node) { return variadic(node, "add") / static_cast<double>(node.inputs().size()); }

/// The exponent may have another dtype, and the result has the base's.
Term power(Node& node) {
  const Term base = node.input(0);
  const Term exponent = secondOperand(node);
  const bool narrows = base.isTyped() && exponent.isTyped() && base.dtype() != exponent.dtype() &&
                       (bytesPerElement(base.dtype()) < 4 || exponent.dtype() > DType::Float32 ||
                        (isFloat(exponent.dtype()) && !isFloat(base.dtype())));
  if (!narrows) return call("power", {base, castLike(exponent, base)});
  return cast(call("power", {cast(base, DType::Float64), cast(exponent, DType::Float64)}), base.dtype());
}

Term shift(Node& node) {
  require(node.has("direction"), "the attribute direction is missing");
  return binary(node, node.choice("direction", {"LEFT", "RIGHT"}) == 0 ? "left_shift" : "right_shift");
}

Term isInfinite(Node& node) {
  const Term input = node.input(0);
  const bool negative = node.flag("detect_negative", true);
  const bool positive = node.flag("detect_positive", true);
  if (negative && positive) return call("isinf", {input});
  if (!negative && !positive) return withNumber("less", input, -kInfinity);
  return withNumber("equal", input, positive ? kInfinity : -kInfinity);
}

/// The least bound yields if it is above the greatest.
Term clipBetween(Term input, double least, double most) {
  return call("clip", {input}, {{"a_min", std::min(least, most)}, {"a_max", most}});
}

/// An omitted bound is the dtype's lowest or highest finite value, so an infinity never passes it.
Term clip(Node& node) {
  const Term input = node.input(0);
  if (node.opset() < 11) return clipBetween(input, node.real("min", -FLT_MAX), node.real("max", FLT_MAX));
  Term low = node.optional(1);
  Term high = node.optional(2);
  const Term bound = low ? low : high;
  const DType dtype = (input.isTyped() || !bound ? input : bound).dtype();
  if (isFloat(dtype)) {
    // One node, as stored links count it.
    if (bound && !(low && high) && !(bound.knownNumber() && input.isTyped()))
      return call("onnx.clip", {input, asScalar(bound)}, {{"upper", !low}});
    if (!low) low = node.build().number(dtype, lowestValue(dtype));
    if (!high) high = node.build().number(dtype, highestValue(dtype));
    const std::optional<double> least = low.knownNumber();
    const std::optional<double> most = high.knownNumber();
    if (least && most && *least <= *most && input.isTyped()) return clipBetween(input, *least, *most);
  }
  const Term raised = low ? call("maximum", {input, asScalar(low)}) : input;
  return high ? call("minimum", {raised, asScalar(high)}) : raised;
}

/// Relay's floor_mod rounds the quotient of floats. They are allowed here from opset 28.
Term modulo(Node& node) {
  const int64_t truncates = node.integer("fmod", 0);
  if (truncates != 0 && truncates != 1) refuse("fmod is ", truncates);
  if (truncates == 1) return binary(node, "mod");
  const Term typed = node.input(node.input(0).isTyped() ? 0 : 1);
  const bool floats = (typed.isTyped() || node.opset() >= 28) && isFloat(typed.dtype());
  return binary(node, floats ? "onnx.floor_mod" : "floor_mod");
}

/// In ONNX a NaN is true.
Term castTo(Node& node, DType dtype) {
  const Term input = node.input(0);
  if (dtype == DType::Bool && (!input.isTyped() || isFloat(input.dtype()))) {
    return call("logical_not", {withNumber("equal", input, 0)});
  }
  return input.info().foreignType != 0 ? call("cast", {input}, {{"dtype", dtype}}) : cast(input, dtype);
}

Term castByAttribute(Node& node) {
  node.ignore({"saturate", "round_mode"});
  return castTo(node, node.dtype("to"));
}

Term castByExample(Node& node) {
  node.ignore({"saturate", "round_mode"});
  return node.input(1).isTyped() ? castTo(node, node.input(1).dtype()) : castLike(node.input(0), node.input(1));
}

/// Relay counts a bool as one bit, and ONNX as a byte.
Term bitCast(Node& node) {
  const DType dtype = node.dtype("to");
  const Term input = node.input(0).dtype() == DType::Bool ? cast(node.input(0), DType::UInt8) : node.input(0);
  return cast(call("reinterpret", {input}, {{"dtype", dtype == DType::Bool ? DType::UInt8 : dtype}}), dtype);
}

constexpr Converter kConverters[] = {
    {"Abs", unary, "abs"},
    {"Acos", unary, "acos"},
    {"Acosh", unary, "acosh"},
    {"Asin", unary, "asin"},
    {"Asinh", unary, "asinh"},
    {"Atan", unary, "atan"},
    {"Atanh", unary, "atanh"},
    {"BitwiseNot", unary, "bitwise_not"},
    {"Ceil", unary, "ceil"},
    {"Cos", unary, "cos"},
    {"Cosh", unary, "cosh"},
    {"Det", unary, "onnx.det"},
    {"Erf", unary, "erf"},
    {"Exp", unary, "exp"},
    {"Expm1", unary, "onnx.expm1"},
    {"Floor", unary, "floor"},
    {"IsNaN", unary, "isnan"},
    {"Log", unary, "log"},
    {"Log1p", unary, "onnx.log1p"},
    {"Neg", unary, "negative"},
    {"Not", unary, "logical_not"},
    {"Relu", unary, "nn.relu"},
    {"Round", unary, "onnx.round"},
    {"Sigmoid", unary, "sigmoid"},
    {"Sign", unary, "sign"},
    {"Sin", unary, "sin"},
    {"Sinh", unary, "sinh"},
    {"Softplus", unary, "onnx.softplus"},
    {"Sqrt", unary, "sqrt"},
    {"Tan", unary, "tan"},
    {"Tanh", unary, "tanh"},
    {"Add", binary, "add"},
    {"And", binary, "logical_and"},
    {"BitwiseAnd", binary, "bitwise_and"},
    {"BitwiseOr", binary, "bitwise_or"},
    {"BitwiseXor", binary, "bitwise_xor"},
    {"Div", binary, "divide"},
    {"Equal", binary, "equal"},
    {"Greater", binary, "greater"},
    {"GreaterOrEqual", binary, "greater_equal"},
    {"Less", binary, "less"},
    {"LessOrEqual", binary, "less_equal"},
    {"Mul", binary, "multiply"},
    {"Or", binary, "logical_or"},
    {"Sub", binary, "subtract"},
    {"Xor", binary, "logical_xor"},
    {"Max", variadic, "maximum"},
    {"Min", variadic, "minimum"},
    {"Sum", variadic, "add"},
    {"Mean", mean, kWidened},
    {"Mod", modulo},
    {"Pow", power},
    {"BitShift", shift},
    {"Reciprocal", [](Node& node) { return 1.0 / node.input(0); }},
    {"IsInf", isInfinite},
    {"Clip", clip},
    {"Where", [](Node& node) { return where(node.input(0), node.input(1), node.input(2)); }},
    {"Cast", castByAttribute},
    {"CastLike", castByExample},
    {"BitCast", bitCast},
};

}  // namespace

Converters mathConverters() { return kConverters; }

}  // namespace relayscope::onnx
