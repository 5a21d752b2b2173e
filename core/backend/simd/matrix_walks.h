// The ways through a matrix's memory. A `Format` says how its bytes become words, and how words are multiplied.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "core/backend/simd/matrix.h"

namespace relayscope::simd {

struct OfFloats {
  static constexpr size_t kRowsAWord = 1;
  static Floats add(Floats left, Floats right) { return left + right; }
  static Floats accumulate(Floats left, Floats right, Floats sum) { return multiplyAdd(left, right, sum); }
};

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

  /// From that line on. The last stands in for those beyond it.
  std::array<const uint8_t*, kLanes> four(size_t batch, size_t line, size_t spacing = 1) const {
    std::array<const uint8_t*, kLanes> starts{};
    for (size_t i = 0; i < kLanes; ++i) starts[i] = at(batch, std::min(line + i * spacing, count - 1));
    return starts;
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
        for (size_t k = first; k < end; ++k)
          write(panel + (k + 1) * kPanelColumns, read(wordRow(range.batch, k, column)));
      }
    }
  }

  void multiplyRow(const Range& range, const float* row, float* sums) const override {
    const size_t width = roundUp(range.count, kBand);
    std::fill_n(sums, (kSums + 1) * width, 0.0F);
    const auto* zeros = reinterpret_cast<const uint8_t*>(sums + kSums * width);
    const size_t part = partOf(rows_.count);
    for (size_t k = 0; k < std::min(part, rows_.count); ++k) {
      std::array<const uint8_t*, kParts> starts{};
      std::array<float, kWords> factors{};
      for (size_t i = 0, line = k; i < kParts; ++i, line += part) {
        // A part that has ended goes on with zeros.
        starts[i] = line < rows_.count ? rows_.at(range.batch, line) + range.column * kElementBytes : zeros;
        if (line >= rows_.count) continue;
        constexpr size_t kFactorBytes = sizeof(float) / Format::kRowsAWord;
        __builtin_memcpy(reinterpret_cast<uint8_t*>(factors.data()) + i * kFactorBytes,
                         reinterpret_cast<const uint8_t*>(row) + line * kFactorBytes, kFactorBytes);
      }
      if constexpr (requires { format_.unscaled(); }) {
        if (Format::takeOverScaling(factors)) {
          addRows(format_.unscaled(), range, starts, factors.data(), sums);
          continue;
        }
      }
      addRows(format_.inRegisters(), range, starts, factors.data(), sums);
    }
    if constexpr (kSums == 1) format_.finishRow(range, {row, depth}, sums);
    for (size_t column = 0; kSums > 1 && column < width; column += kLanes) {
      const float* parts = sums + column / kPanelColumns * kSums * kPanelColumns + column % kPanelColumns;
      Floats total = splat(0);
      for (size_t i = 0; i < kSums; ++i) total += load(parts + i * kPanelColumns);
      store(sums + column, total);
    }
  }

 private:
  static constexpr size_t kElementBytes = Format::kWordBytes / Format::kRowsAWord;
  static constexpr size_t kWords = kParts / Format::kRowsAWord;
  /// Integers are exact in any order, so their parts share a sum.
  static constexpr size_t kSums = Format::kRowsAWord == 1 ? kParts : 1;
  using WordRow = std::array<const uint8_t*, Format::kRowsAWord>;

  static void write(float* to, PanelRow words) {
    store(to, words.low);
    store(to + kLanes, words.high);
  }

  size_t endOf(const Range& range) const { return std::min(range.column + range.count, columns); }

  /// The missing half of a last word meets a zero, so any row will do for it.
  WordRow wordRow(size_t batch, size_t k, size_t column) const {
    WordRow starts{};
    for (size_t i = 0; i < starts.size(); ++i)
      starts[i] = rows_.at(batch, i == 0 ? k * starts.size() : std::min(k * starts.size() + i, rows_.count - 1)) +
                  column * kElementBytes;
    return starts;
  }

  template <class Reader>
  [[gnu::always_inline]] static void addRows(Reader format, const Range& range,
                                             const std::array<const uint8_t*, kParts>& starts, const float* factors,
                                             float* sums) {
    std::array<Floats, kWords> splats{};
    for (size_t i = 0; i < kWords; ++i) splats[i] = floatsOf(wasm_v128_load32_splat(factors + i));
    const size_t first = range.column;
    for (size_t column = 0, count = range.count; column < count;
         column += kPanelColumns, sums += kSums * kPanelColumns) {
      const auto read = format.across(first + column, count - column);
      PanelRow sum{};
      for (size_t i = 0; i < kWords; ++i) {
        WordRow lines{};
        for (size_t j = 0; j < lines.size(); ++j) lines[j] = starts[i * lines.size() + j] + column * kElementBytes;
        float* place = sums + i % kSums * kPanelColumns;
        if (i < kSums) sum = {load(place), load(place + kLanes)};
        const PanelRow words = read(lines);
        sum = {Format::accumulate(splats[i], words.low, sum.low), Format::accumulate(splats[i], words.high, sum.high)};
        if (kSums > 1 || i + 1 == kWords) write(place, sum);
      }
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

/// For a matrix that is read a band at a time. `Walk::walk(range, column, spacing, sink)` goes through the parts of the
/// depth in turn, for the columns that lie `spacing` apart from `column` on.
template <class Walk, class Format>
class BandWalk : public Matrix {
 public:
  void pack(const Range& range, float* panels) const final {
    const size_t panelWords = panelFloats(1);
    for (size_t column = range.column; column < range.column + range.count; column += kBand, panels += 2 * panelWords) {
      Packer packer = {panels, panelWords};
      for (size_t quad = 0; quad < kQuads; ++quad) packer.take(0, quad, splat(0));
      self().walk(range, column, 1, packer);
    }
  }

  void multiplyRow(const Range& range, const float* row, float* sums) const final {
    // Each distant column is a long stream of its own. An odd spacing keeps them from falling on the same cache sets.
    const size_t spacing = Walk::kTakesDistantColumns ? divideUp(range.count, kBand) | 1 : 1;
    const size_t end = Walk::kTakesDistantColumns ? spacing : range.count;
    for (size_t first = 0; first < end; first += Walk::kTakesDistantColumns ? 1 : kBand) {
      Summer summer = {row, reinterpret_cast<Floats*>(sums + rowFloats(range.count) - 2 * kBand)};
      std::fill_n(summer.totals, kQuads, splat(0));
      self().walk(range, range.column + first, spacing, summer);
      for (size_t i = 0; i < kBand && first + i * spacing < range.count; ++i)
        sums[first + i * spacing] = reinterpret_cast<const float*>(summer.totals)[i];
    }
  }

 private:
  friend Walk;
  BandWalk() = default;

  struct Packer {
    static size_t at(size_t k) { return k + 1; }
    void take(size_t row, size_t quad, Floats words) const {
      store(panels + quad / 2 * panelWords + row * kPanelColumns + quad % 2 * kLanes, words);
    }
    void endQuad(size_t /*quad*/) const {}
    void endPart() const {}

    float* panels;
    size_t panelWords;
  };

  struct Summer {
    Floats at(size_t k) const { return floatsOf(wasm_v128_load32_splat(row + k)); }
    void take(Floats factor, size_t quad, Floats words) { part[quad] = Format::accumulate(factor, words, part[quad]); }
    /// V8 puts arithmetic off until a store needs it, and would run out of registers with all the quads' loads first.
    void endQuad(size_t quad) const { *static_cast<volatile Floats*>(totals + kQuads) = part[quad]; }
    void endPart() {
      for (size_t quad = 0; quad < kQuads; ++quad)
        totals[quad] = Format::add(totals[quad], std::exchange(part[quad], splat(0)));
    }

    const float* row;
    Floats* totals;
    std::array<Floats, kQuads> part{};
  };

  const Walk& self() const { return static_cast<const Walk&>(*this); }
};

/// For a matrix whose columns lie in one piece, as a dense layer's do.
template <class Format>
class ColumnWalk final : public BandWalk<ColumnWalk<Format>, Format> {
 public:
  static constexpr bool kTakesDistantColumns = true;

  ColumnWalk(Lines columns, Format format) : columns_(std::move(columns)), format_(std::move(format)) {}

  template <class Sink>
  [[gnu::always_inline]] void walk(const Matrix::Range& range, size_t column, size_t spacing, Sink& sink) const {
    std::array<std::array<const uint8_t*, kLanes>, kQuads> starts{};
    for (size_t quad = 0; quad < kQuads; ++quad)
      starts[quad] = columns_.four(range.batch, column + quad * kLanes * spacing, spacing);
    const auto format = format_.inRegisters();
    const size_t last = columns_.count - 1;
    const auto step = [&](size_t k, size_t count) __attribute__((always_inline)) {
      std::array<decltype(sink.at(k)), kLanes> steps{};
      for (size_t i = 0; i < kLanes; ++i) steps[i] = sink.at(k + i);
#pragma clang loop unroll(full)
      for (size_t quad = 0; quad < kQuads; ++quad) {
        const auto read = [&](size_t i) {
          return format.along(std::min(column + (quad * kLanes + i) * spacing, last),
                              starts[quad][i] + k * Format::kWordBytes);
        };
        const std::array<v128_t, kLanes> words = transposed(read(0), read(1), read(2), read(3));
        for (size_t i = 0; i < kLanes; ++i) {
          if (i < count) sink.take(steps[i], quad, floatsOf(words[i]));
        }
        sink.endQuad(quad);
      }
    };
    const size_t depth = this->depth;
    for (size_t k = 0; k < depth; sink.endPart()) {
      const size_t end = std::min(k + Matrix::partOf(depth), depth);
      for (; k + kLanes <= end; k += kLanes) step(k, kLanes);
      if (k < end) step(k, end - k);
      k = end;
    }
  }

 private:
  Lines columns_;
  Format format_;
};

}  // namespace relayscope::simd
