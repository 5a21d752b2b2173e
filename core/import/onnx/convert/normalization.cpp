// Normalisations, with the fused ones of com.microsoft.
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

struct Standardized {
  Term values;
  Term mean;
  Term variance;
  Term inverseDeviation;
};

/// Without `centred` it divides by the root mean square.
Standardized standardize(Term x, const Ints& axes, double epsilon, bool centred = true) {
  const Term mean = reduce("mean", x, axes, true);
  const Term deviations = centred ? x - mean : x;
  const Term variance = reduce("mean", deviations * deviations, axes, true);
  const Term inverse = 1.0 / call("sqrt", {variance + epsilon});
  return {deviations * inverse, mean, variance, inverse};
}

double epsilonOf(Node& node, float fallback = 1e-5F) { return node.real("epsilon", fallback); }

Ints axesFromAttribute(Node& node, Term x) {
  const int64_t axis = node.integer("axis", -1);
  return axis == -1 ? Ints{-1} : axesFrom(x.axis(axis), x.rank());
}

Terms trainingBatchNorm(Node& node, const Terms& parameters) {
  const Term x = node.input(0);
  Ints axes = axesFrom(2, x.rank());
  axes.push_back(0);
  const Standardized batch = standardize(x, axes, epsilonOf(node));
  const double momentum = node.real("momentum", 0.9F);
  const auto blend = [&](Term running, Term current) {
    return running * momentum + castLike(reshape(current, {-1}), running) * (1 - momentum);
  };
  return {batch.values * alongAxis(parameters[0], 1, x.rank()) + alongAxis(parameters[1], 1, x.rank()),
          blend(node.input(3), batch.mean), blend(node.input(4), batch.variance)};
}

Terms batchNorm(Node& node) {
  const Term x = node.input(0);
  Terms parameters;
  for (size_t i = 1; i <= 4; ++i) parameters.push_back(castLike(node.input(i), x));
  if (node.flag("training_mode")) return trainingBatchNorm(node, parameters);
  if (!node.flag("is_test", true)) refuse("is_test is 0");
  node.ignore({"momentum", "spatial"});
  // With `spatial` off there is a parameter for each element of an image.
  if (parameters[0].rank() > 1 || (x.isTyped() && x.rank() == 1)) {
    return {(x - parameters[2]) / call("sqrt", {parameters[3] + epsilonOf(node)}) * parameters[0] + parameters[1]};
  }
  parameters.insert(parameters.begin(), x);
  return {field(node.build().call("nn.batch_norm", parameters, attributesOf({{"epsilon", epsilonOf(node)}})), 0)};
}

Term instanceNorm(Node& node) {
  return call("nn.instance_norm", {node.input(0), node.input(1), node.input(2)}, {{"epsilon", epsilonOf(node)}});
}

/// Before opset 21 the scale and bias have an element for each group, not each channel.
Term groupNorm(Node& node) {
  const Term x = node.input(0);
  const int64_t groups = node.extent("num_groups", 1);
  node.ignore({"stash_type"});
  const auto perChannel = [&](Term parameter) {
    if (node.opset() >= 21) return parameter;
    // One for each channel can mean only the later form.
    const int64_t count = parameter.isTyped() ? parameter.extent(0) : kAnyExtent;
    require(extentsAgree(count, groups) || extentsAgree(count, x.extent(1)),
            "the scale and bias must have a value for each of the ", groups, " groups, but have ", count);
    return gather(parameter, countTo(extentOf(x, 1)) * extentOf(parameter, 0) / extentOf(x, 1), 0);
  };
  return call("nn.group_norm", {x, perChannel(node.input(1)), perChannel(node.input(2))},
              {{"num_groups", groups}, {"epsilon", epsilonOf(node)}});
}

/// The mean and inverse deviation have the dtype `stash_type`, so this does its own widening.
Terms layerNormNode(Node& node) {
  const Term input = node.input(0);
  const DType stash = node.dtype("stash_type", DType::Float32);
  const DType dtype = node.input(1).dtype();
  const auto widened = [&](Term term) { return term ? cast(term, std::max(dtype, DType::Float32)) : term; };
  const Term x = widened(input);
  const Term scale = widened(node.input(1));
  const Term shift = widened(node.optional(2));
  const Ints axes = axesFromAttribute(node, x);
  const Standardized parts = standardize(x, axes, epsilonOf(node));
  const Term y =
      axes.size() == 1 ? layerNorm(x, scale, shift, epsilonOf(node)) : plusOptional(parts.values * scale, shift);
  return {cast(y, dtype), cast(parts.mean, stash), cast(parts.inverseDeviation, stash)};
}

/// The result has the scale's dtype.
Terms rootMeanSquareNorm(Node& node) {
  const Term x = cast(node.input(0), std::max(node.input(0).dtype(), DType::Float32));
  const Term scale = node.input(1);
  const Standardized parts = standardize(x, axesFromAttribute(node, x), epsilonOf(node), false);
  return {castLike(parts.values * castLike(scale, x), scale),
          cast(parts.inverseDeviation, node.dtype("stash_type", DType::Float32))};
}

Term normNormalization(Node& node) {
  const Term x = node.input(0);
  const Ints axes = {node.integer("axis", -1)};
  const int64_t power = node.integer("p", 2);
  if (power != 1 && power != 2) refuse("p is ", power);
  const Term norm =
      power == 1 ? reduce("sum", call("abs", {x}), axes, true) : call("sqrt", {reduce("sum", x * x, axes, true)});
  return x / where(withNumber("equal", norm, 0), scalarLike(x, 1), norm);
}

