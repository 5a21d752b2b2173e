// Operators that make tensors: constants, ranges and random values.
#include <bit>

#include "core/base/elements.h"
#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/scope.h"

namespace relayscope::onnx {
namespace {

Term constant(Node& node) {
  Builder& build = node.build();
  if (node.has("value_int")) return build.integer(node.integer("value_int"));
  if (node.has("value_ints")) return build.integers(node.integers("value_ints"));
  if (node.has("value_float")) return build.number(DType::Float32, node.real("value_float"));
  if (node.has("value_floats")) {
    const std::vector<double> values = node.reals("value_floats");
    return build.constant(tensorOf(DType::Float32, {std::ssize(values)}, values));
  }
  if (node.has("value_string") || node.has("value_strings")) refuse("it holds strings");
  const TensorProto& tensor = node.tensor(node.has("sparse_value") ? "sparse_value" : "value");
  return node.scope().import().parameters.addConstant(tensor, node.outputName());
}

Term constantOfShape(Node& node) {
  Term value = node.build().number(DType::Float32, 0);
  if (node.has("value")) value = node.scope().import().parameters.addConstant(node.tensor("value"), "value");
  if (value.info().foreignType != 0) refuse("its value has an element type that Relay lacks");
  value = asScalar(value);
  if (value.known() != nullptr) value = node.build().constant(*value.known());
  const std::optional<Ints> shape = node.input(0).knownIntegers();
  if (shape && isStatic(*shape)) return call("full", {value}, {{"shape", *shape}, {"dtype", value.dtype()}});
  return call("dyn.full", {value, node.input(0)}, {{"dtype", value.dtype()}});
}

Term range(Node& node) {
  node.ignore({"stash_type"});
  return call("onnx.range", {node.input(0), node.input(1), node.input(2)});
}

Term eyeLike(Node& node) {
  const Term model = node.input(0);
  require(model.rank() == 2, "the input must have rank 2, but its shape is ", model.shape());
  const Term diagonals = positionsAlong(model, 1) - positionsAlong(model, 0);
  return cast(call("equal", {diagonals, node.build().integer(node.integer("k", 0))}),
              node.dtype("dtype", model.dtype()));
}

Term oneHot(Node& node) {
  const Term depth = asScalar(cast(node.input(1), DType::Int64));
  const Term values = node.input(2);
  expectShape(values, {2}, "the values");
  Term indices = cast(node.input(0), DType::Int64);
  indices = where(withNumber("less", indices, 0), indices + depth, indices);
  const auto axis = static_cast<int64_t>(normalizeAxis(node.integer("axis", -1), indices.shape().size() + 1));
  const Term hot = call("equal", {unsqueeze(indices, axis), alongAxis(countTo(depth), axis, indices.rank() + 1)});
  return where(hot, pick(values, 0, 1), pick(values, 0, 0));
}

/// RandomUniform and RandomNormal, and the same with "Like".
Term random(Node& node, const char* op) {
  const bool like = node.opType().ends_with("Like");
  const DType dtype = node.dtype("dtype", like ? node.input(0).dtype() : DType::Float32);
  const Term values =
      randomValues(node, op, like ? shapeOf(node.input(0)) : node.build().integers(node.integers("shape")));
  const bool normal = node.opType().starts_with("RandomNormal");
  const double offset = node.real(normal ? "mean" : "low", 0);
  const double spread = normal ? node.real("scale", 1) : node.real("high", 1) - offset;
  return cast(offset == 0 ? scaled(values, spread) : scaled(values, spread) + offset, dtype);
}

Term uniformLike(Node& node, Term model) { return randomValues(node, "onnx.random_uniform", shapeOf(model)); }

Term bernoulli(Node& node) {
  const Term chances = node.input(0);
  return cast(call("less", {uniformLike(node, chances), cast(chances, DType::Float32)}),
              node.dtype("dtype", chances.dtype()));
}

/// Counts the classes whose running probability a uniform draw has passed.
Term multinomial(Node& node) {
  Builder& build = node.build();
  const Term logits = cast(node.input(0), DType::Float32);
  const Term running = call("onnx.cumsum", {call("nn.softmax", {logits}), build.integer(1)});
  const Term shape = listOf({extentOf(logits, 0), build.integers({node.extent("sample_size", 0, 1), 1})});
  const Term draws = randomValues(node, "onnx.random_uniform", shape) * unsqueeze(slice(running, 1, -1, kToEnd), 1);
  const Term passed = call("less_equal", {unsqueeze(slice(running, 1, 0, -1), 1), draws});
  return reduce("sum", cast(passed, node.dtype("dtype", DType::Int32)), {2}, false);
}

Terms dropout(Node& node) {
  const Term data = node.input(0);
  const Term ratio = node.optional(1);
  const Term training = node.optional(2);
  if (!node.flag("is_test", true)) refuse("is_test is 0");
  node.ignore({"ratio", "seed"});
  if (!training || training.knownInteger() == 0) {
    if (!node.wants(1)) return {data};
    const Term ones = call("ones_like", {data});
    return {data, node.opset() < 10 ? ones : cast(ones, DType::Bool)};
  }
  const Term stated = ratio ? cast(ratio, DType::Float32) : node.build().number(DType::Float32, 0.5);
  const Term dropped = where(training, stated, 0);
  const Term kept = call("greater_equal", {uniformLike(node, data), dropped});
  return {data * castLike(cast(kept, DType::Float32) / (1.0 - dropped), data), kept};
}

constexpr Converter kConverters[] = {
    {"Constant", constant},
    {"ConstantOfShape", constantOfShape},
    {"EyeLike", eyeLike},
    {"OneHot", oneHot},
    {"Range", range},
    {"RandomNormal", random, "onnx.random_normal"},
    {"RandomNormalLike", random, "onnx.random_normal"},
    {"RandomUniform", random, "onnx.random_uniform"},
    {"RandomUniformLike", random, "onnx.random_uniform"},
    {"Bernoulli", bernoulli},
    {"Multinomial", multinomial},
    {"Dropout", dropout},
};

}  // namespace

Term randomValues(Node& node, const char* op, Term shape) {
  // Without a seed of its own a node takes its place in the model, so that two such nodes differ.
  int64_t seed = -node.scope().import().nodeCount;
  if (node.has("seed")) {
    seed = node.opType() == "Dropout" ? node.integer("seed")
                                      : std::bit_cast<uint32_t>(static_cast<float>(node.real("seed")));
  }
  return call(op, {shape, node.scope().iteration}, {{"seed", seed}});
}

Converters creationConverters() { return kConverters; }

}  // namespace relayscope::onnx
