// Activations that take several of Relay's operators, and the softmaxes.
#include <cmath>
#include <numbers>

#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

Term isNegative(Term x) { return withNumber("less", x, 0); }
Term expm1(Term x) { return call("onnx.expm1", {x}); }
Term elu(Term x, double alpha) { return where(isNegative(x), scaled(expm1(x), alpha), x); }
Term leakyRelu(Term x, double alpha) { return call("nn.leaky_relu", {x}, {{"alpha", alpha}}); }
Term swish(Term x, double alpha) { return x * call("sigmoid", {scaled(x, alpha)}); }

Term hardSigmoid(Term x, double alpha, double beta) {
  return call("clip", {x * alpha + beta}, {{"a_min", 0.0}, {"a_max", 1.0}});
}

Term exactGelu(Term x) { return x * (call("erf", {x / std::numbers::sqrt2}) + 1) * 0.5; }

Term tanhGelu(Term x) {
  const Term inner = (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi);
  return x * (call("tanh", {inner}) + 1) * 0.5;
}

Term gelu(Node& node) {
  return node.choice("approximate", {"none", "tanh"}) == 0 ? exactGelu(node.input(0)) : tanhGelu(node.input(0));
}

/// The second input of a gated unit, which is not broadcast.
Term gatedValues(Node& node) {
  if (node.input(0).isTyped()) expectShape(node.input(1), node.input(0).shape(), "the values");
  return node.input(1);
}

Term selu(Node& node) {
  return elu(node.input(0), node.real("alpha", 1.67326319217681884765625)) *
         node.real("gamma", 1.05070102214813232421875);
}

Term celu(Term x, double alpha) { return where(isNegative(x), expm1(x / alpha) * alpha, x); }
Term hardSwish(Term x) { return x * hardSigmoid(x, 1.0 / 6, 0.5); }
Term softsign(Term x) { return x / (call("abs", {x}) + 1); }

/// The comparisons are so made that a NaN is kept.
Term thresholdedRelu(Term x, double alpha) { return where(withNumber("less_equal", x, alpha), scalarLike(x, 0), x); }

Term shrink(Node& node) {
  const Term input = node.input(0);
  const Term x = isFloat(input.dtype()) ? input : cast(input, DType::Float64);
  const double bound = node.real("lambd", 0.5F);
  const double bias = node.real("bias", 0);
  const Term above = where(withNumber("less_equal", x, bound), scalarLike(x, 0), x - bias);
  return castLike(where(withNumber("less", x, -bound), x + bias, above), input);
}

Term prelu(Node& node) {
  const Term x = node.input(0);
  Term slope = node.input(1);
  if (node.opset() < 7 && slope.rank() == 1 && x.rank() > 1) slope = alongAxis(slope, 1, x.rank());
  const bool perChannel = x.isTyped() && slope.isStatic() && isFloat(x.dtype()) && slope.rank() > 0 &&
                          slope.rank() == x.rank() - 1 && slope.extent(0) == x.extent(1) &&
                          elementCount(slope.shape(), 1) == 1;
  return perChannel ? call("nn.prelu", {x, reshape(slope, {-1})}) : where(isNegative(x), x * slope, x);
}

/// alpha * op(beta * x)
Term stretched(const char* op, Term x, double alpha, double beta) { return scaled(call(op, {scaled(x, beta)}), alpha); }

Term stretchedNode(Node& node, const char* op) {
  return stretched(op, node.input(0), node.real("alpha"), node.real("beta"));
}

Term hardmaxAlong(Term x, int64_t axis) {
  if (x.isTyped() && x.extent(axis) == 0) return x;
  const Term first = call("onnx.argmax", {x}, {{"axis", axis}, {"keepdims", true}});
  return castLike(call("equal", {positionsAlong(x, axis), first}), x);
}

/// Before opset 13 the axis and all after it are taken together. No `op` means Hardmax.
Term softmax(Node& node, const char* op) {
  const auto along = [&](Term x, int64_t axis) {
    return op != nullptr ? call(op, {x}, {{"axis", axis}}) : hardmaxAlong(x, axis);
  };
  const Term x = node.input(0);
  const int64_t axis = node.integer("axis", node.opset() < 13 ? 1 : -1);
  if (node.opset() >= 13 || axis == -1 || x.axis(axis) == x.rank() - 1) return along(x, axis);
  Ints merged(static_cast<size_t>(x.axis(axis)), 0);
  merged.push_back(-1);
  return call("reshape_like", {along(reshape(x, merged), -1), x});
}

