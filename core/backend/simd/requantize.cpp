// Requantising the int32 sums of a quantised convolution or product to bytes.
#include <algorithm>
#include <optional>

#include "core/backend/simd/kernels.h"
#include "core/backend/simd/requests.h"
#include "core/backend/simd/rows.h"
#include "core/ops/network/qnn/quantization.h"

namespace relayscope::simd {
namespace {

/// A row-major tensor as rows of channels. Values that are alike for all channels make the rows as long as is handy.
struct Rows {
  Rows(const Tensor& tensor, size_t channels) : size(tensor.size()), length(channels == 1 ? kHandyLength : channels) {}

  template <class Body>
  void forEach(const Body& body) const {
    forEachRow(divideUp(size, length), length, 4,
               [&](size_t row) { body(row * length, std::min(length, size - row * length)); });
  }

  static constexpr size_t kHandyLength = 256;
  size_t size;
  size_t length;
};

/// `(x * factor + bias) >> 31` in 64 bits.
v128_t multiplyHigh(v128_t x, v128_t factor, v128_t bias) {
  const v128_t low = wasm_u64x2_shr(wasm_i64x2_add(wasm_i64x2_extmul_low_i32x4(x, factor), bias), 31);
  const v128_t high = wasm_u64x2_shr(wasm_i64x2_add(wasm_i64x2_extmul_high_i32x4(x, factor), bias), 31);
  return wasm_i32x4_shuffle(low, high, 0, 2, 4, 6);
}

/// Lanes cannot shift by different amounts, so the rounding shift is a second multiplication, by a power of two.
class Requantizer {
 public:
  /// Nothing unless every factor is below a half and is rounded upward in 64 bits.
  static std::optional<Requantizer> of(const Requantization& how, size_t channels) {
    const auto suits = [&](const FixedPoint& factor) {
      return factor.multiplier >= 0 && factor.shift < 0 && factor.shift >= -31 &&
             !(how.perTensor && factor.multiplier == 1 << 30);
    };
    if (how.arithmetic != Requantization::Arithmetic::Int64 || how.rounding != TieRounding::Upward ||
        !std::all_of(how.factors.values.begin(), how.factors.values.end(), suits)) {
      return std::nullopt;
    }
    Requantizer made;
    made.outputZeroPoint_ = how.outputZeroPoint;
    made.channels_ = how.factors.isUniform() && how.input.zeroPoints.isUniform() ? 1 : channels;
    for (size_t i = 0; i < roundUp(made.channels_ == 1 ? Rows::kHandyLength : channels, kLanes); ++i) {
      const size_t channel = i % made.channels_;
      made.zeroPoints_.push_back(how.input.zeroPoints[channel]);
      made.multipliers_.push_back(how.factors[channel].multiplier);
      made.powers_.push_back(1 << (31 + how.factors[channel].shift));
    }
    return made;
  }

  Tensor run(const Tensor& data, DType dtype) const {
    const Tensor sums = data.rowMajor();
    Tensor result = Tensor::uninitialized(dtype, sums.shape());
    Rows(sums, channels_).forEach([&](size_t first, size_t count) {
      runRow(sums.data<int32_t>() + first, count, dtype == DType::Int8, result.data() + first);
    });
    return result;
  }

 private:
  void runRow(const int32_t* from, size_t count, bool isSigned, uint8_t* to) const {
    const v128_t zeroPoint = wasm_i32x4_splat(outputZeroPoint_);
    const int32_t* zeroPoints = zeroPoints_.data();
    const int32_t* multipliers = multipliers_.data();
    const int32_t* powers = powers_.data();
    for (size_t i = 0; i < count; i += kLanes) {
      const v128_t centered = wasm_i32x4_sub(wasm_v128_load(from + i), wasm_v128_load(zeroPoints + i));
      const v128_t floored = multiplyHigh(centered, wasm_v128_load(multipliers + i), wasm_i64x2_splat(0));
      const v128_t shifted =
          wasm_i32x4_add(multiplyHigh(floored, wasm_v128_load(powers + i), wasm_i64x2_splat(1 << 30)), zeroPoint);
      const v128_t shorts = wasm_i16x8_narrow_i32x4(shifted, shifted);
      const v128_t bytes = isSigned ? wasm_i8x16_narrow_i16x8(shorts, shorts) : wasm_u8x16_narrow_i16x8(shorts, shorts);
      if (i + kLanes <= count) {
        wasm_v128_store32_lane(to + i, bytes, 0);
      } else {
        const int32_t last = wasm_i32x4_extract_lane(bytes, 0);
        __builtin_memcpy(to + i, &last, count - i);
      }
    }
  }

  size_t channels_ = 1;
  int32_t outputZeroPoint_ = 0;
  std::vector<int32_t> zeroPoints_;
  std::vector<int32_t> multipliers_;
  std::vector<int32_t> powers_;
};

class Requantize final : public Kernel {
 public:
  Requantize(const ExprNode& call, Type result, bool invariant)
      : call_(call), result_(std::move(result)), invariant_(invariant) {}

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    if (!prepared_ || !invariant_) prepare(inputs);
    if (!requantizer_) return {};
    outputs[0] = requantizer_->run(inputs[0].tensor(), result_.dtype());
    return "simd.requantize";
  }

 private:
  void prepare(std::span<const Value> inputs) {
    std::vector<Type> types;
    for (const Value& input : inputs) types.push_back(input.type());
    const Requantization how = Requantization::of(Call(*call_.op, call_.attributes, types, inputs, result_));
    const bool byLastAxis =
        how.input.axis + 1 == result_.shape().size() || (how.factors.isUniform() && how.input.zeroPoints.isUniform());
    requantizer_ = byLastAxis ? Requantizer::of(how, static_cast<size_t>(result_.shape().back())) : std::nullopt;
    prepared_ = true;
  }

  const ExprNode& call_;
  Type result_;
  bool invariant_;
  bool prepared_ = false;
  std::optional<Requantizer> requantizer_;
};

}  // namespace

std::unique_ptr<Kernel> makeRequantize(const ExprNode& node, const Call& call, bool invariantParameters) {
  const Type& result = call.result();
  if (elementCount(result.shape()) < 2 || bytesPerElement(result.dtype()) > 1 || call.dtype(0) != DType::Int32)
    return nullptr;
  return std::make_unique<Requantize>(node, result, invariantParameters);
}

}  // namespace relayscope::simd
