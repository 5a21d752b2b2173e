#include "core/backend/simd/winograd_planes.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace relayscope::simd::winograd {
namespace {

constexpr size_t kMostPlanes = 36;
/// What a block of tiles, before and after the products, may take of the second-level cache.
constexpr size_t kBlockWords = 112 * 1024;
/// Tiles are transformed back by this many words of a plane, so that the rest of the group gets long runs.
constexpr size_t kRunWords = 512;

}  // namespace

Planes::Planes(std::vector<size_t> depths, size_t outputs, size_t tiles, const Arithmetic& arithmetic)
    : depths_(std::move(depths)), outputs_(outputs), tiles_(tiles), arithmetic_(arithmetic) {
  for (const size_t depth : depths_) starts_.push_back(starts_.back() + (depth + 1) * roundUp(outputs, kPanelColumns));
  const size_t tileWords = std::accumulate(depths_.begin(), depths_.end(), depths_.size() * outputs);
  // Each block reads all the weights. Small ones cost little to read again, and small blocks stay nearer in the cache.
  const size_t most = std::max(std::min(kBlockWords, starts_.back()) / tileWords, 4 * kTileRows);
  blockTiles_ = roundUp(divideUp(tiles, divideUp(tiles, most)), kTileRows);
}

Packed Planes::pack(const std::function<void(size_t column, float* const* rows)>& fill) const {
  // The planes differ in depth, so they take their places one after another in a single matrix's memory.
  Packed packed(1, std::accumulate(depths_.begin(), depths_.end(), depths_.size() - 1), outputs_);
  float* words = packed.words.data<float>();
  parallelFor(divideUp(outputs_, kPanelColumns), static_cast<double>(starts_.back()),
              [&](size_t panel, size_t /*thread*/) {
                std::array<float*, kMostPlanes> rows{};
                for (size_t plane = 0; plane < depths_.size(); ++plane) {
                  float* bias = words + starts_[plane] + panel * (depths_[plane] + 1) * kPanelColumns;
                  rows[plane] = std::fill_n(bias, kPanelColumns, 0.0F);
                }
                fill(panel * kPanelColumns, rows.data());
              });
  return packed;
}

void Planes::run(const Packed& weights, const TransformInput& transformInput,
                 const TransformOutput& transformOutput) const {
  // Threads take whole blocks if there are enough, and else share the stages of each.
  const size_t blocks = divideUp(tiles_, blockTiles_);
  const bool byBlock = blocks >= 3 * threadCount();
  const Scratch scratch(depths_.size() * (inputStep() + productStep()), byBlock ? threadCount() : 1);
  const double operations = static_cast<double>(blockTiles_) * static_cast<double>(starts_.back());
  const size_t runTiles = divideUp(kRunWords, outputs_);
  const float* packed = weights.words.data<float>();
  parallelFor(blocks, byBlock ? operations * static_cast<double>(blocks) : 0, [&](size_t block, size_t owner) {
    const size_t first = block * blockTiles_;
    const size_t count = std::min(blockTiles_, tiles_ - first);
    float* inputs = scratch.of(owner);
    float* products = inputs + depths_.size() * inputStep();
    parallelFor(count, operations,
                [&](size_t tile, size_t /*thread*/) { transformInput(first + tile, inputs + tile * depths_[0]); });
    parallelFor(depths_.size(), operations, [&](size_t plane, size_t /*thread*/) {
      multiply(inputs + plane * inputStep(), count, packed + starts_[plane], depths_[plane],
               products + plane * productStep());
    });
    // Only one of the two loops is shared, and the other's thread is 0.
    parallelFor(divideUp(count, runTiles), operations, [&](size_t run, size_t thread) {
      const size_t tile = run * runTiles;
      transformOutput(first + tile, std::min(runTiles, count - tile), products + tile * outputs_, owner + thread);
    });
  });
}

void Planes::multiply(const float* rows, size_t count, const float* weights, size_t depth, float* products) const {
  // Few rows meet each weight, so a panel is used up while it is in the first-level cache.
  const size_t width = roundUp(divideUp(4096, depth), kPanelColumns);
  for (size_t column = 0; column < outputs_; column += width) {
    for (size_t row = 0; row < count; row += kTileRows) {
      arithmetic_.gemm(std::min(kTileRows, count - row), std::min(width, outputs_ - column), depth * sizeof(float),
                       rows + row * depths_[0], depths_[0] * sizeof(float), weights + column * (depth + 1),
                       products + row * outputs_ + column, outputs_ * sizeof(float), kPanelColumns * sizeof(float),
                       &xnn::kNoParameters);
    }
  }
}

Squares::Squares(const ConvolutionGeometry& geometry, size_t side)
    : rows_(geometry.window[0]),
      columns_(geometry.window[1]),
      side_(side),
      outputs_(static_cast<size_t>(geometry.outputChannels)),
      batches_(static_cast<size_t>(geometry.batch)),
      down_(divideUp(static_cast<size_t>(rows_.output), side)),
      across_(divideUp(static_cast<size_t>(columns_.output), side)) {}

bool Squares::suit(const ConvolutionGeometry& geometry) {
  const auto suits = [](const WindowAxis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1 && axis.output >= 4;
  };
  return geometry.groups == 1 && geometry.window.size() == 2 && suits(geometry.window[0]) && suits(geometry.window[1]);
}

void Squares::locateInputs(size_t tile, const float* image, size_t pixelWords, const float* zeros,
                           const float** pixels) const {
  const int64_t top = static_cast<int64_t>(tile / across_ % down_ * side_) - rows_.before;
  const int64_t left = static_cast<int64_t>(tile % across_ * side_) - columns_.before;
  const int64_t points = static_cast<int64_t>(side_) + 2;
  const int64_t rowsBefore = static_cast<int64_t>(tile / across_ / down_) * rows_.input;
  for (int64_t row = top; row < top + points; ++row) {
    const int64_t width = row >= 0 && row < rows_.input ? columns_.input : 0;
    for (int64_t column = left; column < left + points; ++column) {
      const auto pixel = static_cast<size_t>((rowsBefore + row) * columns_.input + column);
      *pixels++ = column >= 0 && column < width ? image + pixel * pixelWords : zeros;
    }
  }
}

Squares::Place Squares::placeOf(size_t tile) const {
  const auto height = static_cast<size_t>(rows_.output);
  const size_t row = tile / across_ % down_ * side_;
  const size_t column = tile % across_ * side_;
  return {(tile / across_ / down_ * height + row) * rowPixels() + column, std::min(side_, height - row),
          std::min(side_, rowPixels() - column)};
}

}  // namespace relayscope::simd::winograd