constexpr Converter kConverters[] = {
    {"Celu", [](Node& node) { return celu(node.input(0), node.real("alpha", 1)); }, kWidened},
    {"Elu", [](Node& node) { return elu(node.input(0), node.real("alpha", 1)); }, kWidened},
    {"GeGLU", [](Node& node) { return gelu(node) * gatedValues(node); }, kWidened},
    {"Gelu", gelu, kWidened},
    {"HardSigmoid",
     [](Node& node) { return hardSigmoid(node.input(0), node.real("alpha", 0.2F), node.real("beta", 0.5)); }, kWidened},
    {"HardSwish", [](Node& node) { return hardSwish(node.input(0)); }, kWidened},
    {"LeakyRelu", [](Node& node) { return leakyRelu(node.input(0), node.real("alpha", 0.01F)); }},
    {"Mish", [](Node& node) { return node.input(0) * call("tanh", {call("onnx.softplus", {node.input(0)})}); },
     kWidened},
    {"PRelu", prelu},
    {"Selu", selu, kWidened},
    {"Shrink", shrink},
    {"Softsign", [](Node& node) { return softsign(node.input(0)); }, kWidened},
    {"SwiGLU", [](Node& node) { return swish(node.input(0), node.real("alpha", 1)) * gatedValues(node); }, kWidened},
    {"Swish", [](Node& node) { return swish(node.input(0), node.real("alpha", 1)); }, kWidened},
    {"ThresholdedRelu", [](Node& node) { return thresholdedRelu(node.input(0), node.real("alpha", 1)); }},
    {"Softmax", softmax, "nn.softmax", kWidened},
    {"LogSoftmax", softmax, "nn.log_softmax", kWidened},
    {"Hardmax", softmax, nullptr},
    // ONNX dropped these experimental operators at opset 10, but published models hold them.
    {"Affine", [](Node& node) { return node.input(0) * node.real("alpha", 1) + node.real("beta", 0); }, kWidened},
    {"ParametricSoftplus", stretchedNode, "onnx.softplus", kWidened},
    {"Scale", [](Node& node) { return node.input(0) * node.real("scale", 1); }, kWidened},
    {"ScaledTanh", stretchedNode, "tanh", kWidened},
    {"com.microsoft.BiasGelu", [](Node& node) { return exactGelu(node.input(0) + node.input(1)); }, kWidened},
    {"com.microsoft.FastGelu", [](Node& node) { return tanhGelu(plusOptional(node.input(0), node.optional(1))); },
     kWidened},
    {"com.microsoft.Gelu", [](Node& node) { return exactGelu(node.input(0)); }, kWidened},
    {"com.microsoft.QuickGelu", [](Node& node) { return swish(node.input(0), node.real("alpha", 1.702F)); }, kWidened},
};

}  // namespace

Term fusedActivation(Node& node, Term input, const std::vector<double>& parameters) {
  const std::string_view name = node.text("activation", "");
  if (name.empty()) return input;
  if (name == "Relu") return call("nn.relu", {input});
  if (name == "Sigmoid") return call("sigmoid", {input});
  if (name == "Tanh") return call("tanh", {input});
  if (name == "HardSwish") return hardSwish(input);
  if (name == "Softplus") return call("onnx.softplus", {input});
  if (name == "Softsign") return softsign(input);
  const auto parameter = [&](size_t index) {
    if (index >= parameters.size()) refuse("its activation ", name, " lacks a parameter");
    return parameters[index];
  };
  if (name == "LeakyRelu") return leakyRelu(input, parameter(0));
  if (name == "Elu") return elu(input, parameter(0));
  if (name == "Celu") return celu(input, parameter(0));
  if (name == "ThresholdedRelu") return thresholdedRelu(input, parameter(0));
  if (name == "Selu") return elu(input, parameter(0)) * parameter(1);
  if (name == "HardSigmoid") return hardSigmoid(input, parameter(0), parameter(1));
  if (name == "ScaledTanh") return stretched("tanh", input, parameter(0), parameter(1));
  if (name == "ParametricSoftplus") return stretched("onnx.softplus", input, parameter(0), parameter(1));
  if (name == "Clip") return call("clip", {input}, {{"a_min", parameter(0)}, {"a_max", parameter(1)}});
  refuse("activation is \"", name, '"');
}

Converters activationConverters() { return kConverters; }

}  // namespace relayscope::onnx
