// The way through a matrix of quantised levels whose columns lie in one piece, with the lowest bits first. Each block
// along the depth has a scale and a zero point.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <optional>

#include "core/backend/simd/matrix_walks.h"

namespace relayscope::simd {

/// The scales or the zero points of blocks: a matrix with a row for each block, or else one value.
class BlockValues {
 public:
  struct Band {
    /// It is read each time: a value that was held would take a sum's register.
    Floats at(size_t block, size_t quad) const {
      return *reinterpret_cast<const volatile Floats*>(first + block * rowStep + quad / 2 * panelStep +
                                                       quad % 2 * kLanes);
    }

    float* first;
    size_t rowStep;
    size_t panelStep;
  };

  explicit BlockValues(std::unique_ptr<Matrix> matrix) : matrix_(std::move(matrix)) {}
  explicit BlockValues(float value) : value_(value) {}

  size_t scratchFloats() const { return matrix_ ? panelFloats() + matrix_->scratchFloats : Matrix::kBand; }

  Band along(size_t column, float* scratch) const {
    if (!matrix_) {
      std::fill_n(scratch, Matrix::kBand, value_);
      return {scratch, 0, kPanelColumns};
    }
    matrix_->pack({0, column, Matrix::kBand, scratch + panelFloats()}, scratch);
    return {scratch + kPanelColumns, kPanelColumns, matrix_->panelFloats(1)};
  }

 private:
  size_t panelFloats() const { return matrix_->panelFloats(Matrix::kBand); }

  std::unique_ptr<Matrix> matrix_;
  float value_ = 0;
};

struct Levels {
  BlockValues scales;
  /// A level's zero point is the sum of these two.
  std::optional<BlockValues> zeroPoints;
  float commonZero;
  /// A block has 2 to this power of levels.
  size_t blockShift;
  /// The bits that make a signed byte unsigned.
  uint8_t flipped = 0;
};

/// A stretch of the depth is first transposed, so that a lane has a column's levels. Masked out beside an exponent that
/// makes its last bit count as 1, a level is then a float already, too great by a power of two.
template <size_t kBits, bool kHasZeroPoints>
class LevelWalk final : public BandWalk<LevelWalk<kBits, kHasZeroPoints>, OfFloats> {
 public:
  static constexpr bool kTakesDistantColumns = false;

  LevelWalk(Lines columns, Levels levels) : columns_(std::move(columns)), levels_(std::move(levels)) {
    if (kHasZeroPoints && !levels_.zeroPoints) levels_.zeroPoints.emplace(0.0F);
    this->scratchFloats =
        kStretchFloats + levels_.scales.scratchFloats() + (kHasZeroPoints ? levels_.zeroPoints->scratchFloats() : 0);
    for (size_t place = 0; place < kPlaces; ++place) {
      const auto excess = static_cast<float>(1U << (23 - place * kBits));
      masks_[place] = wasm_u32x4_splat(std::bit_cast<uint32_t>(excess) | ((1U << kBits) - 1) << (place * kBits));
      zeros_[place] = splat(excess + levels_.commonZero);
    }
  }

