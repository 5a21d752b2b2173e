// Elementwise functions, determinants, and seeded random numbers.
#include <cmath>
#include <numbers>

#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

Type floatRule(const Call& call) {
  requireFloats(call, 0, "the argument");
  return call.type(0);
}

double softplus(double x) { return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))); }

Type floatPairRule(const Call& call) {
  requireFloats(call, 0, "the arguments");
  return broadcastRule(call);
}

/// Python's `%`: the exact remainder, with the sign of the divisor.
Value floorRemainder(const Call& call) {
  return combineAs<double>(call.allocate(), call.tensor(0), call.tensor(1), [](double x, double y) {
    const double rest = std::fmod(x, y);
    if (rest == 0) return std::copysign(0.0, y);
    return (rest < 0) == (y < 0) ? rest : rest + y;
  });
}

/// Between one given bound and the dtype's farthest finite value on the other side.
Value clipOneSide(const Call& call) {
  const double most = highestValue(call.dtype(0));
  return combineAs<double>(call.allocate(), call.tensor(0), call.tensor(1),
                           [most, upper = call.flag("upper")](double x, double bound) {
                             return scalar::minimum(scalar::maximum(x, upper ? -most : bound), upper ? bound : most);
                           });
}

Type determinantRule(const Call& call) {
  requireFloats(call, 0, "the matrices");
  const Shape& shape = call.shape(0);
  require(shape.size() >= 2 && extentsAgree(shape.back(), shape[shape.size() - 2]),
          "the last two axes must form square matrices, but the shape is ", shape);
  return Type::tensor(call.dtype(0), axesOf(shape, 0, shape.size() - 2));
}

/// Gaussian elimination with partial pivoting.
double determinantOf(std::vector<double>& matrix, size_t size) {
  double product = 1;
  for (size_t k = 0; k < size; ++k) {
    size_t pivot = k;
    for (size_t i = k + 1; i < size; ++i) {
      if (std::abs(matrix[i * size + k]) > std::abs(matrix[pivot * size + k])) pivot = i;
    }
    if (pivot != k) std::swap_ranges(&matrix[k * size], &matrix[k * size] + size, &matrix[pivot * size]);
    const double lead = matrix[k * size + k];
    product *= pivot == k ? lead : -lead;
    for (size_t i = k + 1; i < size; ++i) {
      const double factor = lead == 0 ? matrix[i * size + k] : matrix[i * size + k] / lead;
      for (size_t j = k + 1; j < size; ++j) matrix[i * size + j] -= factor * matrix[k * size + j];
    }
  }
  return product;
}

Value determinant(const Call& call) {
  Tensor result = call.allocate();
  if (result.size() == 0) return result;
  const auto size = static_cast<size_t>(call.shape(0).back());
  std::vector<double> matrix(size * size);
  for (size_t i = 0; i < result.size(); ++i) {
    readElements<double>(call.tensor(0), i * matrix.size(), matrix);
    const double value = determinantOf(matrix, size);
    writeElements<double>(result, i, {&value, 1});
  }
  return result;
}

/// SplitMix64's step.
uint64_t scramble(uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// (shape, stream): the optional integer tells the draws in a loop apart.
Type randomRule(const Call& call) {
  if (isGiven(call, 1)) requireSingle(call, 1, "the stream");
  const std::optional<Shape> shape = shapeOperand(call, 0);
  return shape ? Type::tensor(DType::Float32, *shape) : Type();
}

/// Uniform on [0, 1), or standard normal. An element depends only on the seed, the stream and its position.
template <bool kNormal>
Value draw(const Call& call) {
  const uint64_t stream = isGiven(call, 1) ? elementAt<uint64_t>(call.tensor(1), 0) : 0;
  const uint64_t key = scramble(scramble(static_cast<uint64_t>(call.integer("seed"))) ^ stream);
  Tensor result = call.allocate();
  for (size_t i = 0; i < result.size(); ++i) {
    const uint64_t bits = scramble(key + i);
    double value = static_cast<double>(bits >> 40) * 0x1p-24;
    if constexpr (kNormal) {
      const double radius = std::sqrt(-2 * std::log((static_cast<double>(bits & UINT32_MAX) + 1) * 0x1p-32));
      value = radius * std::cos(2 * std::numbers::pi * value);
    }
    result.data<float>()[i] = static_cast<float>(value);
  }
  return result;
}

constexpr Declaration kOperators[] = {
    // Ties go to the even neighbour, where Relay's `round` takes them away from zero.
    {"onnx.round", "data", traits::arithmetic(Computation::Round), "", floatRule, realFunction<std::nearbyint>},
    {"onnx.softplus", "data", traits::activation(Computation::LogSumExp), "", floatRule, realFunction<softplus>},
    {"onnx.expm1", "data", traits::arithmetic(Computation::Exp), "", floatRule, realFunction<std::expm1>},
    {"onnx.log1p", "data", traits::arithmetic(Computation::Log), "", floatRule, realFunction<std::log1p>},
    {"onnx.floor_mod", "data data", traits::arithmetic(Computation::Remainder).with(Fusion::Broadcast), "",
     floatPairRule, floorRemainder},
    {"onnx.clip", "data data", traits::kClamp.with(Fusion::Broadcast), "upper: bool", floatPairRule, clipOneSide},
    {"onnx.det", "data", traits::kOther, "", determinantRule, determinant},
    {"onnx.random_uniform", "shape setting?", traits::kRandom, "seed: int", randomRule, draw<false>},
    {"onnx.random_normal", "shape setting?", traits::kRandom, "seed: int", randomRule, draw<true>},
};

}  // namespace

OnnxFamily onnxMathOperators() { return kOperators; }

}  // namespace relayscope
