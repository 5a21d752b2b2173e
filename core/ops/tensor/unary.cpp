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
  double (*apply)(double);
};

constexpr RealFunction kMaths[] = {
    {"acos", std::acos},
    {"acosh", std::acosh},
    {"asin", std::asin},
    {"asinh", std::asinh},
    {"atan", std::atan},
    {"atanh", std::atanh},
    {"cos", std::cos},
    {"cosh", std::cosh},
    {"erf", std::erf},
    {"exp", std::exp},
    {"fast_erf", std::erf},
    {"fast_exp", std::exp},
    {"fast_tanh", std::tanh},
    {"log", std::log},
    {"log10", std::log10},
    {"log2", std::log2},
    {"rsqrt", [](double x) { return 1 / std::sqrt(x); }},
    {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"sin", std::sin},
    {"sinh", std::sinh},
    {"sqrt", std::sqrt},
    {"tan", std::tan},
    {"tanh", std::tanh},
};

constexpr RealFunction kRoundings[] = {
    {"ceil", std::ceil}, {"floor", std::floor}, {"round", std::round}, {"trunc", std::trunc}};

Type truthValues(const Call& call) { return Type::tensor(DType::Bool, call.shape(0)); }

Type sameBits(const Call& call) {
  require(!isFloat(call.dtype(0)), "the argument must hold integers or booleans, not ", call.dtype(0));
  return call.type(0);
}

void addUnary(Registry& registry, const char* name, Type (*type)(const Call&),
              std::function<Value(const Call&)> kernel) {
  registry.add({.name = name, .fusion = Fusion::Elementwise, .type = type, .kernel = std::move(kernel)});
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
    addUnary(registry, function.name, sameAsFirst,
             [apply = function.apply](const Call& call) { return asReals(call, apply); });
  }
  for (const RealFunction& function : kRoundings) {
    addUnary(registry, function.name, sameAsFirst, [apply = function.apply](const Call& call) {
      return isFloat(call.dtype(0)) ? asReals(call, apply) : call.value(0);
    });
  }
  addUnary(registry, "abs", sameAsFirst, absolute);
  addUnary(registry, "sign", sameAsFirst, sign);
  addUnary(registry, "negative", sameAsFirst, [](const Call& call) { return inOwnType(call, scalar::negate); });
  addUnary(registry, "logical_not", sameAsFirst, logicalNot);
  addUnary(registry, "bitwise_not", sameBits, bitwiseNot);
  addUnary(registry, "isnan", truthValues,
           [](const Call& call) { return asReals(call, [](double x) { return std::isnan(x); }); });
  addUnary(registry, "isinf", truthValues,
           [](const Call& call) { return asReals(call, [](double x) { return std::isinf(x); }); });
  addUnary(registry, "isfinite", truthValues,
           [](const Call& call) { return asReals(call, [](double x) { return std::isfinite(x); }); });
}

}  // namespace relayscope
