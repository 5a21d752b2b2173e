// Elementwise and broadcast operators.
#include <cmath>

#include "core/backend/loops/define/definition.h"

namespace relayscope::loops {
namespace {

/// The result's axes, and the operands' elements there.
struct Point {
  explicit Point(const Definition& definition) : d(definition), axes(d.axes(d.shape())) {}

  Scalar operator[](size_t operand) const { return loadBroadcast(d.input(operand), axes); }
  /// Of a vector along the attribute `axis`.
  Scalar ofChannel(size_t operand) const {
    return loadBroadcast(d.input(operand), {axes[d.call.axis("axis", axes.size())]});
  }
  Arrays is(Scalar value) const { return {&d.compute(d.stageName(), axes, cast(value, d.dtype()))}; }

  const Definition& d;
  Indices axes;
};

Scalar truthOf(Scalar x) { return x->dtype == DType::Bool ? x : binary(Op::NotEqual, x, like(x, 0)); }
Scalar isPositive(Scalar x) { return binary(Op::Less, like(x, 0), x); }
Scalar isNegative(Scalar x) { return binary(Op::Less, x, like(x, 0)); }
Scalar isZero(Scalar x) { return binary(Op::Equal, x, like(x, 0)); }
Scalar negated(Scalar x) { return isFloat(x->dtype) ? x * like(x, -1) : like(x, 0) - x; }
Scalar leak(Scalar x, Scalar slope) { return ifThenElse(isPositive(x), x, x * slope); }

Scalar unaryOf(std::string_view name, Scalar x) {
  const bool real = isFloat(x->dtype);
  if (name == "ceil" || name == "floor" || name == "round" || name == "trunc") return real ? intrinsic(name, x) : x;
  if (isIntrinsic(name)) return intrinsic(name, x);
  if (name == "fast_erf") return intrinsic("erf", x);
  if (name == "fast_exp") return intrinsic("exp", x);
  if (name == "fast_tanh") return intrinsic("tanh", x);
  if (name == "nn.relu") return binary(Op::Maximum, x, like(x, 0));
  if (name == "negative") return negated(x);
  if (name == "abs") return real ? intrinsic("fabs", x) : ifThenElse(isNegative(x), negated(x), x);
  if (name == "sign") {
    return ifThenElse(isPositive(x), like(x, 1),
                      ifThenElse(isNegative(x), like(x, -1), ifThenElse(isZero(x), like(x, 0), x)));
  }
  if (name == "logical_not" || (name == "bitwise_not" && x->dtype == DType::Bool)) return isZero(x);
  if (name == "bitwise_not") return negated(x) - like(x, 1);
  if (name == "isnan") return binary(Op::NotEqual, x, x);
  if (name == "isinf" || name == "isfinite") {
    if (!real) return x->pool->number(DType::Bool, name == "isinf" ? 0 : 1);
    return binary(name == "isinf" ? Op::Equal : Op::Less, intrinsic("fabs", x), like(x, INFINITY));
  }
  if (name == "onnx.round") return intrinsic("nearbyint", x);
  if (name == "onnx.softplus") {
    const Scalar wide = cast(x, workingType(x->dtype));
    return unaryOf("nn.relu", wide) + intrinsic("log1p", intrinsic("exp", negated(intrinsic("fabs", wide))));
  }
  return intrinsic(name.substr(name.find('.') + 1), x);
}

Arrays unary(const Definition& d) {
  const Point point(d);
  return point.is(unaryOf(d.name(), point[0]));
}

struct Binary {
  const char* name;
  Op op;
  /// The intrinsic that makes a quotient of floats whole.
  const char* rounding = nullptr;
};

constexpr Binary kBinaries[] = {
    {"add", Op::Add},
    {"subtract", Op::Subtract},
    {"multiply", Op::Multiply},
    {"divide", Op::Divide},
    {"trunc_divide", Op::Divide, "trunc"},
    {"floor_divide", Op::FloorDivide, "floor"},
    {"mod", Op::Remainder},
    {"trunc_mod", Op::Remainder, "trunc"},
    {"floor_mod", Op::FloorRemainder, "floor"},
    {"power", Op::Power},
    {"maximum", Op::Maximum},
    {"minimum", Op::Minimum},
    {"equal", Op::Equal},
    {"not_equal", Op::NotEqual},
    {"less", Op::Less},
    {"less_equal", Op::LessEqual},
    {"greater", Op::Less},
    {"greater_equal", Op::LessEqual},
    {"logical_and", Op::And},
    {"logical_or", Op::Or},
    {"logical_xor", Op::NotEqual},
    {"bitwise_and", Op::BitAnd},
    {"bitwise_or", Op::BitOr},
    {"bitwise_xor", Op::BitXor},
    {"left_shift", Op::ShiftLeft},
    {"right_shift", Op::ShiftRight},
};

Arrays broadcast(const Definition& d) {
  const std::string& name = d.name();
  const Binary* row = kBinaries;
  while (name != row->name) ++row;
  const Point point(d);
  const Scalar x = point[0];
  const Scalar y = point[1];
  if (name == "greater" || name == "greater_equal") return point.is(binary(row->op, y, x));
  if (row->op == Op::And || row->op == Op::Or || name == "logical_xor")
    return point.is(binary(row->op, truthOf(x), truthOf(y)));
  // Booleans are integers of one bit.
  if (x->dtype == DType::Bool && row->op <= Op::Subtract) return point.is(binary(Op::NotEqual, x, y));
  if (!isFloat(x->dtype)) return point.is(binary(row->op, x, y));
  if (row->op == Op::ShiftLeft || row->op == Op::ShiftRight) return {};
  if (row->rounding == nullptr) return point.is(binary(row->op, x, y));
  const Scalar quotient = intrinsic(row->rounding, x / y);
  return point.is(d.is(Computation::Remainder) ? x - quotient * y : quotient);
}

Arrays where(const Definition& d) {
  const Point point(d);
  return point.is(ifThenElse(truthOf(point[0]), point[1], point[2]));
}

Arrays biasAdd(const Definition& d) {
  const Point point(d);
  return point.is(point[0] + point.ofChannel(1));
}

Arrays leakyRelu(const Definition& d) {
  const Point point(d);
  if (d.call.count() > 1) return point.is(leak(point[0], point.ofChannel(1)));
  return point.is(leak(point[0], cast(d.pool.number(DType::Float64, d.call.real("alpha")), d.dtype())));
}

/// The bounds are what the plain kernel makes of the dtype's extremes, since it mends those that TVM printed short.
Arrays clip(const Definition& d) {
  const Point point(d);
  const Tensor extremes = Tensor::uninitialized(d.dtype(), {2});
  writeCell(extremes, 0, like(point[0], -INFINITY)->value);
  writeCell(extremes, 1, like(point[0], INFINITY)->value);
  const Tensor bounds = d.probe(extremes).tensor();
  const Scalar capped = binary(Op::Minimum, point[0], d.pool.element(bounds, 1));
  return point.is(binary(Op::Maximum, capped, d.pool.element(bounds, 0)));
}

Arrays sameElements(const Definition& d) {
  const Point point(d);
  return point.is(point[0]);
}

Arrays sameValue(const Definition& d) { return d.operands[0]; }

Arrays dropout(const Definition& d) {
  const Array& data = d.input(0);
  return {&data, &d.compute("T_mask", d.axes(data.shape), d.pool.number(data.dtype, 1))};
}

template <int kValue>
Arrays filledWith(const Definition& d) {
  return Point(d).is(d.pool.number(d.dtype(), kValue));
}

Arrays filled(const Definition& d) {
  return Point(d).is(loadFirst(d.input(*d.call.op().operands.find(OperandRole::Fill))));
}

constexpr Row kRows[] = {
    {"nn.relu acos acosh asin asinh atan atanh cos cosh erf exp fast_erf fast_exp fast_tanh log log10 log2 rsqrt "
     "sigmoid "
     "sin sinh sqrt tan tanh ceil floor round trunc abs sign negative logical_not bitwise_not isnan isinf isfinite "
     "onnx.round onnx.softplus onnx.expm1 onnx.log1p",
     unary},
    {"add subtract multiply divide trunc_divide floor_divide mod trunc_mod floor_mod power maximum minimum equal "
     "not_equal less less_equal greater greater_equal logical_and logical_or logical_xor bitwise_and bitwise_or "
     "bitwise_xor left_shift right_shift",
     broadcast},
    {"where", where},
    {"nn.bias_add", biasAdd},
    {"nn.leaky_relu nn.prelu", leakyRelu},
    {"clip", clip},
    {"cast cast_like broadcast_to broadcast_to_like dyn.broadcast_to onnx.expand", sameElements},
    {"copy annotation.stop_fusion annotation.cast_hint annotation.checkpoint annotation.compiler_begin "
     "annotation.compiler_end on_device device_copy",
     sameValue},
    {"nn.dropout", dropout},
    {"zeros zeros_like dyn.zeros", filledWith<0>},
    {"ones ones_like dyn.ones", filledWith<1>},
    {"full full_like dyn.full", filled},
};

}  // namespace

std::span<const Row> elementwiseRows() { return kRows; }

}  // namespace relayscope::loops
