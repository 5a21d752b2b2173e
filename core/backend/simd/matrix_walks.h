// The ways through a matrix's memory. A `Format` says how its bytes become words, and how words are multiplied.
#pragma once

#include <algorithm>
#include <array>

#include "core/backend/simd/matrix.h"

namespace relayscope::simd {

struct OfFloats {
  static constexpr size_t kRowsAWord = 1;
  static Floats accumulate(Floats left, Floats right, Floats sum) { return multiplyAdd(left, right, sum); }
};

/// The words of a panel's columns, at one step of the depth.
struct PanelRow {
  Floats low;
  Floats high;
};

/// Reads through memory that will soon be needed. The processor fetches ahead only for reads in the order of their
/// addresses, which those of several short lines at once are not, and WebAssembly has no instruction to prefetch.
class ReadAhead {
 public:
  static constexpr size_t kDistance = 8192;

  /// Unless it `moves`, it stays at `first`.
  ReadAhead(const uint8_t* first, bool moves) : next_(first), mask_(moves ? SIZE_MAX : 0) {}

  template <size_t kBytes>
  void advance() {
    constexpr size_t kCacheLine = 64;
    for (size_t i = 0; i < kBytes; i += kCacheLine) [[maybe_unused]]
      const uint8_t touched = next_[i & mask_];
    skip(kBytes);
  }
  void skip(size_t bytes) { next_ += bytes & mask_; }

 private:
  const volatile uint8_t* next_;
  size_t mask_;
};

/// Where a matrix's lines begin. A line is a row or a column, whichever lies in one piece.
struct Lines {
  const uint8_t* at(size_t batch, size_t line) const {
    return first + static_cast<ptrdiff_t>(batch) * batchBytes + static_cast<ptrdiff_t>(line) * lineBytes;
  }

  /// From that line on. The last stands in for those beyond it.
  std::array<const uint8_t*, kLanes> four(size_t batch, size_t line) const {
    std::array<const uint8_t*, kLanes> starts{};
    for (size_t i = 0; i < kLanes; ++i) starts[i] = at(batch, std::min(line + i, count - 1));
    return starts;
  }

  /// For one who is about to read `bytes` from that line on. It moves only if the lines are short and follow each
  /// other.
  ReadAhead ahead(size_t batch, size_t line, size_t bytes, bool wholeLines) const {
    const auto length = static_cast<size_t>(lineBytes);
    const size_t distance = std::max(ReadAhead::kDistance, bytes);
    const bool moves =
        wholeLines && length < ReadAhead::kDistance && distance + bytes + length <= (count - line) * length;
    return {at(batch, line) + (moves ? distance : 0), moves};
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
    constexpr size_t kColumnBytes = kRows * Format::kWordBytes;
    ReadAhead ahead = rows_.ahead(range.batch, k * Format::kRowsAWord,
                                  roundUp(range.count, kPanelColumns) * kColumnBytes, range.count == columns);
    for (size_t column = range.column, end = endOf(range); column < end;
         column += kPanelColumns, sums += kPanelColumns) {
      ahead.advance<kPanelColumns * kColumnBytes>();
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

/// A band's columns, four to a vector.
inline constexpr size_t kQuads = Matrix::kBand / kLanes;

inline std::array<v128_t, kLanes> transposed(v128_t first, v128_t second, v128_t third, v128_t fourth) {
  const v128_t frontLow = wasm_i32x4_shuffle(first, second, 0, 4, 1, 5);
  const v128_t frontHigh = wasm_i32x4_shuffle(first, second, 2, 6, 3, 7);
  const v128_t backLow = wasm_i32x4_shuffle(third, fourth, 0, 4, 1, 5);
  const v128_t backHigh = wasm_i32x4_shuffle(third, fourth, 2, 6, 3, 7);
  return {wasm_i64x2_shuffle(frontLow, backLow, 0, 2), wasm_i64x2_shuffle(frontLow, backLow, 1, 3),
          wasm_i64x2_shuffle(frontHigh, backHigh, 0, 2), wasm_i64x2_shuffle(frontHigh, backHigh, 1, 3)};
}

/// For a matrix that is read a band at a time. `Walk::walk(range, column, take)` calls `take(k, quad, words)` for each
/// quad of the band, at each step of the depth in turn.
template <class Walk, class Format>
class BandWalk : public Matrix {
 public:
  void pack(const Range& range, float* panels) const final {
    const size_t panelWords = panelFloats(1);
    for (size_t column = range.column; column < range.column + range.count; column += kBand, panels += 2 * panelWords) {
      const auto put = [=](size_t k, size_t quad, Floats words) {
        store(panels + quad / 2 * panelWords + k * kPanelColumns + quad % 2 * kLanes, words);
      };
      for (size_t quad = 0; quad < kQuads; ++quad) put(0, quad, splat(0));
      self().walk(range, column, [&](size_t k, size_t quad, Floats words) { put(k + 1, quad, words); });
    }
  }

  void multiplyRow(const Range& range, const float* row, float* sums) const final {
    for (size_t column = range.column; column < range.column + range.count; column += kBand, sums += kBand) {
      std::array<Floats, kQuads> band{};
      self().walk(range, column, [&](size_t k, size_t quad, Floats words) {
        band[quad] = Format::accumulate(floatsOf(wasm_v128_load32_splat(row + k)), words, band[quad]);
      });
      for (size_t quad = 0; quad < kQuads; ++quad) store(sums + quad * kLanes, band[quad]);
    }
  }

 private:
  const Walk& self() const { return static_cast<const Walk&>(*this); }
};

/// For a matrix whose columns lie in one piece, as a dense layer's do.
template <class Format>
class ColumnWalk final : public BandWalk<ColumnWalk<Format>, Format> {
 public:
  ColumnWalk(Lines columns, Format format) : columns_(std::move(columns)), format_(std::move(format)) {}

  template <class Take>
  [[gnu::always_inline]] void walk(const Matrix::Range& range, size_t column, const Take& take) const {
    std::array<std::array<const uint8_t*, kLanes>, kQuads> starts{};
    for (size_t quad = 0; quad < kQuads; ++quad) starts[quad] = columns_.four(range.batch, column + quad * kLanes);
    const auto format = format_.inRegisters();
    const auto step = [&](size_t k, size_t count) __attribute__((always_inline)) {
#pragma clang loop unroll(full)
      for (size_t quad = 0; quad < kQuads; ++quad) {
        const auto read = [&](size_t i) {
          return format.along(column + quad * kLanes + i, starts[quad][i] + k * Format::kWordBytes);
        };
        const std::array<v128_t, kLanes> words = transposed(read(0), read(1), read(2), read(3));
        for (size_t i = 0; i < kLanes; ++i) {
          if (i < count) take(k + i, quad, floatsOf(words[i]));
        }
      }
    };
    const size_t depth = this->depth;
    constexpr size_t kBandBytes = Matrix::kBand * Format::kWordBytes;
    ReadAhead ahead = columns_.ahead(range.batch, column, depth * kBandBytes, true);
    size_t k = 0;
    for (; k + kLanes <= depth; k += kLanes) {
      ahead.advance<kLanes * kBandBytes>();
      step(k, kLanes);
    }
    if (k < depth) step(k, depth - k);
  }

 private:
  Lines columns_;
  Format format_;
};

}  // namespace relayscope::simd
