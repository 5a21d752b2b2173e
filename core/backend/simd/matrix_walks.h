// The two ways through a matrix's memory. A `Format` says how its bytes become words, and how words are multiplied.
#pragma once

#include <algorithm>
#include <array>

#include "core/backend/simd/matrix.h"

namespace relayscope::simd {

/// The words of a panel's columns, at one step of the depth.
struct PanelRow {
  Floats low;
  Floats high;
};

/// Where a matrix's lines begin. A line is a row or a column, whichever lies in one piece.
struct Lines {
  const uint8_t* at(size_t batch, size_t line) const {
    return first + static_cast<ptrdiff_t>(batch) * batchBytes + static_cast<ptrdiff_t>(line) * lineBytes;
  }

  Tensor memory;
  const uint8_t* first;
  ptrdiff_t batchBytes;
  ptrdiff_t lineBytes;
  size_t count;
};

/// For a matrix whose rows lie in one piece, as ONNX's MatMul has them.
template <class Format>
class RowWalk final : public Matrix {
 public:
  RowWalk(Lines rows, Format format) : rows_(std::move(rows)), format_(std::move(format)) {}

  void pack(const Range& range, float* panels) const override {
    // A band of rows stays in cache while it is dealt out to the panels.
    constexpr size_t kBandRows = 16;
    const size_t panelWords = panelFloats(1);
    for (size_t first = 0; first < depth; first += kBandRows) {
      const size_t end = std::min(first + kBandRows, depth);
      float* panel = panels;
      for (size_t column = range.column; column < endOf(range); column += kPanelColumns, panel += panelWords) {
        const auto read = format_.across(column, columns - column);
        if (first == 0) write(panel, {});
        for (size_t k = first; k < end; ++k) write(panel + (k + 1) * kPanelColumns, read(wordRow(range.batch, k)));
      }
    }
  }

  void multiplyRow(const Range& range, const float* row, float* sums) const override {
    std::fill_n(sums, roundUp(range.count, kBand), 0.0F);
    size_t k = 0;
    for (; k + kRowsAtOnce <= depth; k += kRowsAtOnce) addRows<kRowsAtOnce>(range, k, row + k, sums);
    for (; k < depth; ++k) addRows<1>(range, k, row + k, sums);
  }

 private:
  static constexpr size_t kRowsAtOnce = 4 / Format::kRowsAWord;
  using WordRow = std::array<const uint8_t*, Format::kRowsAWord>;

  static void write(float* to, PanelRow words) {
    store(to, words.low);
    store(to + kLanes, words.high);
  }

  size_t endOf(const Range& range) const { return std::min(range.column + range.count, columns); }

  /// The missing half of a last word meets a zero, so any row will do for it.
  WordRow wordRow(size_t batch, size_t k) const {
    WordRow starts{};
    for (size_t i = 0; i < starts.size(); ++i)
      starts[i] = rows_.at(batch, i == 0 ? k * starts.size() : std::min(k * starts.size() + i, rows_.count - 1));
    return starts;
  }

  template <size_t kRows>
  void addRows(const Range& range, size_t k, const float* factors, float* sums) const {
    std::array<WordRow, kRows> starts{};
    std::array<Floats, kRows> splats{};
    for (size_t i = 0; i < kRows; ++i) {
      starts[i] = wordRow(range.batch, k + i);
      splats[i] = floatsOf(wasm_v128_load32_splat(factors + i));
    }
    const auto format = format_.inRegisters();
    for (size_t column = range.column, end = endOf(range); column < end;
         column += kPanelColumns, sums += kPanelColumns) {
      const auto read = format.across(column, end - column);
      PanelRow sum = {load(sums), load(sums + kLanes)};
      for (size_t i = 0; i < kRows; ++i) {
        const PanelRow words = read(starts[i]);
        sum = {Format::accumulate(splats[i], words.low, sum.low), Format::accumulate(splats[i], words.high, sum.high)};
      }
      write(sums, sum);
    }
  }

