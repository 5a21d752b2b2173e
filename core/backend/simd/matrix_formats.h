// The forms in which weights are stored, for the walks of matrix_walks.h.
//
// For rows, `across(column, remaining)` gives a reader of a panel's columns. For columns, `along(column, scratch)`
// gives a band, which reads four units of a column and turns a unit of four columns into words.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/backend/simd/matrix_walks.h"

namespace relayscope::simd {

struct OfFloats {
  static constexpr size_t kRowsAWord = 1;
  static Floats accumulate(Floats left, Floats right, Floats sum) { return multiplyAdd(left, right, sum); }
};

/// Float32, and the finite values of float16 and bfloat16.
template <DType kDType>
struct Reals : OfFloats {
  static constexpr size_t kUnitWords = 1;
  static constexpr size_t kUnitBytes = kDType == DType::Float32 ? 4 : 2;

  v128_t read(const uint8_t* from) const {
    if constexpr (kDType == DType::Float32) return wasm_v128_load(from);
    if constexpr (kDType == DType::BFloat16) return wasm_i32x4_shl(wasm_u32x4_load16x4(from), 16);
    // With its bits in a float32's places a half is too small by a power of two, even if it is subnormal.
    return bitsOf(floatsOf(wasm_v128_and(wasm_i32x4_shl(wasm_i32x4_load16x4(from), 13), halfBits)) * halfFactor);
  }

  Reals inRegisters() const { return *this; }
  auto across(size_t column, size_t remaining) const {
    // A second vector that lies wholly past the end is not read.
    const size_t second = (kUnitBytes == 4 && remaining <= kLanes ? 0 : kLanes) * kUnitBytes;
    return [=, *this, first = column * kUnitBytes](const std::array<const uint8_t*, 1>& row) {
      return PanelRow{floatsOf(read(row[0] + first)), floatsOf(read(row[0] + first + second))};
    };
  }

  Reals along(size_t /*column*/, float* /*scratch*/) const { return *this; }
  static auto wordsOf(v128_t units, size_t /*unit*/, size_t /*quad*/) {
    return [units](size_t) { return floatsOf(units); };
  }

  // As members, these are loaded once. V8 builds a literal vector again at each use.
  v128_t halfBits = wasm_u32x4_splat(0x8fffe000);
  Floats halfFactor = splat(0x1p112F);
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
  static constexpr size_t kUnitWords = 1;
  static constexpr size_t kUnitBytes = 2;

  static Floats accumulate(Floats left, Floats right, Floats sum) {
    return floatsOf(wasm_i32x4_add(bitsOf(sum), wasm_i32x4_dot_i16x8(bitsOf(left), bitsOf(right))));
  }

  struct View {
    auto across(size_t column, size_t /*remaining*/) const {
      return [column, zero = wasm_v128_load(zeros.at(column))](const std::array<const uint8_t*, 2>& rows) {
        const v128_t even = wasm_i16x8_sub(loadAsShorts<Byte>(rows[0] + column), zero);
        const v128_t odd = wasm_i16x8_sub(loadAsShorts<Byte>(rows[1] + column), zero);
        return PanelRow{floatsOf(wasm_i16x8_shuffle(even, odd, 0, 8, 1, 9, 2, 10, 3, 11)),
                        floatsOf(wasm_i16x8_shuffle(even, odd, 4, 12, 5, 13, 6, 14, 7, 15))};
      };
    }

    ForColumns<int16_t>::View zeros;
  };

  struct Band {
    static v128_t read(const uint8_t* from) { return loadAsShorts<Byte>(from); }
    auto wordsOf(v128_t units, size_t /*unit*/, size_t quad) const {
      const v128_t four = wasm_v128_load64_zero(zeros + quad * kLanes);
      const v128_t words = wasm_i16x8_sub(units, wasm_i16x8_shuffle(four, four, 0, 0, 1, 1, 2, 2, 3, 3));
      return [words](size_t) { return floatsOf(words); };
    }

