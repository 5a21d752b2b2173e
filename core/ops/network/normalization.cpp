// Normalisations: batch, layer, instance and group norm, local response and L2.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

size_t channelAxis(const Call& call) { return call.axis("axis", call.rank(0)); }

/// Of gamma, beta, and the moving mean and variance.
Type parameterType(const Call& call, size_t operand) {
  if (operand == 0 || !call.type(0).isTensor()) return {};
  return Type::tensor(call.dtype(0), {call.shape(0)[channelAxis(call)]});
}

Type normType(const Call& call) {
  const DType dtype = floatDType(call, 0);
  Shape shape = call.shape(0);
  int64_t& channels = shape[channelAxis(call)];
  for (size_t operand = 1; operand < call.count(); ++operand) {
    call.commonDType(0, operand);
    require(shapesAgree(call.shape(operand), {channels}), "argument ", operand + 1,
            " must have one value for each position on axis ", channelAxis(call), " of ", shape, ", but its shape is ",
            call.shape(operand));
    channels = refineExtent(channels, call.shape(operand)[0]);
  }
  return Type::tensor(dtype, shape);
}

/// `(value - mean) * factor * gamma + beta` by channel. Operands 1 and 2 are gamma and beta.
Tensor scaleAndCenter(const Call& call, const Tensor& data, const std::vector<double>& means,
                      std::vector<double> factors) {
  if (data.size() == 0) return call.tensor(0);
  if (call.flag("scale")) {
    const std::vector<double> gamma = elementsOf<double>(call.tensor(1));
    for (size_t i = 0; i < factors.size(); ++i) factors[i] *= gamma[i];
  }
  const std::vector<double> beta =
      call.flag("center") ? elementsOf<double>(call.tensor(2)) : std::vector<double>(factors.size());
  std::vector<double> values = elementsOf<double>(data);
  AroundAxis(call.shape(0), channelAxis(call)).forEach([&](size_t index, size_t channel) {
    values[index] = (values[index] - means[channel]) * factors[channel] + beta[channel];
  });
  return tensorOf(call.dtype(0), call.shape(0), values);
}

Type batchNormType(const Call& call) {
  const Type data = normType(call);
  const Type statistic = Type::tensor(data.dtype(), {data.shape()[channelAxis(call)]});
  return Type::tuple({data, statistic, statistic});
}

Value batchNorm(const Call& call) {
  const double epsilon = call.real("epsilon");
  std::vector<double> factors = elementsOf<double>(call.tensor(4));
  for (double& factor : factors) factor = 1 / std::sqrt(factor + epsilon);
  const Tensor result = scaleAndCenter(call, call.tensor(0), elementsOf<double>(call.tensor(3)), std::move(factors));
  return Value::tuple(std::vector<Tensor>{result, call.tensor(3), call.tensor(4)});
}

/// Brings each lane of `data`, which is the first operand in some shape, to mean 0 and variance 1.
Tensor standardize(const Call& call, const Tensor& data, const AxisSet& along) {
  const double epsilon = call.real("epsilon");
  const Tensor standard = transformLanes(data, along, DType::Float64, [epsilon](std::span<double> lane) {
    const auto count = static_cast<double>(lane.size());
    double sum = 0;
    for (const double value : lane) sum += value;
    double squares = 0;
    for (double& value : lane) {
      value -= sum / count;
      squares += value * value;
    }
    const double deviation = std::sqrt(squares / count + epsilon);
    for (double& value : lane) value /= deviation;
  });
  const size_t channels = call.tensor(1).size();
  return scaleAndCenter(call, standard, std::vector<double>(channels, 0), std::vector<double>(channels, 1));
}

Value layerNorm(const Call& call) {
  AxisSet along(call.rank(0));
  along[channelAxis(call)] = true;
  return standardize(call, call.tensor(0), along);
}

Type instanceNormType(const Call& call) {
  require(call.rank(0) > 2, "the data must have a batch, a channel and a spatial axis, but its shape is ",
          call.shape(0));
  return normType(call);
}