  template <class Sink>
  [[gnu::always_inline]] void walk(const Matrix::Range& range, size_t column, size_t /*spacing*/, Sink& sink) const {
    float* room = range.scratch + kStretchFloats;
    const BlockValues::Band scales = levels_.scales.along(column, room);
    const BlockValues::Band points =
        kHasZeroPoints ? levels_.zeroPoints->along(column, room + levels_.scales.scratchFloats()) : scales;
    const size_t depth = this->depth;
    const size_t blockShift = levels_.blockShift;
    const size_t part = Matrix::partOf(depth);
    // The processor fetches ahead only for reads in the order of their addresses, which those of sixteen short columns
    // are not, and WebAssembly has no instruction to prefetch. So the columns further on are touched in that order.
    const auto length = static_cast<size_t>(columns_.lineBytes);
    const size_t distance = std::max(kAheadBytes, Matrix::kBand * length);
    const bool hasMore = distance + Matrix::kBand * (length + sizeof(v128_t)) <= (columns_.count - column) * length;
    const volatile uint8_t* ahead = columns_.at(range.batch, column) + (hasMore ? distance : 0);
    size_t partEnd = std::min(part, depth);
    for (size_t first = 0; first < depth; first += kStretch) {
      const size_t end = std::min(first + kStretch, depth);
      transposeStretch(range, column, first, end);
      const std::array masks = masks_;
      const std::array zeros = zeros_;
      const v128_t exponent = exponent_;
      const auto* bytes = reinterpret_cast<const uint8_t*>(range.scratch);
      for (size_t k = first; k < end;) {
        const size_t block = k >> blockShift;
        const size_t last = std::min(std::min(end, partEnd), (block + 1) << blockShift);
        if (hasMore) touch(ahead, k, last);
#pragma nounroll
        for (; k < last; k += kLanes) {
          for (size_t done = 0; done < kLanes; done += kPlaces) {
            std::array<decltype(sink.at(k)), kPlaces> steps{};
            for (size_t place = 0; place < kPlaces; ++place) steps[place] = sink.at(k + done + place);
            for (size_t quad = 0; quad < kQuads; ++quad) {
              const v128_t lanes =
                  wasm_v128_or(wasm_v128_load(bytes + done * kBits / 8 + quad * sizeof(v128_t)), exponent);
              const Floats point = kHasZeroPoints ? points.at(block, quad) : splat(0);
              const Floats scale = scales.at(block, quad);
              for (size_t place = 0; place < kPlaces; ++place) {
                const Floats level = floatsOf(wasm_v128_and(lanes, masks[place])) - zeros[place];
                sink.take(steps[place], quad, (level - point) * scale);
              }
              sink.endQuad(quad);
            }
          }
          // On to the lanes' next bytes, or after their last to the next vectors.
          bytes += kStepBytes;
          if (reinterpret_cast<uintptr_t>(bytes) % sizeof(float) == 0) bytes += kQuads * sizeof(v128_t) - sizeof(float);
        }
        if (k < partEnd) continue;
        sink.endPart();
        partEnd = std::min(partEnd + part, depth);
      }
    }
  }

 private:
  /// The levels that are taken from one load.
  static constexpr size_t kPlaces = kBits == 2 ? 4 : 2;
  static constexpr size_t kStepBytes = kLanes * kBits / 8;
  static constexpr size_t kAheadBytes = 8192;
  /// The steps of the depth in which a band reads a line of the cache.
  static constexpr size_t kLineLevels = 64 * 8 / kBits / Matrix::kBand;
  static constexpr size_t kStretch = 3072 / kBits;
  static constexpr size_t kStretchFloats = kStretch * kBits / 32 * Matrix::kBand + kLanes;

  static void touch(const volatile uint8_t* ahead, size_t first, size_t end) {
#pragma nounroll
    for (size_t k = first; k < end; k += kLineLevels) {
      [[maybe_unused]] const uint8_t touched = ahead[k * kBits / 8 * Matrix::kBand];
    }
  }

  [[gnu::noinline]] void transposeStretch(const Matrix::Range& range, size_t column, size_t first, size_t end) const {
    const size_t from = first * kBits / 8;
    const size_t to = divideUp(end * kBits, 8);
    const v128_t flipped = wasm_u8x16_splat(levels_.flipped);
#pragma nounroll
    for (size_t quad = 0; quad < kQuads; ++quad) {
      const std::array<const uint8_t*, kLanes> starts = columns_.four(range.batch, column + quad * kLanes);
      float* lanes = range.scratch + quad * kLanes;
#pragma nounroll
      for (size_t offset = from; offset < to; offset += sizeof(v128_t), lanes += kLanes * Matrix::kBand) {
        const auto read = [&](size_t i) { return wasm_v128_load(starts[i] + offset); };
        const std::array<v128_t, kLanes> four = transposed(read(0), read(1), read(2), read(3));
        for (size_t i = 0; i < kLanes; ++i)
          wasm_v128_store(lanes + i * Matrix::kBand, kBits == 8 ? wasm_v128_xor(four[i], flipped) : four[i]);
      }
    }
  }

  Lines columns_;
  Levels levels_;
  std::array<v128_t, kPlaces> masks_{};
  std::array<Floats, kPlaces> zeros_{};
  v128_t exponent_ = wasm_i32x4_splat(0x7f800000);
};

}  // namespace relayscope::simd