Ints meanVarianceAxes(Node& node, Term x) {
  if (node.opset() < 9 && node.flag("across_channels")) return axesFrom(0, x.rank());
  if (!node.has("axes")) return {0, 2, 3};
  const Ints axes = node.integers("axes");
  return axes.empty() ? axesFrom(0, x.rank()) : axes;
}

/// Unlike in the other normalisations, epsilon is added after the root.
Term meanVarianceNorm(Node& node) {
  const Term x = node.input(0);
  const Standardized parts = standardize(x, meanVarianceAxes(node, x), 0);
  if (node.opset() < 9 && !node.flag("normalize_variance", true)) return x - parts.mean;
  return (x - parts.mean) / (call("sqrt", {parts.variance}) + epsilonOf(node, 1e-9F));
}

/// Relay's window is always centred, so one of even size is pooled.
Term localResponseNorm(Node& node) {
  const Term x = node.input(0);
  const int64_t size = node.extent("size", 1);
  const double alpha = node.real("alpha", 1e-4F);
  const double beta = node.real("beta", 0.75);
  const double bias = node.real("bias", 1);
  if (size % 2 == 1) return call("nn.lrn", {x}, {{"size", size}, {"bias", bias}, {"alpha", alpha}, {"beta", beta}});
  const Term means = call(
      "nn.avg_pool2d", {unsqueeze(reshape(x * x, {0, 0, -1}), 1)},
      {{"pool_size", Ints{size, 1}}, {"padding", Ints{size / 2 - 1, 0, size / 2, 0}}, {"count_include_pad", true}});
  return x / withNumber("power", call("reshape_like", {means, x}) * alpha + bias, beta);
}

/// The result, the mean, the inverse deviation, and the sum that was normalised. The two statistics are never narrowed,
/// so this does its own widening.
Terms skipLayerNorm(Node& node) {
  const bool centred = node.opType() == "SkipLayerNormalization";
  const Term model = node.input(2);
  const bool narrow = bytesPerElement(model.dtype()) < 4;
  const auto wide = [&](Term term) { return narrow && term ? cast(term, DType::Float32) : term; };
  const auto narrowed = [&](Term term) { return narrow ? castLike(term, model) : term; };
  const Term sum = plusOptional(wide(node.input(0)) + wide(node.input(1)), wide(node.optional(centred ? 4 : 3)));
  const double epsilon = epsilonOf(node, 1e-12F);
  const Standardized parts = standardize(sum, {-1}, epsilon, centred);
  const Term y = centred ? layerNorm(sum, wide(model), wide(node.optional(3)), epsilon) : parts.values * wide(model);
  return {narrowed(y), centred ? parts.mean : Term(), parts.inverseDeviation, narrowed(sum)};
}

/// The normalised sum of three embeddings, each sequence's length by its mask, and the sum itself.
Terms embedLayerNorm(Node& node) {
  const Term ids = node.input(0);
  const Term positions = node.optional(8) ? node.input(8) : countTo(extentOf(ids, 1));
  Term sum = gather(node.input(2), ids, 0) + gather(node.input(3), positions, 0);
  require(!node.optional(1) == !node.optional(4), "segment_ids and segment_embedding must be given together");
  if (node.optional(1)) sum = sum + gather(node.input(4), node.input(1), 0);
  node.ignore({"mask_index_type"});
  const Term mask = node.optional(7) ? withNumber("equal", node.input(7), 1) : call("zeros_like", {ids});
  return {layerNorm(sum, node.input(5), node.input(6), epsilonOf(node, 1e-12F)),
          reduce("sum", cast(mask, DType::Int32), {1}, false), sum};
}

constexpr Converter kConverters[] = {
    {"BatchNormalization", batchNorm, kWidened},
    {"GroupNormalization", groupNorm, kWidened},
    {"InstanceNormalization", instanceNorm, kWidened},
    {"LRN", localResponseNorm, kWidened},
    {"LayerNormalization", layerNormNode},
    {"LpNormalization", normNormalization, kWidened},
    {"MeanVarianceNormalization", meanVarianceNorm, kWidened},
    {"RMSNormalization", rootMeanSquareNorm},
    {"SimplifiedLayerNormalization", rootMeanSquareNorm},
    {"com.microsoft.EmbedLayerNormalization", embedLayerNorm, kWidened},
    {"com.microsoft.SimplifiedLayerNormalization", rootMeanSquareNorm},
    {"com.microsoft.SkipLayerNormalization", skipLayerNorm},
    {"com.microsoft.SkipSimplifiedLayerNormalization", skipLayerNorm},
};

}  // namespace

Term layerNorm(Term input, Term scale, Term shift, double epsilon) {
  const auto isPerElement = [&](Term parameter) {
    return parameter.rank() == 1 && (parameter.extent(0) > 1 || (parameter.extent(0) == 1 && input.extent(-1) == 1));
  };
  if (!isPerElement(scale) || (shift && !isPerElement(shift))) {
    return plusOptional(standardize(input, {-1}, epsilon).values * scale, shift);
  }
  return call("nn.layer_norm", {input, scale, shift ? shift : call("zeros_like", {scale})}, {{"epsilon", epsilon}});
}

Converters normalizationConverters() { return kConverters; }

}  // namespace relayscope::onnx
