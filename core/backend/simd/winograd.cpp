// 3x3 convolution by Winograd's method: tiles of the image and the filters are transformed, multiplied point by point
// as matrices, and transformed back, with four ninths of the multiplications.
#include <algorithm>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/winograd_check.h"
#include "core/backend/simd/winograd_transforms.h"

namespace relayscope::simd {
namespace {

using winograd::kOutputs;
using winograd::kPoints;
using winograd::transformSquare;

constexpr size_t kPlanes = kPoints * kPoints;
constexpr int64_t kLeastChannels = 32;
/// With fewer tiles than this, reading the larger transformed weights takes longer than the arithmetic that they save.
constexpr size_t kLeastTiles = 12;
/// What a block of tiles, before and after the products, may take of the second-level cache.
constexpr size_t kBlockFloats = 112 * 1024;

size_t tilesAlong(const WindowAxis& axis) { return divideUp(static_cast<size_t>(axis.output), kOutputs); }

size_t tileCount(const ConvolutionGeometry& geometry) {
  return static_cast<size_t>(geometry.batch) * tilesAlong(geometry.window[0]) * tilesAlong(geometry.window[1]);
}

class Winograd final : public ConvolutionMethod {
 public:
  explicit Winograd(const ConvolutionGeometry& geometry)
      : window_(geometry.window),
        inputs_(static_cast<size_t>(geometry.inputChannels)),
        outputs_(static_cast<size_t>(geometry.outputChannels)),
        tiles_(tileCount(geometry)),
        zeros_(Tensor::zeros(DType::Float32, {geometry.inputChannels})) {
    const size_t most = std::max(kBlockFloats / kPlanes / (inputs_ + outputs_), 4 * kTileRows);
    blockTiles_ = roundUp(divideUp(tiles_, divideUp(tiles_, most)), kTileRows);
  }

  std::string_view run(const Tensor& image, const WeightSource& source, const Destination& destination) override {
    const auto untransformed = source(Packing::WinogradCheck, WinogradCheck::packFilters);
    if (untransformed->columns == 0) return {};
    const auto weights = source(Packing::Winograd, [&](const Tensor& filters) { return transformFilters(filters); });
    const Tensor dense = image.rowMajor();
    const WinogradCheck check(window_, dense, *untransformed);
    const Job job = {dense.data<float>(), *weights, check, destination};

    // Threads take whole blocks if there are enough, and else share the stages of each.
    const size_t blocks = divideUp(tiles_, blockTiles_);
    const bool byBlock = blocks >= 3 * threadCount();
    const Scratch scratch(kPlanes * (planeFloats(inputs_) + planeFloats(outputs_)), byBlock ? threadCount() : 1);
    parallelFor(blocks, byBlock ? blockOperations() * static_cast<double>(blocks) : 0,
                [&](size_t block, size_t thread) { runBlock(job, block * blockTiles_, scratch.of(thread), thread); });
    return "xnnpack.gemm-winograd";
  }

 private:
  struct Job {
    const float* image;
    const Packed& weights;
    const WinogradCheck& check;
    const Destination& destination;
  };

  struct Corner {
    size_t batch;
    int64_t row;
    int64_t column;
  };

  /// The padding keeps the planes from falling on the same cache sets.
  size_t planeFloats(size_t channels) const { return blockTiles_ * channels + 16; }
  double blockOperations() const {
    return static_cast<double>(kPlanes * blockTiles_) * static_cast<double>(inputs_ * outputs_);
  }

  Corner cornerOf(size_t tile) const {
    const size_t across = tilesAlong(window_[1]);
    const size_t down = tilesAlong(window_[0]);
    return {tile / across / down, static_cast<int64_t>(tile / across % down * kOutputs),
            static_cast<int64_t>(tile % across * kOutputs)};
  }

  Packed transformFilters(const Tensor& filters) const {
    // Panels whose rows go channel by channel, nine taps each: how weights are usually stored.
    const Tensor byChannel = filters.transposed({0, 3, 1, 2});
    const Packed plain = packMatrices(byChannel.reshaped({1, filters.shape()[0], filters.shape()[3], 3, 3}));
    Packed packed(kPlanes, inputs_, outputs_);
    parallelFor(
        divideUp(outputs_, kPanelColumns), static_cast<double>(packed.words.size()),
        [&](size_t panel, size_t /*thread*/) {
          const float* from = plain.panel(0, panel * kPanelColumns) + kPanelColumns;
          float* to = packed.panel(0, panel * kPanelColumns) + kPanelColumns;
          for (size_t channel = 0; channel < inputs_; ++channel, from += 9 * kPanelColumns, to += kPanelColumns) {
            for (size_t half = 0; half < kPanelColumns; half += kLanes) {
              transformSquare(
                  winograd::ofFilter,
                  [&](size_t row, size_t column) { return load(from + (row * 3 + column) * kPanelColumns + half); },
                  [&, step = packed.matrixWords](size_t row, size_t column, Floats value) {
                    store(to + (row * kPoints + column) * step + half, value);
                  });
            }
          }
        });
    return packed;
  }

