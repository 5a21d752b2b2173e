#include "core/backend/simd/tile_functions.h"

#include <utility>

#include "core/backend/simd/microkernels.h"
#include "core/backend/simd/simd.h"

namespace relayscope::simd {
namespace {

template <auto kKernel>
void binaryKernel(const TileArguments& tile) {
  kKernel(tile.count * sizeof(float), tile.operands[0], tile.operands[1], tile.output, &xnn::kNoParameters);
}

template <auto kKernel>
void unaryKernel(const TileArguments& tile) {
  kKernel(tile.count * sizeof(float), tile.operands[0], tile.output, nullptr);
}

template <Floats (*kFunction)(Floats)>
void mapOne(const TileArguments& tile) {
  forEachVector(tile.count, tile.output, [x = tile.operands[0]](size_t i) { return kFunction(load(x + i)); });
}

template <Floats (*kFunction)(Floats, Floats)>
void mapTwo(const TileArguments& tile) {
  forEachVector(tile.count, tile.output,
                [x = tile.operands[0], y = tile.operands[1]](size_t i) { return kFunction(load(x + i), load(y + i)); });
}

/// The coefficients begin with that of the highest power.
template <size_t kCount>
Floats polynomial(Floats x, const std::array<float, kCount>& coefficients) {
  Floats sum = splat(coefficients[0]);
  for (size_t i = 1; i < kCount; ++i) sum = multiplyAdd(sum, x, splat(coefficients[i]));
  return sum;
}

Floats negate(Floats x) { return -x; }
Floats reciprocalRoot(Floats x) { return 1.0F / floatsOf(wasm_f32x4_sqrt(bitsOf(x))); }
Floats leak(Floats x, Floats slope) { return x > 0 ? x : x * slope; }
Floats smallPower(Floats x, Floats exponent) { return x * x * (exponent == 3 ? x : splat(1)); }

/// A minimax rational function, off by less than 4e-7. Beyond its range erf rounds to 1.
Floats errorFunction(Floats x) {
  constexpr float kRange = 3.925F;
  constexpr std::array kNumerator = {2.04595747e-06F, 0.000284844009F, 0.00377270161F,
                                     0.0527697512F,   0.190597671F,    1.12837915F};
  constexpr std::array kDenominator = {3.80470789e-05F, 0.00116388917F, 0.0149835019F,
                                       0.114184281F,    0.502245518F,   1.0F};
  const Floats square = atMost(x * x, splat(kRange * kRange));
  const Floats ratio = x * polynomial(square, kNumerator) / polynomial(square, kDenominator);
  return atLeast(atMost(ratio, splat(1)), splat(-1));
}

/// e^x = 2^n e^r. The power of two is applied in halves, so that the result can overflow or be subnormal as it should.
Floats exponential(Floats x) {
  constexpr float kLog2High = 0.693359375F;
  constexpr float kLog2Low = -2.12194440e-4F;
  constexpr std::array kTaylor = {1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F};
  x = atLeast(atMost(x, splat(89)), splat(-104));
  const Floats n = floatsOf(wasm_f32x4_nearest(bitsOf(x * 1.44269504F)));
  const Floats r = multiplyAdd(n, splat(-kLog2Low), multiplyAdd(n, splat(-kLog2High), x));
  const v128_t whole = wasm_i32x4_trunc_sat_f32x4(bitsOf(n));
  const v128_t half = wasm_i32x4_shr(whole, 1);
  const auto powerOfTwo = [](v128_t exponent) {
    return floatsOf(wasm_i32x4_shl(wasm_i32x4_add(exponent, wasm_i32x4_splat(127)), 23));
  };
  return polynomial(r, kTaylor) * powerOfTwo(half) * powerOfTwo(wasm_i32x4_sub(whole, half));
}

void clamp(const TileArguments& tile) {
  forEachVector(tile.count, tile.output,
                [x = tile.operands[0], low = splat(tile.low), high = splat(tile.high)](size_t i) {
                  return atLeast(atMost(load(x + i), high), low);
                });
}

void addClamp(const TileArguments& tile) {
  forEachVector(tile.count, tile.output,
                [x = tile.operands[0], y = tile.operands[1], low = splat(tile.low), high = splat(tile.high)](size_t i) {
                  return atLeast(atMost(load(x + i) + load(y + i), high), low);
                });
}

void select(const TileArguments& tile) {
  forEachVector(tile.count, tile.output, [from = tile.operands](size_t i) {
    return load(from[0] + i) != 0 ? load(from[1] + i) : load(from[2] + i);
  });
}

constexpr std::string_view kOwn = "simd.elementwise";
constexpr std::string_view kXnnpack = "xnnpack.elementwise";

constexpr std::array<std::pair<std::string_view, TileFunction>, 14> kNamedFunctions = {{
    {"add", {binaryKernel<xnn::kAdd>, kXnnpack}},
    {"subtract", {binaryKernel<xnn::kSubtract>, kXnnpack}},
    {"multiply", {binaryKernel<xnn::kMultiply>, kXnnpack}},
    {"divide", {binaryKernel<xnn::kDivide>, kXnnpack}},
    {"maximum", {binaryKernel<xnn::kMaximum>, kXnnpack}},
    {"minimum", {binaryKernel<xnn::kMinimum>, kXnnpack}},
    {"sqrt", {unaryKernel<xnn::kSquareRoot>, kXnnpack}},
    {"sigmoid", {unaryKernel<xnn::kSigmoid>, kXnnpack}},
    {"tanh", {unaryKernel<xnn::kTanh>, kXnnpack}},
    {"abs", {mapOne<absolute>, kOwn}},
    {"negative", {mapOne<negate>, kOwn}},
    {"rsqrt", {mapOne<reciprocalRoot>, kOwn}},
    {"erf", {mapOne<errorFunction>, kOwn}},
    {"exp", {mapOne<exponential>, kOwn}},
}};

}  // namespace

const TileFunction kClampTile = {clamp, kOwn};
const TileFunction kAddClampTile = {addClamp, kOwn};
const TileFunction kLeakTile = {mapTwo<leak>, kOwn};
const TileFunction kSelectTile = {select, kOwn};
const TileFunction kSmallPowerTile = {mapTwo<smallPower>, kOwn};

const TileFunction* findTileFunction(std::string_view name) {
  for (const auto& [known, function] : kNamedFunctions) {
    if (known == name) return &function;
  }
  return nullptr;
}

}  // namespace relayscope::simd
