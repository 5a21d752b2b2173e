// Dense and grouped convolution as one matrix product, whose left operand is read through a table of windows.
#include <algorithm>
#include <optional>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/gemm.h"
#include "core/backend/simd/window_table.h"

namespace relayscope::simd {
namespace {

/// With fewer bytes to a pixel than this, a microkernel spends its time going from tap to tap.
constexpr size_t kFewBytes = 64;

/// The microkernels read whole words. A tap with an odd number of int16s takes in a neighbour, whose weight is zero.
class Direct final : public ConvolutionMethod {
 public:
  Direct(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic)
      : geometry_(geometry),
        arithmetic_(arithmetic),
        window_(geometry.window),
        integers_(&arithmetic == &kIntegerArithmetic),
        elementBytes_(integers_ ? sizeof(int16_t) : sizeof(float)),
        pixelBytes_(static_cast<size_t>(geometry.inputChannels) * elementBytes_),
        tapBytes_(pixelBytes_ / static_cast<size_t>(geometry.groups)) {
    // Once the padding of the last axis is written out, a whole row of the window lies in one piece and is one tap.
    WindowAxis& last = window_.back();
    joinsRows_ = geometry.groups == 1 && pixelBytes_ < kFewBytes && last.size > 1 && last.dilation == 1 &&
                 std::min(last.before, last.after) >= 0 && std::max(last.before, last.after) <= last.size;
    if (!joinsRows_) return;
    tapBytes_ *= static_cast<size_t>(last.size);
    last = {.input = last.before + last.input + last.after, .output = last.output, .stride = last.stride};
  }

  std::string_view run(const ConvolutionOperands& operands, const Destination& destination) override {
    const auto weights = operands.weights(Packing::Convolution, integers_ ? tapBytes_ : 0,
                                          [&](const Tensor& filters) { return pack(filters); });
    if (!integers_ && !canIgnorePadding(geometry_.window, *weights)) return {};
    const Tensor dense = joinsRows_ ? withPaddedRows(operands.image) : operands.image.rowMajor();
    if (!joinsRows_ && std::all_of(window_.begin(), window_.end(), isPointwise)) {
      multiplyPixels(dense, *weights, operands.steps, destination);
      return arithmetic_.gemmName;
    }
    multiplyWindows(dense, *weights, operands.steps, destination);
    return arithmetic_.indirectGemmName;
  }

 private:
  size_t depthBytes() const { return roundUp(tapBytes_, sizeof(float)); }

  Packed pack(Tensor filters) const {
    if (integers_) {
      const auto taps = static_cast<int64_t>(productOf(window_, &WindowAxis::size));
      filters = pairedWords(
          filters.reshaped({geometry_.outputChannels, taps, static_cast<int64_t>(tapBytes_ / elementBytes_)}));
    }
    Shape shape = filters.shape();
    shape[0] /= geometry_.groups;
    shape.insert(shape.begin(), geometry_.groups);
    return packMatrices(filters.reshaped(shape));
  }

  Tensor withPaddedRows(const Tensor& image) const {
    if (!isPadded(geometry_.window.back())) return image.rowMajor();
    Shape shape = image.shape();
    shape[shape.size() - 2] = window_.back().input;
    Tensor padded = Tensor::zeros(image.dtype(), shape);
    copyElements(
        image, padded.view(image.shape(), padded.strides(), geometry_.window.back().before * geometry_.inputChannels));
    return padded;
  }

  static void scale(const GemmTile& tile, const Packed& weights, const Steps& steps) {
    if (steps.filters == nullptr) return;
    for (size_t row = 0; row < tile.rows; ++row) {
      steps.scale(tile.output + row * (tile.outputRowBytes / sizeof(float)), tile.group * weights.columns + tile.column,
                  tile.columns);
    }
  }

  void multiplyPixels(const Tensor& image, const Packed& weights, const Steps& steps,
                      const Destination& destination) const {
    const uint8_t* pixels = image.data();
    runGemm({1, image.byteSize() / pixelBytes_, static_cast<size_t>(geometry_.groups)}, weights, destination,
            [&](const GemmTile& tile) {
              arithmetic_.gemm(tile.rows, tile.columns, depthBytes(),
                               reinterpret_cast<const float*>(pixels + tile.row * pixelBytes_ + tile.group * tapBytes_),
                               pixelBytes_, weights.panel(tile.group, tile.column), tile.output, tile.outputRowBytes,
                               kPanelColumns * sizeof(float), &xnn::kNoParameters);
              scale(tile, weights, steps);
            });
  }

  void multiplyWindows(const Tensor& image, const Packed& weights, const Steps& steps, const Destination& destination) {
    const size_t taps = productOf(window_, &WindowAxis::size);
    if (!table_)
      table_.emplace(window_, pixelBytes_ / elementBytes_, kTileRows, taps, depthBytes() / sizeof(float),
                     elementBytes_);
    const WindowTable& table = *table_;
    const size_t offset = WindowTable::offsetFor(image.data<float>());
    const GemmShape shape = {static_cast<size_t>(geometry_.batch), productOf(window_, &WindowAxis::output),
                             static_cast<size_t>(geometry_.groups)};
    const size_t imageBytes = image.byteSize() / shape.batches;
    runGemm(shape, weights, destination, [&](const GemmTile& tile) {
      arithmetic_.indirectGemm(
          tile.rows, tile.columns, depthBytes(), taps * kTileRows * sizeof(void*), table.at(tile.row),
          weights.panel(tile.group, tile.column), tile.output, tile.outputRowBytes, kPanelColumns * sizeof(float),
          offset + tile.batch * imageBytes + tile.group * tapBytes_, table.zero(), &xnn::kNoParameters);
      scale(tile, weights, steps);
    });
  }

  ConvolutionGeometry geometry_;
  const Arithmetic& arithmetic_;
  Window window_;
  bool integers_;
  size_t elementBytes_;
  size_t pixelBytes_;
  /// What one entry of the table stands for.
  size_t tapBytes_;
  bool joinsRows_;
  std::optional<WindowTable> table_;
};

}  // namespace

std::unique_ptr<ConvolutionMethod> makeDirect(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic) {
  return std::make_unique<Direct>(geometry, arithmetic);
}

}  // namespace relayscope::simd
