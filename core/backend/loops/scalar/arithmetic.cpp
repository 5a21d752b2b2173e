#include "core/backend/loops/scalar/arithmetic.h"

#include <cmath>

#include "core/base/error.h"
#include "core/ops/loops/scalar.h"

namespace relayscope::loops {
namespace {

struct Intrinsic {
  const char* name;
  double (*function)(double);
};

constexpr Intrinsic kIntrinsics[] = {
    {"acos", std::acos},   {"acosh", std::acosh},
    {"asin", std::asin},   {"asinh", std::asinh},
    {"atan", std::atan},   {"atanh", std::atanh},
    {"ceil", std::ceil},   {"cos", std::cos},
    {"cosh", std::cosh},   {"erf", std::erf},
    {"exp", std::exp},     {"expm1", std::expm1},
    {"fabs", std::fabs},   {"floor", std::floor},
    {"log", std::log},     {"log10", std::log10},
    {"log1p", std::log1p}, {"log2", std::log2},
    {"round", std::round}, {"nearbyint", std::nearbyint},
    {"sin", std::sin},     {"rsqrt", [](double x) { return 1 / std::sqrt(x); }},
    {"sinh", std::sinh},   {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"sqrt", std::sqrt},   {"tan", std::tan},
    {"tanh", std::tanh},   {"trunc", std::trunc},
};

const Intrinsic* findIntrinsic(std::string_view name) {
  for (const Intrinsic& each : kIntrinsics) {
    if (name == each.name) return &each;
  }
  return nullptr;
}

template <Wide T>
T divideIntegers(Op op, T x, T y) {
  if (y == 0) fail(ErrorCode::Evaluation, "integer division by zero");
  T quotient = scalar::divide(x, y);
  const bool roundedUp = scalar::isNegative(x) != scalar::isNegative(y) && scalar::multiply(quotient, y) != x;
  if (roundedUp && (op == Op::FloorDivide || op == Op::FloorRemainder)) --quotient;
  return op == Op::Divide || op == Op::FloorDivide ? quotient : scalar::subtract(x, scalar::multiply(quotient, y));
}

/// A negative power is a fraction, which truncates to 0, unless the base is 1 or -1.
template <Wide T>
T raise(T base, T exponent) {
  if (exponent == 0) return 1;
  if (scalar::isNegative(exponent)) return base == 1 || base == static_cast<T>(-1) ? raise<T>(base, exponent & 1) : 0;
  const T half = raise<T>(scalar::multiply(base, base), exponent >> 1);
  return (exponent & 1) != 0 ? scalar::multiply(half, base) : half;
}

template <Wide T>
T combineIntegers(Op op, T x, T y) {
  const bool shiftsAllOut = static_cast<uint64_t>(y) >= 64;
  switch (op) {
    case Op::Power:
      return raise(x, y);
    case Op::BitAnd:
    case Op::And:
      return x & y;
    case Op::BitOr:
    case Op::Or:
      return x | y;
    case Op::BitXor:
      return x ^ y;
    case Op::ShiftLeft:
      return shiftsAllOut ? 0 : static_cast<T>(static_cast<uint64_t>(x) << y);
    case Op::ShiftRight:
      return shiftsAllOut ? x >> 63 >> 1 : x >> y;
    default:
      return divideIntegers(op, x, y);
  }
}

template <Wide T>
T combine(Op op, T x, T y) {
  switch (op) {
    case Op::Add:
      return scalar::add(x, y);
    case Op::Subtract:
      return scalar::subtract(x, y);
    case Op::Multiply:
      return scalar::multiply(x, y);
    case Op::Minimum:
      return scalar::minimum(x, y);
    case Op::Maximum:
      return scalar::maximum(x, y);
    case Op::Equal:
      return x == y;
    case Op::NotEqual:
      return x != y;
    case Op::Less:
      return x < y;
    case Op::LessEqual:
      return x <= y;
    default:
      if constexpr (std::integral<T>) {
        return combineIntegers(op, x, y);
      } else {
        return op == Op::Divide ? x / y : op == Op::Power ? std::pow(x, y) : std::fmod(x, y);
      }
  }
}

template <Wide T>
Cell narrow(DType dtype, T value) {
  if (dtype == DType::Bool) return {value != 0 ? 1 : 0};
  if (isFloat(dtype)) return cellOf(roundTo(dtype, static_cast<double>(value)));
  if constexpr (std::integral<T>) {
    return cellOf(scalar::narrowed(dtype, static_cast<int64_t>(value)));
  } else {
    const bool isLarge = dtype == DType::UInt64 && value >= 0x1p63;
    return isLarge ? cellOf(scalar::saturated<uint64_t>(dtype, value)) : narrow(dtype, truncateToInteger(value));
  }
}

}  // namespace

Cell readCell(const Tensor& tensor, size_t position) {
  return isFloat(tensor.dtype()) ? cellOf(elementAt<double>(tensor, position))
                                 : cellOf(elementAt<int64_t>(tensor, position));
}

void writeCell(const Tensor& tensor, size_t position, Cell cell) {
  isFloat(tensor.dtype()) ? writeElements<double>(tensor, position, {&cell.real, 1})
                          : writeElements<int64_t>(tensor, position, {&cell.whole, 1});
}

Cell castCell(Cell cell, DType from, DType to) {
  return withWideType(from, [&]<class T>(T) { return narrow(to, valueOf<T>(cell)); });
}

Cell applyOperation(const Node& node, Cell left, Cell right) {
  if (node.isIndex) return {combine(node.op, left.whole, right.whole)};
  if (node.op == Op::Intrinsic) return narrow(node.dtype, node.function(left.real));
  const DType dtype = node.operands[0]->dtype;
  if (node.op == Op::Cast) return castCell(left, dtype, node.dtype);
  return withWideType(
      dtype, [&]<class T>(T) { return narrow(node.dtype, combine(node.op, valueOf<T>(left), valueOf<T>(right))); });
}

Scalar intrinsic(std::string_view name, Scalar value) {
  if (!isFloat(value->dtype)) return cast(intrinsic(name, cast(value, DType::Float64)), value->dtype);
  return value->pool->intern({.op = Op::Intrinsic,
                              .dtype = value->dtype,
                              .name = std::string(name),
                              .operands = {value},
                              .function = findIntrinsic(name)->function});
}

bool isIntrinsic(std::string_view name) { return findIntrinsic(name) != nullptr; }

}  // namespace relayscope::loops
