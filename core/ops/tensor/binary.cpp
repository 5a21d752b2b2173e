// Functions of two broadcast operands: arithmetic, comparisons, logic and bits. Also `where`.
#include <cmath>
#include <functional>

#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/indexing.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

template <class Function>
Value inOwnType(const Call& call, Function function) {
  return combineElements(call.allocate(), call.tensor(0), call.tensor(1), function);
}

template <Wide T, class Function>
Value inType(const Call& call, Function function) {
  return combineAs<T>(call.allocate(), call.tensor(0), call.tensor(1), function);
}

/// The kernel of a function without state.
template <class Function>
Value kernelOf(const Call& call) {
  return inOwnType(call, Function{});
}

/// The same for one that needs only the bits of integers.
template <class Function>
Value bitwise(const Call& call) {
  return inType<int64_t>(call, Function{});
}

template <class Function>
Value logical(const Call& call) {
  return inType<double>(call, [](double x, double y) { return Function{}(x != 0, y != 0); });
}

/// Booleans are integers of one bit, so their sum and their difference both wrap to "exclusive or".
template <class Function>
Value additive(const Call& call) {
  return call.dtype(0) == DType::Bool ? bitwise<std::bit_xor<>>(call) : kernelOf<Function>(call);
}

void requireNoZeroDivisor(const Call& call) {
  const Tensor& divisor = call.tensor(1);
  if (isFloat(divisor.dtype()) || call.tensor(0).size() == 0) return;
  std::array<int64_t, kChunkElements> values;
  for (size_t first = 0; first < divisor.size(); first += kChunkElements) {
    const std::span<int64_t> chunk(values.data(), std::min(kChunkElements, divisor.size() - first));
    readElements<int64_t>(divisor, first, chunk);
    const auto zero = std::find(chunk.begin(), chunk.end(), 0);
    if (zero == chunk.end()) continue;
    const std::string place = positionOf(divisor.shape(), first + (zero - chunk.begin()));
    fail(ErrorCode::Evaluation, "integer division by zero: the divisor is 0", divisor.rank() > 0 ? " at " + place : "");
  }
}

enum class Rounding : uint8_t { TowardZero, Down };

/// The whole quotient. That of floats is first rounded to their dtype, so that 1 / 0.1f is 10, as in TVM, and not 9.
template <Wide T>
T wholeQuotient(T x, T y, DType dtype, Rounding rounding) {
  const T quotient = scalar::divide(x, y);
  if constexpr (std::same_as<T, double>) {
    return rounding == Rounding::Down ? std::floor(roundTo(dtype, quotient)) : std::trunc(roundTo(dtype, quotient));
  } else {
    const bool roundedUp = scalar::isNegative(x) != scalar::isNegative(y) && scalar::multiply(quotient, y) != x;
    return rounding == Rounding::Down && roundedUp ? quotient - 1 : quotient;
  }
}

Value divide(const Call& call) {
  requireNoZeroDivisor(call);
  return inOwnType(call, scalar::divide);
}

Value quotient(const Call& call, Rounding rounding) {
  requireNoZeroDivisor(call);
  return inOwnType(call,
                   [rounding, dtype = call.dtype(0)](auto x, auto y) { return wholeQuotient(x, y, dtype, rounding); });
}

Value remainder(const Call& call, Rounding rounding) {
  requireNoZeroDivisor(call);
  return inOwnType(call, [rounding, dtype = call.dtype(0)](auto x, auto y) {
    return scalar::subtract(x, scalar::narrowed(dtype, scalar::multiply(wholeQuotient(x, y, dtype, rounding), y)));
  });
}

Value mod(const Call& call) {
  if (!isFloat(call.dtype(0))) return remainder(call, Rounding::TowardZero);
  return inType<double>(call, [](double x, double y) { return std::fmod(x, y); });
}

struct Power {
  double operator()(double base, double exponent) const { return std::pow(base, exponent); }

  template <std::integral T>
  T operator()(T base, T exponent) const {
    // A fraction truncates to 0, unless the base is 1 or -1.
    if (scalar::isNegative(exponent) && base != 1 && base != static_cast<T>(-1)) return 0;
    T result = 1;
    for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
      if ((bits & 1) != 0) result = scalar::multiply(result, base);
      base = scalar::multiply(base, base);
    }
    return result;
  }
};

/// TVM lets a shift of floats through its type checker and its passes, so such a program loads here too.
void refuseShiftOfFloats(const Call& call) {
  require(!isFloat(call.dtype(0)), "only integers can be shifted, not ", call.dtype(0));
}

