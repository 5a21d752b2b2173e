#include "core/backend/simd/byte_product.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "core/backend/simd/gemm.h"
#include "core/backend/simd/tile_loops.h"
#include "core/base/elements.h"

namespace relayscope::simd {
namespace {

/// A step is four levels of the depth, and a run is the steps that are summed in int16s.
constexpr size_t kStepLevels = 4;
constexpr size_t kLongRun = 8;
constexpr size_t kShortRun = 4;
/// A lower limit makes so many outliers that short runs are quicker.
constexpr int16_t kLeastLimit = 40;
/// Added to an activation, to make it one of seven bits.
constexpr int16_t kMiddle = 64;
/// An outlier costs about as much as this many other activations save.
constexpr size_t kOutlierCost = 12;

/// A panel begins with what each of its columns' bytes lacks, for its zero point. Each run has a row that cancels
/// kMiddle, and then its steps.
struct BytePanels : Packed {
  using Packed::Packed;

  size_t runSteps = 0;
  /// The largest activation that cannot overflow a run.
  int16_t limit = 0;
};

struct Outlier {
  uint32_t k;
  int16_t level;
};

v128_t dotOfBytes([[maybe_unused]] v128_t weights, [[maybe_unused]] v128_t sevenBits) {
#ifdef __wasm_relaxed_simd__
  return wasm_i16x8_relaxed_dot_i8x16_i7x16(weights, sevenBits);
#else
  __builtin_unreachable();
#endif
}

/// For four columns: from rows of int16 pairs, of which `count` are left, to a run. Returns the largest sums of
/// magnitudes that its lanes have.
v128_t packRun(const float* pairs, size_t count, size_t steps, float* run) {
  const v128_t ones = wasm_i16x8_splat(1);
  std::array<v128_t, 2> sums{};
  std::array<v128_t, 2> magnitudes{};
  for (size_t step = 0; step < steps; ++step) {
    std::array<v128_t, 2> halves{};
    for (size_t half = 0; half < 2 && 2 * step + half < count; ++half) {
      halves[half] = wasm_v128_load(pairs + (2 * step + half) * kPanelColumns);
      sums[half] = wasm_i32x4_add(sums[half], wasm_i32x4_dot_i16x8(halves[half], ones));
      magnitudes[half] = wasm_i32x4_add(magnitudes[half], wasm_i32x4_dot_i16x8(wasm_i16x8_abs(halves[half]), ones));
    }
    wasm_v128_store(run + (step + 1) * kPanelColumns,
                    wasm_i8x16_narrow_i16x8(wasm_i32x4_shuffle(halves[0], halves[1], 0, 4, 1, 5),
                                            wasm_i32x4_shuffle(halves[0], halves[1], 2, 6, 3, 7)));
  }
  const v128_t lanes = wasm_i16x8_shuffle(sums[0], sums[1], 0, 8, 2, 10, 4, 12, 6, 14);
  wasm_v128_store(run, wasm_i16x8_mul(lanes, wasm_i16x8_splat(-kMiddle)));
  return wasm_i32x4_max(magnitudes[0], magnitudes[1]);
}

float* rowOf(const GemmTile& tile, size_t row) {
  const size_t width = tile.outputRowBytes / sizeof(float);
  return tile.output + row * width;
}

class Activations {
 public:
  Activations(const Tensor& left, const BytePanels& weights)
      : rows_(static_cast<size_t>(left.shape()[1])),
        length_(weights.depth / (weights.runSteps + 1) * weights.runSteps * kStepLevels),
        bytes_(Tensor::zeros(DType::UInt8,
                             {static_cast<int64_t>(roundUp(rows_, kTileRows)), static_cast<int64_t>(length_)})) {
    std::vector<int16_t> levels(length_);
    const auto words = static_cast<size_t>(left.shape()[2]);
    for (size_t row = 0; row < rows_ && !hasTooManyOutliers(); ++row) {
      std::memcpy(levels.data(), left.data<float>() + static_cast<int64_t>(row) * left.strides()[1],
                  words * sizeof(float));
      addRow(levels, weights.limit,
             bytes_.data() + row / kTileRows * kTileRows * length_ + row % kTileRows * kStepLevels);
    }
  }

