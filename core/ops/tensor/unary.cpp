// Functions of one element: maths, rounding, signs and tests.
#include <cmath>

#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

double rsqrt(double x) { return 1 / std::sqrt(x); }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

Type truthValues(const Call& call) { return Type::tensor(DType::Bool, call.shape(0)); }

Type sameBits(const Call& call) {
  require(!isFloat(call.dtype(0)), "the argument must hold integers or booleans, not ", call.dtype(0));
  return call.type(0);
}

template <class Function>
Value asReals(const Call& call, Function function) {
  return mapAs<double>(call.result().dtype(), call.tensor(0), function);
}

template <double (*kFunction)(double)>
Value rounding(const Call& call) {
  return isFloat(call.dtype(0)) ? realFunction<kFunction>(call) : call.value(0);
}

Value negative(const Call& call) { return mapElements(call.dtype(0), call.tensor(0), scalar::negate); }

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

constexpr Declaration kOperators[] = {
    {"acos", "data", traits::arithmetic(Computation::LimitedDomain), "", sameAsFirst, realFunction<std::acos>},
    {"acosh", "data", traits::arithmetic(Computation::LimitedDomain), "", sameAsFirst, realFunction<std::acosh>},
    {"asin", "data", traits::arithmetic(Computation::LimitedDomain), "", sameAsFirst, realFunction<std::asin>},
    {"asinh", "data", traits::arithmetic(Computation::Other), "", sameAsFirst, realFunction<std::asinh>},
    {"atan", "data", traits::arithmetic(Computation::Other), "", sameAsFirst, realFunction<std::atan>},
    {"atanh", "data", traits::arithmetic(Computation::LimitedDomain), "", sameAsFirst, realFunction<std::atanh>},
    {"cos", "data", traits::arithmetic(Computation::LimitedDomain), "", sameAsFirst, realFunction<std::cos>},
    {"cosh", "data", traits::arithmetic(Computation::Other), "", sameAsFirst, realFunction<std::cosh>},
    {"erf", "data", traits::activation(Computation::Erf), "", sameAsFirst, realFunction<std::erf>},
    {"exp", "data", traits::arithmetic(Computation::Exp), "", sameAsFirst, realFunction<std::exp>},
    {"fast_erf", "data", traits::activation(Computation::Erf), "", sameAsFirst, realFunction<std::erf>},
    {"fast_exp", "data", traits::arithmetic(Computation::Exp), "", sameAsFirst, realFunction<std::exp>},
    {"fast_tanh", "data", traits::activation(Computation::Tanh), "", sameAsFirst, realFunction<std::tanh>},
    {"log", "data", traits::arithmetic(Computation::Log), "", sameAsFirst, realFunction<std::log>},
    {"log10", "data", traits::arithmetic(Computation::Log), "", sameAsFirst, realFunction<std::log10>},
    {"log2", "data", traits::arithmetic(Computation::Log), "", sameAsFirst, realFunction<std::log2>},
    {"rsqrt", "data", traits::arithmetic(Computation::Rsqrt), "", sameAsFirst, realFunction<rsqrt>},
    {"sigmoid", "data", traits::activation(Computation::Sigmoid), "", sameAsFirst, realFunction<sigmoid>},
    {"sin", "data", traits::arithmetic(Computation::LimitedDomain), "", sameAsFirst, realFunction<std::sin>},
    {"sinh", "data", traits::arithmetic(Computation::Other), "", sameAsFirst, realFunction<std::sinh>},
    {"sqrt", "data", traits::arithmetic(Computation::Sqrt), "", sameAsFirst, realFunction<std::sqrt>},
    {"tan", "data", traits::arithmetic(Computation::LimitedDomain), "", sameAsFirst, realFunction<std::tan>},
    {"tanh", "data", traits::activation(Computation::Tanh), "", sameAsFirst, realFunction<std::tanh>},
    {"ceil", "data", traits::arithmetic(Computation::Round), "", sameAsFirst, rounding<std::ceil>},
    {"floor", "data", traits::arithmetic(Computation::Round), "", sameAsFirst, rounding<std::floor>},
    {"round", "data", traits::arithmetic(Computation::Round), "", sameAsFirst, rounding<std::round>},
    {"trunc", "data", traits::arithmetic(Computation::Round), "", sameAsFirst, rounding<std::trunc>},
    {"abs", "data", traits::arithmetic(Computation::Abs), "", sameAsFirst, absolute},
    {"sign", "data", traits::arithmetic(Computation::Other), "", sameAsFirst, sign},
    {"negative", "data", traits::arithmetic(Computation::Negate), "", sameAsFirst, negative},
    {"logical_not", "data", traits::kLogic, "", sameAsFirst, logicalNot},
    {"bitwise_not", "data", traits::kLogic, "", sameBits, bitwiseNot},
    {"isnan", "data", traits::kLogic, "", truthValues,
     [](const Call& call) { return asReals(call, [](double x) { return std::isnan(x); }); }},
    {"isinf", "data", traits::kLogic, "", truthValues,
     [](const Call& call) { return asReals(call, [](double x) { return std::isinf(x); }); }},
    {"isfinite", "data", traits::kLogic, "", truthValues,
     [](const Call& call) { return asReals(call, [](double x) { return std::isfinite(x); }); }},
};

}  // namespace

void addUnaryOperators(Registry& registry) { declare(registry, kOperators); }

}  // namespace relayscope
