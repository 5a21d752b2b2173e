// Rectifiers, clipping and biases: the elementwise work between a network's layers.
#include <cmath>

#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

constexpr auto kLeak = []<Wide T>(T x, T slope) { return x > 0 ? x : scalar::multiply(x, slope); };

Value relu(const Call& call) {
  return mapElements(call.dtype(0), call.tensor(0), []<Wide T>(T x) { return scalar::maximum(x, T{0}); });
}

Value leakyRelu(const Call& call) {
  return combineElements(call.allocate(), call.tensor(0), scalarOf(call.dtype(0), call.real("alpha")), kLeak);
}

/// TVM prints six digits, which leaves the limits of the wider dtypes a little short.
double restoreLimit(DType dtype, double bound) {
  const double printed = dtype == DType::Int32     ? 2.14748e9
                         : dtype == DType::Int64   ? 9.22337e18
                         : dtype == DType::UInt64  ? 1.84467e19
                         : dtype == DType::Float32 ? 3.40282e38
                                                   : NAN;
  if (bound == printed) return highestValue(dtype);
  return bound == -printed ? lowestValue(dtype) : bound;
}

Type clipRule(const Call& call) {
  call.real("a_min");
  call.real("a_max");
  return sameAsFirst(call);
}

Value clip(const Call& call) {
  const DType dtype = call.dtype(0);
  return withWideType(dtype, [&]<class T>(T) {
    const T low = scalar::saturated<T>(dtype, restoreLimit(dtype, call.real("a_min")));
    const T high = scalar::saturated<T>(dtype, restoreLimit(dtype, call.real("a_max")));
    return mapAs<T>(dtype, call.tensor(0), [=](T x) {
      const T capped = x > high ? high : x;  // A NaN fails both tests, and so stays.
      return capped < low ? low : capped;
    });
  });
}

/// After the data come the scale, and the least and the greatest number of steps.
Type simulatedQuantizeRule(const Call& call) {
  requireFloats(call, 0, "the data");
  call.choice("rounding", {"round"});
  for (size_t operand = 1; operand < call.count(); ++operand) requireBroadcastsTo(call.shape(operand), call.shape(0));
  return call.type(0);
}

Value simulatedQuantize(const Call& call) {
  constexpr int64_t kIdentityKind = 0;
  if (call.integer("kind") == kIdentityKind) return call.value(0);
  const Tensor steps = combineAs<double>(call.allocate(), call.tensor(0), call.tensor(1), scalar::divide);
  combineAs<double>(steps, steps, call.tensor(3), scalar::minimum);
  combineAs<double>(steps, steps, call.tensor(2), scalar::maximum);
  return combineAs<double>(steps, steps, call.tensor(1), [](double x, double scale) { return std::round(x) * scale; });
}

Type perChannelType(const Call& call, size_t operand) {
  if (operand != 1 || !call.type(0).isTensor()) return {};
  return Type::tensor(call.dtype(0), {call.shape(0)[call.axis("axis", call.rank(0))]});
}

/// One value serves for all the channels, as it does in TVM where their number is `?`.
Type perChannelRule(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  const Shape& given = call.shape(1);
  call.commonDType(0, 1);
  if (given == Shape{1}) return call.type(0);
  require(shapesAgree(given, {call.shape(0)[axis]}), "argument 2 must have a value for each position on axis ", axis,
          " of ", call.shape(0), ", but its shape is ", given);
  if (call.shape(0)[axis] != kAnyExtent) return call.type(0);
  return Type::tensor(call.dtype(0), withExtent(call.shape(0), axis, given[0]));
}

template <class Function>
Value perChannel(const Call& call) {
  const Shape column = withExtent(Shape(call.rank(0) - call.axis("axis", call.rank(0)), 1), 0, call.shape(1)[0]);
  return combineElements(call.allocate(), call.tensor(0), call.tensor(1).reshaped(column), Function{});
}

}  // namespace

void addActivationOperators(Registry& registry) {
  constexpr DeclaredTraits kBias = traits::arithmetic(Computation::Add).with(QuantizationRule::Keeps);
  constexpr DeclaredTraits kLeaky = traits::activation(Computation::Leak);
  const Declaration rows[] = {
      {"nn.bias_add", "data bias", kBias.with(AxisRule::PerChannel).with(Fusion::Broadcast), "axis: int = 1",
       perChannelRule, perChannel<decltype(scalar::add)>, perChannelType},
      {"nn.prelu", "data slope", kLeaky.with(AxisRule::PerChannel).with(Fusion::Broadcast), "axis: int = 1",
       perChannelRule, perChannel<decltype(kLeak)>, perChannelType},
      {"nn.relu", "data", traits::kClamp, "", sameAsFirst, relu},
      {"nn.leaky_relu", "data", kLeaky, "alpha: float = 0.25", sameAsFirst, leakyRelu},
      {"clip", "data", traits::kClamp, "a_min: float; a_max: float", clipRule, clip},
      {"relay.op.annotation.simulated_quantize", "data scale setting setting",
       traits::quantization(QuantizationRule::Simulates, AxisRule::Elementwise),
       "kind: int; sign: bool = true; rounding: string = round", simulatedQuantizeRule, simulatedQuantize},
  };
  declare(registry, rows);
}

}  // namespace relayscope
