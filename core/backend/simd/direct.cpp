// Dense and grouped convolution as one matrix product, whose left operand is read through a table of windows.
#include <algorithm>
#include <optional>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/gemm.h"
#include "core/backend/simd/window_table.h"

namespace relayscope::simd {
namespace {

/// With fewer channels than this, a microkernel spends its time going from tap to tap.
constexpr int64_t kFewChannels = 16;

bool isPointwise(const WindowAxis& axis) {
  return axis.size == 1 && axis.stride == 1 && axis.before == 0 && axis.after == 0;
}

class Direct final : public ConvolutionMethod {
 public:
  Direct(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic)
      : geometry_(geometry),
        arithmetic_(arithmetic),
        window_(geometry.window),
        channels_(static_cast<size_t>(geometry.inputChannels)),
        tapWords_(channels_ / static_cast<size_t>(geometry.groups)) {
    // Once the padding of the last axis is written out, a whole row of the window lies in one piece and is one tap.
    WindowAxis& last = window_.back();
    joinsRows_ = geometry.groups == 1 && geometry.inputChannels < kFewChannels && last.size > 1 && last.dilation == 1 &&
                 std::min(last.before, last.after) >= 0 && std::max(last.before, last.after) <= last.size;
    if (!joinsRows_) return;
    tapWords_ *= static_cast<size_t>(last.size);
    last = {.input = last.before + last.input + last.after, .output = last.output, .stride = last.stride};
  }

  std::string_view run(const Tensor& image, const WeightSource& source, const Destination& destination) override {
    const auto weights = source(Packing::Convolution, [&](const Tensor& filters) {
      Shape shape = filters.shape();
      shape[0] /= geometry_.groups;
      shape.insert(shape.begin(), geometry_.groups);
      return packMatrices(filters.reshaped(shape));
    });
    if (!canMultiplyPadding(geometry_, arithmetic_, *weights)) return {};
    const Tensor dense = joinsRows_ ? withPaddedRows(image) : image.rowMajor();
    if (!joinsRows_ && std::all_of(window_.begin(), window_.end(), isPointwise)) {
      multiplyPixels(dense, *weights, destination);
      return arithmetic_.gemmName;
    }
    multiplyWindows(dense, *weights, destination);
    return arithmetic_.indirectGemmName;
  }

 private:
  Tensor withPaddedRows(const Tensor& image) const {
    Shape shape = image.shape();
    shape[shape.size() - 2] = window_.back().input;
    Tensor padded = Tensor::zeros(DType::Float32, shape);
    copyElements(
        image, padded.view(image.shape(), padded.strides(), geometry_.window.back().before * geometry_.inputChannels));
    return padded;
  }

  void multiplyPixels(const Tensor& image, const Packed& weights, const Destination& destination) const {
    const float* pixels = image.data<float>();
    runGemm({1, image.size() / channels_, static_cast<size_t>(geometry_.groups)}, weights, destination,
            [&](const GemmTile& tile) {
              arithmetic_.gemm(tile.rows, tile.columns, tapWords_ * sizeof(float),
                               pixels + tile.row * channels_ + tile.group * tapWords_, channels_ * sizeof(float),
                               weights.panel(tile.group, tile.column), tile.output, tile.outputRowBytes,
                               kPanelColumns * sizeof(float), &xnn::kNoParameters);
            });
  }

  void multiplyWindows(const Tensor& image, const Packed& weights, const Destination& destination) {
    const size_t taps = productOf(window_, &WindowAxis::size);
    if (!table_) table_.emplace(window_, channels_, kTileRows, taps, tapWords_);
    const WindowTable& table = *table_;
    const float* pixels = image.data<float>();
    const GemmShape shape = {static_cast<size_t>(geometry_.batch), productOf(window_, &WindowAxis::output),
                             static_cast<size_t>(geometry_.groups)};
    const size_t imageWords = image.size() / shape.batches;
    runGemm(shape, weights, destination, [&](const GemmTile& tile) {
      arithmetic_.indirectGemm(tile.rows, tile.columns, tapWords_ * sizeof(float), taps * kTileRows * sizeof(void*),
                               table.at(tile.row), weights.panel(tile.group, tile.column), tile.output,
                               tile.outputRowBytes, kPanelColumns * sizeof(float),
                               WindowTable::offsetFor(pixels + tile.batch * imageWords + tile.group * tapWords_),
                               table.zero(), &xnn::kNoParameters);
    });
  }

  ConvolutionGeometry geometry_;
  const Arithmetic& arithmetic_;
  Window window_;
  size_t channels_;
  /// The words that one entry of the table stands for.
  size_t tapWords_;
  bool joinsRows_;
  std::optional<WindowTable> table_;
};

}  // namespace

std::unique_ptr<ConvolutionMethod> makeDirect(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic) {
  return std::make_unique<Direct>(geometry, arithmetic);
}

}  // namespace relayscope::simd