    const int16_t* zeros;
  };

  View inRegisters() const { return {zeroPoints.view()}; }
  auto across(size_t column, size_t remaining) const { return inRegisters().across(column, remaining); }
  Band along(size_t column, float* /*scratch*/) const { return {zeroPoints.view().at(column)}; }

  ForColumns<int16_t> zeroPoints;
};

/// Dequantised bytes in rows, with a scale and a zero point for each column.
template <class Byte>
struct ScaledBytes : OfFloats {
  struct View {
    auto across(size_t column, size_t /*remaining*/) const {
      return [column, zero = wasm_v128_load(zeros.at(column)), low = load(scales.at(column)),
              high = load(scales.at(column) + kLanes)](const std::array<const uint8_t*, 1>& row) {
        const v128_t steps = wasm_i16x8_sub(loadAsShorts<Byte>(row[0] + column), zero);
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

/// The scales or the zero points of blocks: a matrix with a row for each block, or else one value.
class BlockValues {
 public:
  struct Band {
    Floats at(size_t block, size_t quad) const {
      return load(first + block * rowStep + quad / 2 * panelStep + quad % 2 * kLanes);
    }

    const float* first;
    size_t rowStep;
    size_t panelStep;
  };

  explicit BlockValues(std::unique_ptr<Matrix> matrix) : matrix_(std::move(matrix)) {}
  explicit BlockValues(float value) { same_.fill(value); }

  size_t scratchFloats() const { return matrix_ ? matrix_->panelFloats(Matrix::kBand) : 0; }

  Band along(size_t column, float* scratch) const {
    if (!matrix_) return {same_.data(), 0, 0};
    matrix_->pack({0, column, Matrix::kBand, nullptr}, scratch);
    return {scratch + kPanelColumns, kPanelColumns, matrix_->panelFloats(1)};
  }

 private:
  std::unique_ptr<Matrix> matrix_;
  std::array<float, kPanelColumns> same_{};
};

/// Unsigned levels in columns, lowest bits first, with a scale and a zero point for each block.
template <size_t kBits>
struct Levels : OfFloats {
  static constexpr size_t kUnitWords = 32 / kBits;
  static constexpr size_t kUnitBytes = 4;

  struct Band {
    v128_t read(const uint8_t* from) const {
      return kBits == 8 ? wasm_v128_xor(wasm_v128_load(from), flipped) : wasm_v128_load(from);
    }

    auto wordsOf(v128_t units, size_t unit, size_t quad) const {
      const size_t block = unit >> blockShift;
      return [units, mask = mask, zero = zeros.at(block, quad), scale = scales.at(block, quad)](size_t i) {
        const v128_t shifted = wasm_u32x4_shr(units, static_cast<uint32_t>(i * kBits));
        const v128_t levels = i + 1 == kUnitWords ? shifted : wasm_v128_and(shifted, mask);
        return (floatsOf(wasm_f32x4_convert_i32x4(levels)) - zero) * scale;
      };
    }

    BlockValues::Band zeros;
    BlockValues::Band scales;
    size_t blockShift;
    v128_t mask;
    v128_t flipped;
  };

  size_t scratchFloats() const { return zeroPoints.scratchFloats() + scales.scratchFloats(); }

  Band along(size_t column, float* scratch) const {
    return {zeroPoints.along(column, scratch), scales.along(column, scratch + zeroPoints.scratchFloats()), blockShift,
            mask, flipped};
  }

  BlockValues zeroPoints;
  BlockValues scales;
  /// A block has 2 to this power of units.
  size_t blockShift;
  /// The bits that make signed bytes unsigned, and so greater by 128.
  v128_t flipped = wasm_i32x4_splat(0);
  v128_t mask = wasm_i32x4_splat((1 << kBits) - 1);
};

}  // namespace relayscope::simd
