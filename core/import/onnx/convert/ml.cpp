// The numeric operators of ai.onnx.ml: preparing features, and linear models.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/base/elements.h"
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/read/tensors.h"
#include "core/import/onnx/scope.h"

namespace relayscope::onnx {
namespace {

template <class T>
Term listFrom(Node& node, DType dtype, const std::vector<T>& values) {
  return node.build().constant(tensorOf(dtype, {std::ssize(values)}, values));
}

/// One value for all of the input's features, which lie along its last axis, or one for each.
template <class T>
Term perFeature(Node& node, std::string_view name, Term input, const std::vector<T>& values) {
  if (values.size() == 1) return node.build().constant(scalarOf(input.dtype(), values[0]));
  require(!values.empty() && extentsAgree(input.extent(-1), std::ssize(values)), name,
          " must have 1 value or one for each feature of ", input.shape(), ", but has ", values.size());
  return listFrom(node, input.dtype(), values);
}

/// Integers are computed on as float32.
Term asReal(Term input) { return input.dtype() == DType::Float64 ? input : cast(input, DType::Float32); }

/// A row for each sample; a list is one sample.
Term asSamples(Term input) {
  require(input.rank() == 1 || input.rank() == 2, "the input must have rank 1 or 2, but its shape is ", input.shape());
  return input.rank() == 1 ? unsqueeze(input, 0) : input;
}

void refuseStrings(const Node& node, std::initializer_list<std::string_view> attributes) {
  for (const std::string_view name : attributes) {
    if (node.has(name)) refuse("it has the strings ", name, "; export the model with integers in their place");
  }
}

// Features.

Term binarizer(Node& node) {
  const Term input = node.input(0);
  return cast(withNumber("greater", asReal(input), node.real("threshold", 0)), input.dtype());
}

Term scaler(Node& node) {
  Term result = asReal(node.input(0));
  if (node.has("offset")) result = result - perFeature(node, "offset", result, node.reals("offset"));
  if (node.has("scale")) result = result * perFeature(node, "scale", result, node.reals("scale"));
  return cast(result, DType::Float32);
}

/// MAX divides by the greatest value, not the greatest magnitude. A row whose norm is 0 stays as it is.
Term normalizer(Node& node) {
  require(node.input(0).rank() <= 2, "the input must have rank 1 or 2, but its shape is ", node.input(0).shape());
  const Term input = cast(node.input(0), DType::Float32);
  const size_t kind = node.choice("norm", {"MAX", "L1", "L2"});
  const Term norm = kind == 0   ? reduce("max", input, {-1}, true)
                    : kind == 1 ? reduce("sum", call("abs", {input}), {-1}, true)
                                : call("sqrt", {reduce("sum", input * input, {-1}, true)});
  return input / where(withNumber("equal", norm, 0), scalarLike(norm, 1), norm);
}

Term imputer(Node& node) {
  const Term input = node.input(0);
  const double real = node.real("replaced_value_float", 0);
  const int64_t whole = node.integer("replaced_value_int64", 0);
  if (!isFloat(input.dtype())) {
    const Term missing = call("equal", {cast(input, DType::Int64), node.build().integer(whole)});
    return where(missing, perFeature(node, "imputed_value_int64s", input, node.integers("imputed_value_int64s")),
                 input);
  }
  const Term missing = std::isnan(real) ? call("isnan", {input}) : withNumber("equal", input, real);
  return where(missing, perFeature(node, "imputed_value_floats", input, node.reals("imputed_value_floats")), input);
}

Term arrayFeatureExtractor(Node& node) {
  const Term input = node.input(0).rank() == 1 ? unsqueeze(node.input(0), 0) : node.input(0);
  return gather(input, listOf({node.input(1)}), input.rank() - 1);
}

/// Each input is cut or padded with zeros to its stated number of features.
Term featureVectorizer(Node& node) {
  Terms parts = node.inputs();
  require(!parts.empty() && node.has("inputdimensions"), "it must have inputs, and inputdimensions");
  const Ints widths = node.extents("inputdimensions", parts.size(), 0);
  for (size_t i = 0; i < parts.size(); ++i) {
    Term& part = parts[i];
    part = cast(asSamples(part.rank() > 2 ? reshape(part, {0, -1}) : part), DType::Float32);
    if (part.extent(1) == widths[i]) continue;
    part = slice(part, 1, 0, widths[i]);
    part = padEnd(part, 1, node.build().integer(widths[i]) - extentOf(part, 1), 0);
  }
  return concatenate(parts, 1);
}

/// For each element, the position of the last of the keys that equals it, or else their count. NaN equals NaN.
Term positionAmong(Term input, const Tensor& keys) {
  Builder& build = input.builder();
  const auto count = static_cast<int64_t>(keys.size());
  require(count > 0, "it has no keys");
  const Term column = unsqueeze(input, input.rank());
  const Term row = build.constant(keys);
  Term matches = call("equal", {column, row});
  if (isFloat(keys.dtype())) {
    matches = call("logical_or", {matches, call("logical_and", {call("isnan", {column}), call("isnan", {row})})});
  }
  const Term last = reduce("max", where(matches, build.integers(axesFrom(0, count)), -1), {input.rank()}, false);
  return where(withNumber("greater_equal", last, 0), last, static_cast<double>(count));
}

Term oneHotEncoder(Node& node) {
  refuseStrings(node, {"cats_strings"});
  const Ints categories = node.integers("cats_int64s");
  const Term input = cast(node.input(0), DType::Int64);
  const Term places = listFrom(node, DType::Int64, axesFrom(0, std::ssize(categories)));
  Term position = positionAmong(input, tensorOf(DType::Int64, {std::ssize(categories)}, categories));
  // Without `zeros`, a value that is no category is an error, as its position is out of range.
  if (!node.flag("zeros", true)) position = checkedIndices(position, places, 0);
  return cast(call("equal", {unsqueeze(position, input.rank()), places}), DType::Float32);
}

Tensor tensorAttribute(Node& node, std::string_view name) {
  const TensorProto& proto = node.tensor(name);
  if (!dtypeOf(proto.elementType)) refuse(name, " holds ", elementTypeName(proto.elementType));
  const Tensor* tensor = node.scope().import().parameters.addConstant(proto, name).known();
  if (tensor == nullptr) refuse("the data of ", name, " is missing");
  return tensor->reshaped({static_cast<int64_t>(tensor->size())});
}

/// The keys or the values of a LabelEncoder, in whichever attribute they are.
Tensor tableOf(Node& node, std::string_view role) {
  if (node.has(concat(role, "_tensor"))) return tensorAttribute(node, concat(role, "_tensor"));
  if (node.has(concat(role, "_floats"))) {
    const std::vector<double> reals = node.reals(concat(role, "_floats"));
    return tensorOf(DType::Float32, {std::ssize(reals)}, reals);
  }
  const Ints integers = node.integers(concat(role, "_int64s"));
  return tensorOf(DType::Int64, {std::ssize(integers)}, integers);
}

Term labelEncoder(Node& node) {
  refuseStrings(node, {"classes_strings", "keys_strings", "values_strings"});
  node.ignore({"default_string"});
  const Tensor keys = tableOf(node, "keys");
  const Tensor values = tableOf(node, "values");
  require(keys.size() == values.size(), "it has ", countOf(keys.size(), "key"), ", but ",
          countOf(values.size(), "value"));
  const double real = node.real("default_float", -0.0);
  const int64_t whole = node.integer("default_int64", -1);
  const Tensor fallback = node.has("default_tensor") ? tensorAttribute(node, "default_tensor")
                          : isFloat(values.dtype())  ? tensorOf<double>(values.dtype(), {1}, {real})
                                                     : tensorOf<int64_t>(values.dtype(), {1}, {whole});
  const Term table = concatenate({node.build().constant(values), node.build().constant(fallback)}, 0);
  return call("take", {table, positionAmong(node.input(0), keys)}, {{"axis", 0}});
}

// Linear models.

enum class Transform : uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };

Transform transformOf(Node& node) {
  return static_cast<Transform>(
      node.choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
}

/// By Winitzki's approximation of the inverse error function, which onnxruntime and ONNX's reference both use.
Term probit(Term probabilities) {
  constexpr double kA = 0.147;
  const Term x = probabilities * 2.0 - 1.0;
  const Term logarithm = call("log", {(1.0 - x) * (x + 1.0)});
  const Term middle = logarithm * 0.5 + 2 / (std::numbers::pi * kA);
  const Term square = call("sqrt", {middle * middle - logarithm / kA}) - middle;
  return call("sign", {x}) * call("sqrt", {square}) * std::numbers::sqrt2;
}

Term transformed(Term scores, Transform transform) {
  if (transform == Transform::None) return scores;
  if (transform == Transform::Logistic) return call("sigmoid", {scores});
  if (transform == Transform::Probit) return probit(scores);
  if (transform == Transform::SoftmaxZero) {
    constexpr double kLargestZero = 1e-7;
    const Term isZero = withNumber("less_equal", call("abs", {scores}), kLargestZero);
    scores = where(isZero, scalarLike(scores, std::numeric_limits<float>::lowest()), scores);
  }
  return call("nn.softmax", {scores}, {{"axis", 1}});
}

/// A row of `count` scores for each sample.
Term linearScores(Node& node, int64_t count) {
  const Term samples = cast(asSamples(node.input(0)), DType::Float32);
  const std::vector<double> coefficients = node.reals("coefficients");
  const std::vector<double> intercepts = node.reals("intercepts");
  const int64_t features = count == 0 ? 0 : std::ssize(coefficients) / count;
  require(features > 0 && features * count == std::ssize(coefficients) && extentsAgree(samples.extent(1), features),
          countOf(coefficients.size(), "coefficient"), " cannot give ", countOf(count, "score"), " for the samples ",
          samples.shape());
  require(intercepts.empty() || std::ssize(intercepts) == count, "intercepts must have ", countOf(count, "value"),
          ", but has ", intercepts.size());
  const Term weights = node.build().constant(tensorOf(DType::Float32, {count, features}, coefficients));
  const Term products = call("nn.dense", {samples, weights}, {{"units", count}});
  return intercepts.empty() ? products : products + listFrom(node, DType::Float32, intercepts);
}

Term linearRegressor(Node& node) {
  return transformed(linearScores(node, node.extent("targets", 1, 1)), transformOf(node));
}

Terms linearClassifier(Node& node) {
  refuseStrings(node, {"classlabels_strings"});
  node.ignore({"multi_class"});  // It tells how the model was trained; post_transform says what follows from that.
  const Ints labels = node.integers("classlabels_ints");
  int64_t count = std::ssize(node.reals("intercepts"));
  if (count == 0) {
    const int64_t features = node.input(0).extent(-1);
    count = features > 0 ? std::ssize(node.reals("coefficients")) / features : std::ssize(labels);
  }
  require(std::ssize(labels) == std::max<int64_t>(count, 2), "it has ", countOf(labels.size(), "label"), " for ",
          countOf(count, "score"));
  const Transform transform = transformOf(node);
  Term scores = linearScores(node, count);
  const Term best =
      count == 1 ? withNumber("greater", squeeze(scores, 1), 0) : call("argmax", {scores}, {{"axis", Ints{1}}});
  // One score is that of the second class. Where nothing transforms it, onnxruntime takes it for a probability.
  if (count == 1)
    scores = concatenate({transform == Transform::None ? 1.0 - scores : call("negative", {scores}), scores}, 1);
  return {call("take", {node.build().integers(labels), cast(best, DType::Int64)}, {{"axis", 0}}),
          transformed(scores, transform)};
}

/// Relay has no maps, so each sample's is a row with a column for each label.
Term zipMap(Node& node) {
  const size_t labels = node.integers("classlabels_int64s").size() + node.texts("classlabels_strings").size();
  const Term scores = asSamples(node.input(0));
  require(extentsAgree(scores.extent(1), static_cast<int64_t>(labels)), "it has ", countOf(labels, "label"),
          " for the scores ", scores.shape());
  return scores;
}

constexpr Converter kConverters[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", arrayFeatureExtractor},
    {"ai.onnx.ml.Binarizer", binarizer},
    {"ai.onnx.ml.FeatureVectorizer", featureVectorizer},
    {"ai.onnx.ml.Imputer", imputer},
    {"ai.onnx.ml.LabelEncoder", labelEncoder},
    {"ai.onnx.ml.LinearClassifier", linearClassifier},
    {"ai.onnx.ml.LinearRegressor", linearRegressor},
    {"ai.onnx.ml.Normalizer", normalizer},
    {"ai.onnx.ml.OneHotEncoder", oneHotEncoder},
    {"ai.onnx.ml.Scaler", scaler},
    {"ai.onnx.ml.ZipMap", zipMap},
};

}  // namespace

Converters mlConverters() { return kConverters; }

}  // namespace relayscope::onnx