Value instanceNorm(const Call& call) {
  AxisSet along(call.rank(0), true);
  along[0] = false;
  along[channelAxis(call)] = false;
  return standardize(call, call.tensor(0), along);
}

Type groupNormType(const Call& call) {
  Type type = normType(call);
  const int64_t groups = call.extent("num_groups", 1);
  const int64_t channels = type.shape()[channelAxis(call)];
  require(channels == kAnyExtent || channels % groups == 0, "the ", channels, " channels of ", type.shape(),
          " do not divide into ", groups, " groups");
  return type;
}

/// A group spans the axes after the channels, but none before them.
Value groupNorm(const Call& call) {
  const Tensor& data = call.tensor(0);
  if (data.size() == 0) return data;
  const int64_t lanes = elementCount(data.shape(), 0, channelAxis(call)) * call.integer("num_groups");
  return standardize(call, data.reshaped({lanes, static_cast<int64_t>(data.size()) / lanes}), {false, true});
}

Type localResponseType(const Call& call) {
  channelAxis(call);
  if (call.extent("size", 1) % 2 == 0) fail(ErrorCode::Attribute, "size must be odd, but is ", call.integer("size"));
  return Type::tensor(floatDType(call, 0), call.shape(0));
}

Value localResponse(const Call& call) {
  const auto radius = static_cast<size_t>(call.integer("size") / 2);
  const double factor = call.real("alpha") / static_cast<double>(call.integer("size"));
  const double bias = call.real("bias");
  const double beta = call.real("beta");
  std::vector<double> original;
  return transformLanes(call.tensor(0), channelAxis(call), [&](std::span<double> lane) {
    original.assign(lane.begin(), lane.end());
    for (size_t i = 0; i < lane.size(); ++i) {
      double squares = 0;
      for (size_t j = i - std::min(i, radius); j < std::min(lane.size(), i + radius + 1); ++j) {
        squares += original[j] * original[j];
      }
      lane[i] /= std::pow(bias + factor * squares, beta);
    }
  });
}

AxisSet l2Axes(const Call& call) {
  return call.has("axis") ? axisSetOf(call.integers("axis"), call.rank(0)) : AxisSet(call.rank(0), true);
}

Type l2Type(const Call& call) {
  l2Axes(call);
  return Type::tensor(floatDType(call, 0), call.shape(0));
}

Value l2Normalize(const Call& call) {
  const double least = call.real("eps");
  return transformLanes(call.tensor(0), l2Axes(call), call.dtype(0), [least](std::span<double> lane) {
    double squares = 0;
    for (const double value : lane) squares += value * value;
    const double norm = std::sqrt(scalar::maximum(squares, least));
    for (double& value : lane) value /= norm;
  });
}

}  // namespace

void addNormalizationOperators(Registry& registry) {
  const char* const common = "; epsilon: float = 1e-5; center: bool = true; scale: bool = true";
  declare(registry,
          {"nn.batch_norm", "data gain bias mean variance",
           traits::kStandardize.with(AxisRule::PerChannel).with(CostRule::GivenStatistics).with(Fusion::OutputFusable),
           concat("axis: int = 1", common), batchNormType, batchNorm, parameterType});
  declare(registry, {"nn.layer_norm", "data gain bias", traits::kStandardize, concat("axis: int = -1", common),
                     normType, layerNorm, parameterType});
  declare(registry, {"nn.instance_norm", "data gain bias", traits::kStandardize, concat("axis: int = 1", common),
                     instanceNormType, instanceNorm, parameterType});
  declare(registry, {"nn.group_norm", "data gain bias", traits::kStandardize,
                     concat("num_groups: int = 0; axis: int = 1", common), groupNormType, groupNorm, parameterType});
  declare(registry, {"nn.lrn", "data", traits::kDivideByNorm,
                     "size: int = 5; axis: int = 1; bias: float = 2; alpha: float = 1e-4; beta: float = 0.75",
                     localResponseType, localResponse});
  declare(registry, {"nn.l2_normalize", "data", traits::kDivideByNorm, "eps: float; axis: int[]", l2Type, l2Normalize});
}

}  // namespace relayscope
