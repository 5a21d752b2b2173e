// The forms in which weights are stored, for the walks of matrix_walks.h.
//
// For rows, `across(column, remaining)` gives a reader of a panel's columns. For columns, `along(column, from)`
// reads four words.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <vector>

#include "core/backend/simd/matrix_walks.h"

namespace relayscope::simd {

/// Float32, and the finite values of float16 and bfloat16.
template <DType kDType, bool kScales = true>
struct Reals : OfFloats {
  static constexpr float kHalfFactor = 0x1p112F;
  static constexpr size_t kWordBytes = kDType == DType::Float32 ? 4 : 2;

  v128_t read(const uint8_t* from) const {
    if constexpr (kDType == DType::Float32) return wasm_v128_load(from);
    if constexpr (kDType == DType::BFloat16) return wasm_i32x4_shl(wasm_u32x4_load16x4(from), 16);
    // With its bits in a float32's places a half is too small by a power of two, even if it is subnormal.
    const v128_t small = wasm_v128_and(wasm_i32x4_shl(wasm_i32x4_load16x4(from), 13), halfBits);
    return kScales ? bitsOf(floatsOf(small) * halfFactor) : small;
  }

  /// The other factors can take that power, which leaves every product as it is, if none of them overflows.
  static bool takeOverScaling(std::array<float, kLanes>& factors) {
    const Floats scaled = load(factors.data()) * kHalfFactor;
    if (!wasm_i32x4_all_true(absolute(scaled) < splat(__builtin_inff()))) return false;
    store(factors.data(), scaled);
    return true;
  }
  Reals<kDType, false> unscaled() const
    requires(kDType == DType::Float16)
  {
    return {{}, halfBits};
  }

  Reals inRegisters() const { return *this; }
  auto across(size_t /*column*/, size_t remaining) const {
    // A second vector that lies wholly past the end is not read.
    const size_t second = (kWordBytes == 4 && remaining <= kLanes ? 0 : kLanes) * kWordBytes;
    return [=, *this](const std::array<const uint8_t*, 1>& row) {
      return PanelRow{floatsOf(read(row[0])), floatsOf(read(row[0] + second))};
    };
  }

  v128_t along(size_t /*column*/, const uint8_t* from) const { return read(from); }

  // As members, these are loaded once. V8 builds a literal vector again at each use.
  v128_t halfBits = wasm_u32x4_splat(0x8fffe000);
  Floats halfFactor = splat(kHalfFactor);
};

template <class Byte>
v128_t loadAsShorts(const uint8_t* from) {
  return std::is_signed_v<Byte> ? wasm_i16x8_load8x8(from) : wasm_u16x8_load8x8(from);
}

/// A value for each column, and on to the end of the last band, or else a band of one value.
template <class T>
struct ForColumns {
  struct View {
    const T* at(size_t column) const { return values + (column & mask); }

    const T* values;
    size_t mask;
  };

  template <class Given>
  explicit ForColumns(const std::vector<Given>& given)
      : values(given.begin(), given.end()), mask(given.size() == 1 ? 0 : SIZE_MAX) {
    values.resize(roundUp(given.size(), Matrix::kBand), values[0]);
  }

  View view() const { return {values.data(), mask}; }

  std::vector<T> values;
  size_t mask;
};

/// Bytes less their zero points, as int16s for an integer product.
template <class Byte>
struct Pairs {
  static constexpr size_t kRowsAWord = 2;
  static constexpr size_t kWordBytes = 2;

  static Floats add(Floats left, Floats right) { return floatsOf(wasm_i32x4_add(bitsOf(left), bitsOf(right))); }
  static Floats accumulate(Floats left, Floats right, Floats sum) {
    return floatsOf(wasm_i32x4_add(bitsOf(sum), wasm_i32x4_dot_i16x8(bitsOf(left), bitsOf(right))));
  }

  static PanelRow paired(v128_t even, v128_t odd) {
    return {floatsOf(wasm_i16x8_shuffle(even, odd, 0, 8, 1, 9, 2, 10, 3, 11)),
            floatsOf(wasm_i16x8_shuffle(even, odd, 4, 12, 5, 13, 6, 14, 7, 15))};
  }

  struct View {
    /// It leaves the zero points to `finishRow`.
    static auto across(size_t /*column*/, size_t /*remaining*/) {
      return [](const std::array<const uint8_t*, 2>& rows) {
        return paired(loadAsShorts<Byte>(rows[0]), loadAsShorts<Byte>(rows[1]));
      };
    }

    v128_t along(size_t column, const uint8_t* from) const {
      return wasm_i16x8_sub(loadAsShorts<Byte>(from), wasm_v128_load16_splat(zeros.at(column)));
    }

    ForColumns<int16_t>::View zeros;
  };

  View inRegisters() const { return {zeroPoints.view()}; }
  auto across(size_t column, size_t /*remaining*/) const {
    return [zero = wasm_v128_load(zeroPoints.view().at(column))](const std::array<const uint8_t*, 2>& rows) {
      return paired(wasm_i16x8_sub(loadAsShorts<Byte>(rows[0]), zero),
                    wasm_i16x8_sub(loadAsShorts<Byte>(rows[1]), zero));
    };
  }

  void finishRow(const Matrix::Range& range, std::span<const float> row, float* sums) const {
    uint32_t total = 0;
    for (const float& word : row) {
      const auto pair = std::bit_cast<std::array<int16_t, 2>>(word);
      total += static_cast<uint32_t>(pair[0] + pair[1]);
    }
    for (size_t i = 0; i < range.count; i += kLanes) {
      const v128_t zeros = wasm_i32x4_load16x4(zeroPoints.view().at(range.column + i));
      wasm_v128_store(sums + i,
                      wasm_i32x4_sub(wasm_v128_load(sums + i), wasm_i32x4_mul(zeros, wasm_u32x4_splat(total))));
    }
  }

  ForColumns<int16_t> zeroPoints;
};

/// Dequantised bytes in rows, with a scale and a zero point for each column.
template <class Byte>
struct ScaledBytes : OfFloats {
  static constexpr size_t kWordBytes = 1;

  struct View {
    auto across(size_t column, size_t /*remaining*/) const {
      return [zero = wasm_v128_load(zeros.at(column)), low = load(scales.at(column)),
              high = load(scales.at(column) + kLanes)](const std::array<const uint8_t*, 1>& row) {
        const v128_t steps = wasm_i16x8_sub(loadAsShorts<Byte>(row[0]), zero);
        return PanelRow{floatsOf(wasm_f32x4_convert_i32x4(wasm_i32x4_extend_low_i16x8(steps))) * low,
                        floatsOf(wasm_f32x4_convert_i32x4(wasm_i32x4_extend_high_i16x8(steps))) * high};
      };
    }

    ForColumns<int16_t>::View zeros;
    ForColumns<float>::View scales;
  };

  View inRegisters() const { return {zeroPoints.view(), scales.view()}; }
  auto across(size_t column, size_t remaining) const { return inRegisters().across(column, remaining); }

  ForColumns<int16_t> zeroPoints;
  ForColumns<float> scales;
};

}  // namespace relayscope::simd