  bool hasTooManyOutliers() const { return outliers_.size() * kOutlierCost > rows_ * length_; }

  void multiply(const GemmTile& tile, const BytePanels& weights) const {
    for (size_t column = 0; column < tile.columns; column += kPanelColumns)
      multiplyPanel(tile, weights.runSteps, weights.panel(0, tile.column + column), column);
    for (size_t row = 0; row < tile.rows; ++row) {
      for (size_t i = starts_[tile.row + row]; i < starts_[tile.row + row + 1]; ++i)
        addOutlier(outliers_[i], tile, weights, rowOf(tile, row));
    }
  }

 private:
  void addRow(const std::vector<int16_t>& levels, int16_t limit, uint8_t* to) {
    constexpr size_t kShorts = 8;
    const v128_t limits = wasm_i16x8_splat(limit);
    const v128_t middle = wasm_i16x8_splat(hidden(kMiddle));
    const v128_t ones = wasm_i16x8_splat(hidden<int16_t>(1));
    Ints sums{};
    for (uint32_t k = 0; k < length_; k += kShorts) {
      const v128_t some = wasm_v128_load(levels.data() + k);
      const v128_t beyond = wasm_i16x8_gt(wasm_i16x8_abs(some), limits);
      const v128_t near = wasm_i16x8_add(wasm_v128_andnot(some, beyond), middle);
      const v128_t bytes = wasm_i8x16_narrow_i16x8(near, near);
      wasm_v128_store32_lane(to + k * kTileRows, bytes, 0);
      wasm_v128_store32_lane(to + (k + kStepLevels) * kTileRows, bytes, 1);
      sums = wasm_i32x4_add(sums, wasm_i32x4_dot_i16x8(some, ones));
      for (uint32_t lanes = wasm_i16x8_bitmask(beyond); lanes != 0; lanes &= lanes - 1) {
        const uint32_t place = k + static_cast<uint32_t>(__builtin_ctz(lanes));
        outliers_.push_back({place, levels[place]});
      }
    }
    sums_.push_back(static_cast<int32_t>(int64_t{sums[0]} + sums[1] + sums[2] + sums[3]));
    starts_.push_back(outliers_.size());
  }

  [[gnu::noinline]] void multiplyPanel(const GemmTile& tile, size_t runSteps, const float* panel, size_t column) const {
    // Volatile, to leave the registers to the runs' sums.
    std::array<volatile v128_t, 2 * kTileRows> totals;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (size_t row = 0; row < kTileRows; ++row) {
      const size_t index = tile.row + std::min(row, tile.rows - 1);

      for (size_t half = 0; half < 2; ++half)
        totals[2 * row + half] = wasm_i32x4_mul(wasm_v128_load(panel + half * kLanes), wasm_i32x4_splat(sums_[index]));
    }
    const v128_t ones = wasm_i16x8_splat(hidden<int16_t>(1));
    panel += kPanelColumns;
    const auto* steps = reinterpret_cast<const uint32_t*>(bytes_.data() + tile.row * length_);
    for (const uint32_t* last = steps + length_; steps < last;) {
      std::array<v128_t, 2 * kTileRows> sums{};
      for (size_t i = 0; i < sums.size(); ++i) sums[i] = wasm_v128_load(panel + i % 2 * kLanes);
      panel += kPanelColumns;
#pragma nounroll
      for (const uint32_t* end = steps + runSteps * kTileRows; steps < end;
           steps += kTileRows, panel += kPanelColumns) {
        for (size_t i = 0; i < sums.size(); ++i) {
          const v128_t weights = wasm_v128_load(panel + i % 2 * kLanes);
          sums[i] = wasm_i16x8_add(sums[i], dotOfBytes(weights, wasm_v128_load32_splat(steps + i / 2)));
        }
      }
      for (size_t i = 0; i < sums.size(); ++i)
        totals[i] = wasm_i32x4_add(totals[i], wasm_i32x4_dot_i16x8(sums[i], ones));
    }
    for (size_t i = 0; i < 2 * tile.rows; ++i) wasm_v128_store(rowOf(tile, i / 2) + column + i % 2 * kLanes, totals[i]);
  }