  void runBlock(const Job& job, size_t first, float* scratch, size_t owner) const {
    const size_t count = std::min(blockTiles_, tiles_ - first);
    float* products = scratch + kPlanes * planeFloats(inputs_);
    parallelFor(count, blockOperations(), [&](size_t tile, size_t /*thread*/) {
      transformInput(job.image, cornerOf(first + tile), scratch + tile * inputs_);
    });
    parallelFor(kPlanes, blockOperations(), [&](size_t plane, size_t /*thread*/) {
      multiplyPlane(scratch + plane * planeFloats(inputs_), count, job.weights, plane,
                    products + plane * planeFloats(outputs_));
    });
    // Only one of the two loops is shared, and the other's thread is 0.
    parallelFor(count, blockOperations(), [&](size_t tile, size_t thread) {
      transformOutput(products + tile * outputs_, cornerOf(first + tile), job, owner + thread);
    });
  }

  void transformInput(const float* image, Corner corner, float* planes) const {
    std::array<const float*, kPlanes> pixels{};
    for (size_t i = 0; i < kPlanes; ++i) {
      const std::optional<size_t> pixel = pixelAt(window_, corner.batch, corner.row + static_cast<int64_t>(i / kPoints),
                                                  corner.column + static_cast<int64_t>(i % kPoints));
      pixels[i] = pixel ? image + *pixel * inputs_ : zeros_.data<float>();
    }
    const size_t step = planeFloats(inputs_);
    for (size_t channel = 0, channels = inputs_; channel < channels; channel += kLanes) {
      transformSquare(
          winograd::ofInput, [&](size_t row, size_t column) { return load(pixels[row * kPoints + column] + channel); },
          [&](size_t row, size_t column, Floats value) {
            store(planes + (row * kPoints + column) * step + channel, value);
          });
    }
  }

  void multiplyPlane(const float* tiles, size_t count, const Packed& weights, size_t plane, float* products) const {
    // Few rows meet each weight, so a panel is used up while it is in the first-level cache.
    const size_t width = roundUp(divideUp(4096, inputs_), kPanelColumns);
    for (size_t column = 0; column < outputs_; column += width) {
      for (size_t row = 0; row < count; row += kTileRows) {
        xnn::kGemm(std::min(kTileRows, count - row), std::min(width, outputs_ - column), inputs_ * sizeof(float),
                   tiles + row * inputs_, inputs_ * sizeof(float), weights.panel(plane, column),
                   products + row * outputs_ + column, outputs_ * sizeof(float), kPanelColumns * sizeof(float),
                   &xnn::kNoParameters);
      }
    }
  }

  void transformOutput(const float* planes, Corner corner, const Job& job, size_t thread) const {
    const size_t height = std::min(kOutputs, static_cast<size_t>(window_[0].output - corner.row));
    const size_t width = std::min(kOutputs, static_cast<size_t>(window_[1].output - corner.column));
    const int64_t pixel =
        (static_cast<int64_t>(corner.batch) * window_[0].output + corner.row) * window_[1].output + corner.column;
    const size_t channels = outputs_;
    const size_t first = static_cast<size_t>(pixel) * channels;
    const size_t rowFloats = static_cast<size_t>(window_[1].output) * channels;
    const size_t step = planeFloats(channels);
    float* output = job.destination.data() + first;
    for (size_t channel = 0; channel < channels; channel += kLanes) {
      transformSquare(
          winograd::toOutput,
          [&](size_t row, size_t column) { return load(planes + (row * kPoints + column) * step + channel); },
          [&](size_t row, size_t column, Floats value) {
            if (row < height && column < width) store(output + row * rowFloats + column * channels + channel, value);
          });
    }
    for (size_t row = 0; row < height; ++row) {
      for (size_t column = 0; column < width; ++column) {
        job.check.mend(corner.batch, corner.row + static_cast<int64_t>(row),
                       corner.column + static_cast<int64_t>(column), output + row * rowFloats + column * channels);
      }
      job.destination.finish(first + row * rowFloats, width * channels, thread);
    }
  }

  Window window_;
  size_t inputs_;
  size_t outputs_;
  size_t tiles_;
  size_t blockTiles_;
  Tensor zeros_;
};

}  // namespace

std::unique_ptr<ConvolutionMethod> makeWinograd(const ConvolutionGeometry& geometry) {
  const auto suitsAxis = [](const WindowAxis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1 && axis.output >= 4;
  };
  const auto suitsChannels = [](int64_t channels) { return channels >= kLeastChannels && channels % kLanes == 0; };
  if (geometry.groups != 1 || geometry.window.size() != 2 || !suitsAxis(geometry.window[0]) ||
      !suitsAxis(geometry.window[1]) || !suitsChannels(geometry.inputChannels) ||
      !suitsChannels(geometry.outputChannels)) {
    return nullptr;
  }
  return tileCount(geometry) >= kLeastTiles ? std::make_unique<Winograd>(geometry) : nullptr;
}

}  // namespace relayscope::simd