  Lines rows_;
  Format format_;
};

/// For a matrix whose columns lie in one piece, as a dense layer's do. Four columns at a time are transposed as 32-bit
/// units, each of which holds `kUnitWords` words.
template <class Format>
class ColumnWalk final : public Matrix {
 public:
  ColumnWalk(Lines columns, Format format) : columns_(std::move(columns)), format_(std::move(format)) {}

  void pack(const Range& range, float* panels) const override {
    const size_t panelWords = panelFloats(1);
    for (size_t column = range.column; column < range.column + range.count; column += kBand, panels += 2 * panelWords) {
      const auto put = [=](size_t k, size_t quad, Floats words) {
        store(panels + quad / 2 * panelWords + k * kPanelColumns + quad % 2 * kLanes, words);
      };
      for (size_t quad = 0; quad < kQuads; ++quad) put(0, quad, splat(0));
      walk(range, column, [&](size_t k, size_t quad, Floats words) { put(k + 1, quad, words); });
    }
  }

  void multiplyRow(const Range& range, const float* row, float* sums) const override {
    for (size_t column = range.column; column < range.column + range.count; column += kBand, sums += kBand) {
      std::array<Floats, kQuads> band{};
      walk(range, column, [&](size_t k, size_t quad, Floats words) {
        band[quad] = Format::accumulate(floatsOf(wasm_v128_load32_splat(row + k)), words, band[quad]);
      });
      for (size_t quad = 0; quad < kQuads; ++quad) store(sums + quad * kLanes, band[quad]);
    }
  }

 private:
  static constexpr size_t kQuads = kBand / kLanes;

  [[gnu::always_inline]] static void transpose(const std::array<v128_t, kLanes>& from, v128_t* to) {
    const v128_t frontLow = wasm_i32x4_shuffle(from[0], from[1], 0, 4, 1, 5);
    const v128_t frontHigh = wasm_i32x4_shuffle(from[0], from[1], 2, 6, 3, 7);
    const v128_t backLow = wasm_i32x4_shuffle(from[2], from[3], 0, 4, 1, 5);
    const v128_t backHigh = wasm_i32x4_shuffle(from[2], from[3], 2, 6, 3, 7);
    to[0] = wasm_i64x2_shuffle(frontLow, backLow, 0, 2);
    to[kQuads] = wasm_i64x2_shuffle(frontLow, backLow, 1, 3);
    to[2 * kQuads] = wasm_i64x2_shuffle(frontHigh, backHigh, 0, 2);
    to[3 * kQuads] = wasm_i64x2_shuffle(frontHigh, backHigh, 1, 3);
  }

  template <class Take>
  [[gnu::always_inline]] void walk(const Range& range, size_t column, const Take& take) const {
    std::array<const uint8_t*, kBand> starts{};
    for (size_t i = 0; i < kBand; ++i) starts[i] = columns_.at(range.batch, std::min(column + i, columns - 1));
    const auto band = format_.along(column, range.scratch);
    std::array<v128_t, kLanes * kQuads> units;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (size_t unit = 0, count = depth / Format::kUnitWords; unit < count; ++unit) {
      if (unit % kLanes == 0) {
        const size_t offset = unit * Format::kUnitBytes;
#pragma clang loop unroll(disable)
        for (size_t quad = 0; quad < kQuads; ++quad) {
          const auto fourUnits = [&](size_t i) { return band.read(starts[quad * kLanes + i] + offset); };
          transpose({fourUnits(0), fourUnits(1), fourUnits(2), fourUnits(3)}, units.data() + quad);
        }
      }
#pragma clang loop unroll(full)
      for (size_t quad = 0; quad < kQuads; ++quad) {
        const auto word = band.wordsOf(units[unit % kLanes * kQuads + quad], unit, quad);
#pragma clang loop unroll(full)
        for (size_t i = 0; i < Format::kUnitWords; ++i) take(unit * Format::kUnitWords + i, quad, word(i));
      }
    }
  }

  Lines columns_;
  Format format_;
};

}  // namespace relayscope::simd