/// A shift by the width or more, or by a negative count, shifts every bit out.
Value leftShift(const Call& call) {
  refuseShiftOfFloats(call);
  return inType<uint64_t>(call, [](uint64_t x, uint64_t count) { return count < 64 ? x << count : uint64_t{0}; });
}

Value rightShift(const Call& call) {
  refuseShiftOfFloats(call);
  if (!isSignedInteger(call.dtype(0))) {
    return inType<uint64_t>(call, [](uint64_t x, uint64_t count) { return count < 64 ? x >> count : uint64_t{0}; });
  }
  return inType<int64_t>(call, [](int64_t x, int64_t count) { return x >> (count >= 0 && count < 64 ? count : 63); });
}

Type comparisonRule(const Call& call) { return Type::tensor(DType::Bool, broadcastRule(call).shape()); }

Type bitsRule(const Call& call) {
  require(!isFloat(call.dtype(0)), "the arguments must hold integers or booleans, not ", call.dtype(0));
  return broadcastRule(call);
}

Type whereRule(const Call& call) {
  const DType dtype = call.commonDType(1, 2);
  return Type::tensor(dtype, broadcastTogether(call.shape(0), broadcastTogether(call.shape(1), call.shape(2))));
}

Value where(const Call& call) {
  return selectElements(call.allocate(), call.tensor(0), call.tensor(1), call.tensor(2));
}

struct Binary {
  const char* name;
  DeclaredTraits traits;
  Type (*type)(const Call&);
  Value (*kernel)(const Call&);
};

constexpr Binary kBinaries[] = {
    {"add", traits::arithmetic(Computation::Add), broadcastRule, additive<decltype(scalar::add)>},
    {"subtract", traits::arithmetic(Computation::Subtract), broadcastRule, additive<decltype(scalar::subtract)>},
    {"multiply", traits::arithmetic(Computation::Multiply), broadcastRule, kernelOf<decltype(scalar::multiply)>},
    {"divide", traits::arithmetic(Computation::Divide), broadcastRule, divide},
    {"floor_divide", traits::arithmetic(Computation::Divide), broadcastRule,
     [](const Call& call) { return quotient(call, Rounding::Down); }},
    {"trunc_divide", traits::arithmetic(Computation::Divide), broadcastRule,
     [](const Call& call) { return quotient(call, Rounding::TowardZero); }},
    {"floor_mod", traits::arithmetic(Computation::Remainder), broadcastRule,
     [](const Call& call) { return remainder(call, Rounding::Down); }},
    {"trunc_mod", traits::arithmetic(Computation::Remainder), broadcastRule,
     [](const Call& call) { return remainder(call, Rounding::TowardZero); }},
    {"mod", traits::arithmetic(Computation::Remainder), broadcastRule, mod},
    {"power", traits::arithmetic(Computation::Power), broadcastRule, kernelOf<Power>},
    {"maximum", traits::arithmetic(Computation::Maximum), broadcastRule, kernelOf<decltype(scalar::maximum)>},
    {"minimum", traits::arithmetic(Computation::Minimum), broadcastRule, kernelOf<decltype(scalar::minimum)>},
    {"equal", traits::kComparison, comparisonRule, kernelOf<std::equal_to<>>},
    {"not_equal", traits::kComparison, comparisonRule, kernelOf<std::not_equal_to<>>},
    {"less", traits::kComparison, comparisonRule, kernelOf<std::less<>>},
    {"less_equal", traits::kComparison, comparisonRule, kernelOf<std::less_equal<>>},
    {"greater", traits::kComparison, comparisonRule, kernelOf<std::greater<>>},
    {"greater_equal", traits::kComparison, comparisonRule, kernelOf<std::greater_equal<>>},
    {"logical_and", traits::kLogic, broadcastRule, logical<std::logical_and<>>},
    {"logical_or", traits::kLogic, broadcastRule, logical<std::logical_or<>>},
    {"logical_xor", traits::kLogic, broadcastRule, logical<std::not_equal_to<>>},
    {"bitwise_and", traits::kLogic, bitsRule, bitwise<std::bit_and<>>},
    {"bitwise_or", traits::kLogic, bitsRule, bitwise<std::bit_or<>>},
    {"bitwise_xor", traits::kLogic, bitsRule, bitwise<std::bit_xor<>>},
    {"left_shift", traits::kLogic, broadcastRule, leftShift},
    {"right_shift", traits::kLogic, broadcastRule, rightShift},
};

}  // namespace

void addBinaryOperators(Registry& registry) {
  for (const Binary& op : kBinaries)
    declare(registry, {op.name, "data data", op.traits.with(Fusion::Broadcast), "", op.type, op.kernel});
  declare(registry, {"where", "condition data data", traits::kSelect.with(Fusion::Broadcast), "", whereRule, where});
}

}  // namespace relayscope
