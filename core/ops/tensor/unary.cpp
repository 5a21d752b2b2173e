// Functions of one element: maths, rounding, signs and tests.
#include <cmath>

#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

struct RealFunction {
  const char* name;
  Traits traits;
  double (*apply)(double);
};

constexpr RealFunction kMaths[] = {
    {"acos", traits::arithmetic(Computation::LimitedDomain), std::acos},
    {"acosh", traits::arithmetic(Computation::LimitedDomain), std::acosh},
    {"asin", traits::arithmetic(Computation::LimitedDomain), std::asin},
    {"asinh", traits::arithmetic(Computation::Other), std::asinh},
    {"atan", traits::arithmetic(Computation::Other), std::atan},
    {"atanh", traits::arithmetic(Computation::LimitedDomain), std::atanh},
    {"cos", traits::arithmetic(Computation::LimitedDomain), std::cos},
    {"cosh", traits::arithmetic(Computation::Other), std::cosh},
    {"erf", traits::activation(Computation::Erf), std::erf},
    {"exp", traits::arithmetic(Computation::Exp), std::exp},
    {"fast_erf", traits::activation(Computation::Erf), std::erf},
    {"fast_exp", traits::arithmetic(Computation::Exp), std::exp},
    {"fast_tanh", traits::activation(Computation::Tanh), std::tanh},
    {"log", traits::arithmetic(Computation::Log), std::log},
    {"log10", traits::arithmetic(Computation::Log), std::log10},
    {"log2", traits::arithmetic(Computation::Log), std::log2},
    {"rsqrt", traits::arithmetic(Computation::Rsqrt), [](double x) { return 1 / std::sqrt(x); }},
    {"sigmoid", traits::activation(Computation::Sigmoid), [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"sin", traits::arithmetic(Computation::LimitedDomain), std::sin},
    {"sinh", traits::arithmetic(Computation::Other), std::sinh},
    {"sqrt", traits::arithmetic(Computation::Sqrt), std::sqrt},
    {"tan", traits::arithmetic(Computation::LimitedDomain), std::tan},
    {"tanh", traits::activation(Computation::Tanh), std::tanh},
};

constexpr Traits kRound = traits::arithmetic(Computation::Round);
constexpr RealFunction kRoundings[] = {{"ceil", kRound, std::ceil},
                                       {"floor", kRound, std::floor},
                                       {"round", kRound, std::round},
                                       {"trunc", kRound, std::trunc}};

Type truthValues(const Call& call) { return Type::tensor(DType::Bool, call.shape(0)); }

Type sameBits(const Call& call) {
  require(!isFloat(call.dtype(0)), "the argument must hold integers or booleans, not ", call.dtype(0));
  return call.type(0);
}

void addUnary(Registry& registry, const char* name, Traits traits, Type (*type)(const Call&),
              std::function<Value(const Call&)> kernel) {
  registry.add({.name = name,
                .operands = "data",
                .traits = traits,
                .fusion = Fusion::Elementwise,
                .type = type,
                .kernel = std::move(kernel)});
}

template <class Function>
Value inOwnType(const Call& call, Function function) {
  return mapElements(call.result().dtype(), call.tensor(0), function);
}

template <class Function>
Value asReals(const Call& call, Function function) {
  return mapAs<double>(call.result().dtype(), call.tensor(0), function);
}

Value absolute(const Call& call) {
  if (isFloat(call.dtype(0))) return asReals(call, [](double x) { return std::fabs(x); });
  if (!isSignedInteger(call.dtype(0))) return call.value(0);
  return mapAs<int64_t>(call.dtype(0), call.tensor(0), [](int64_t x) { return x < 0 ? scalar::negate(x) : x; });
}

Value sign(const Call& call) {
  return asReals(call, [](double x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x; });
}

Value logicalNot(const Call& call) {
  return asReals(call, [](double x) { return x == 0; });
}

Value bitwiseNot(const Call& call) {
  if (call.dtype(0) == DType::Bool) return logicalNot(call);
  return mapAs<int64_t>(call.dtype(0), call.tensor(0), [](int64_t x) { return ~x; });
}

}  // namespace

void addUnaryOperators(Registry& registry) {
  for (const RealFunction& function : kMaths) {
    addUnary(registry, function.name, function.traits, sameAsFirst,
             [apply = function.apply](const Call& call) { return asReals(call, apply); });
  }
  for (const RealFunction& function : kRoundings) {
    addUnary(registry, function.name, function.traits, sameAsFirst, [apply = function.apply](const Call& call) {
      return isFloat(call.dtype(0)) ? asReals(call, apply) : call.value(0);
    });
  }
  addUnary(registry, "abs", traits::arithmetic(Computation::Abs), sameAsFirst, absolute);
  addUnary(registry, "sign", traits::arithmetic(Computation::Other), sameAsFirst, sign);
  addUnary(registry, "negative", traits::arithmetic(Computation::Negate), sameAsFirst,
           [](const Call& call) { return inOwnType(call, scalar::negate); });
  addUnary(registry, "logical_not", traits::kLogic, sameAsFirst, logicalNot);
  addUnary(registry, "bitwise_not", traits::kLogic, sameBits, bitwiseNot);
  addUnary(registry, "isnan", traits::kLogic, truthValues,
           [](const Call& call) { return asReals(call, [](double x) { return std::isnan(x); }); });
  addUnary(registry, "isinf", traits::kLogic, truthValues,
           [](const Call& call) { return asReals(call, [](double x) { return std::isinf(x); }); });
  addUnary(registry, "isfinite", traits::kLogic, truthValues,
           [](const Call& call) { return asReals(call, [](double x) { return std::isfinite(x); }); });
}

}  // namespace relayscope