  static void addOutlier(Outlier outlier, const GemmTile& tile, const BytePanels& weights, float* sums) {
    const size_t step = outlier.k / kStepLevels;
    const float* row = weights.panel(0, tile.column) + (2 + step + step / weights.runSteps) * kPanelColumns;
    const v128_t pick = wasm_i32x4_splat(1 << (outlier.k % kStepLevels * 8));
    const v128_t level = wasm_i16x8_splat(outlier.level);
    const size_t panelWords = weights.panelWords;
    for (const float* end = sums + tile.columns; sums < end; sums += kPanelColumns, row += panelWords) {
      for (size_t i = 0; i < kPanelColumns; i += kLanes) {
        const v128_t products = wasm_i32x4_dot_i16x8(dotOfBytes(wasm_v128_load(row + i), pick), level);
        wasm_v128_store(sums + i, wasm_i32x4_add(wasm_v128_load(sums + i), products));
      }
    }
  }

  size_t rows_;
  /// Of a row, in whole runs.
  size_t length_;
  /// Tile by tile, and in each step by step.
  Tensor bytes_;
  std::vector<int32_t> sums_;
  std::vector<Outlier> outliers_;
  /// Of each row's outliers.
  std::vector<size_t> starts_ = {0};
};

std::shared_ptr<const BytePanels> packInRuns(const Tensor& weights, const Tensor& zeroPoints, size_t steps) {
  const int64_t offset = weights.dtype() == DType::UInt8 ? 128 : 0;
  const std::unique_ptr<Matrix> matrix = matrixOf(weights, scalarOf(DType::Int32, offset));
  const size_t runs = divideUp(matrix->depth, 2 * steps);
  auto packed = std::make_shared<BytePanels>(1, runs * (steps + 1), matrix->columns);
  const std::vector<int64_t> points = elementsOf<int64_t>(zeroPoints.rowMajor());
  constexpr size_t kColumns = 4 * Matrix::kBand;
  const Scratch pairs(matrix->panelFloats(kColumns), 1);
  Ints largest = {1, 1, 1, 1};
  for (size_t column = 0; column < matrix->columns; column += kLanes) {
    const size_t place = column % kColumns;
    if (place == 0) matrix->pack({0, column, std::min(kColumns, matrix->columns - column), nullptr}, pairs.of(0));
    const float* from = pairs.of(0) + matrix->panelFloats(place - place % kPanelColumns) + place % kPanelColumns;
    float* to = packed->panel(0, column) + column % kPanelColumns;
    Ints lacking{};
    for (size_t i = 0; i < kLanes; ++i)
      lacking[i] = static_cast<int32_t>(offset - points[(column + i) % points.size()]);
    wasm_v128_store(to, lacking);
    for (size_t run = 0, first = 0; run < runs; ++run, first += 2 * steps) {
      largest = wasm_i32x4_max(largest, packRun(from + (first + 1) * kPanelColumns, matrix->depth - first, steps,
                                                to + (run * (steps + 1) + 1) * kPanelColumns));
    }
  }
  const int32_t magnitude = std::max({largest[0], largest[1], largest[2], largest[3]});
  packed->runSteps = steps;
  packed->limit = static_cast<int16_t>(std::min(kMiddle - 1, INT16_MAX / magnitude));
  return packed;
}

}  // namespace

std::shared_ptr<const Packed> packBytes(const Tensor& weights, const Tensor& zeroPoints) {
  const std::shared_ptr<const BytePanels> packed = packInRuns(weights, zeroPoints, kLongRun);
  return packed->limit >= kLeastLimit ? packed : packInRuns(weights, zeroPoints, kShortRun);
}

bool multiplyBytes(const Tensor& left, const Packed& right, const Destination& destination) {
  const auto& weights = static_cast<const BytePanels&>(right);
  const Activations activations(left, weights);
  if (activations.hasTooManyOutliers()) return false;
  runGemm({1, static_cast<size_t>(left.shape()[1]), 1}, weights, destination,
          [&](const GemmTile& tile) { activations.multiply(tile, weights); });
  return true;
}

}  // namespace relayscope::simd
