// Transposed convolution: a matrix product gives what each input pixel adds through each tap, and that is added in
// place. No zeros are inserted, so nothing is wasted on them and none meets a NaN.
#include <algorithm>
#include <optional>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/gemm.h"
#include "core/backend/simd/window_table.h"

namespace relayscope::simd {
namespace {

constexpr size_t kBlockFloats = 128 * 1024;

class Transposed final : public ConvolutionMethod {
 public:
  explicit Transposed(const ConvolutionGeometry& geometry)
      : geometry_(geometry),
        groups_(static_cast<size_t>(geometry.groups)),
        inputs_(static_cast<size_t>(geometry.inputChannels)),
        outputs_(static_cast<size_t>(geometry.outputChannels)),
        taps_(productOf(geometry.window, &WindowAxis::size)) {}

  std::string_view run(const ConvolutionOperands& operands, const Destination& destination) override {
    const auto weights = operands.weights(Packing::Transposed, 0, [&](const Tensor& filters) {
      const auto taps = static_cast<int64_t>(taps_);
      const int64_t outputs = geometry_.outputChannels / geometry_.groups;
      const int64_t inputs = geometry_.inputChannels / geometry_.groups;
      const Tensor byTap = filters.reshaped({geometry_.groups, outputs, taps, inputs}).transposed({0, 2, 1, 3});
      return packMatrices(byTap.reshaped({geometry_.groups, taps * outputs, inputs}));
    });
    if (!table_) {
      Window reversed = geometry_.window;
      for (WindowAxis& axis : reversed) std::swap(axis.input, axis.output);
      table_.emplace(reversed, outputs_, 1, taps_);
    }
    const Tensor dense = operands.image.rowMajor();
    const size_t pixels = productOf(geometry_.window, &WindowAxis::input);
    const size_t resultFloats = productOf(geometry_.window, &WindowAxis::output) * outputs_;
    const size_t block = std::min(pixels, roundUp(divideUp(kBlockFloats, taps_ * outputs_), kTileRows));
    const Tensor products = Tensor::uninitialized(
        DType::Float32, {static_cast<int64_t>(block), static_cast<int64_t>(taps_), geometry_.outputChannels});
    for (size_t batch = 0; batch < static_cast<size_t>(geometry_.batch); ++batch) {
      float* result = destination.data() + batch * resultFloats;
      std::fill_n(result, resultFloats, 0.0F);
      for (size_t first = 0; first < pixels; first += block) {
        const size_t count = std::min(block, pixels - first);
        multiply(dense.data<float>() + (batch * pixels + first) * inputs_, count, *weights, products.data<float>());
        scatter(*table_, products.data<float>(), first, count, result);
      }
    }
    destination.finishAll();
    return "xnnpack.gemm-transposed";
  }

 private:
  void multiply(const float* pixels, size_t count, const Packed& weights, float* products) const {
    runGemm({1, count, groups_}, weights, Destination(products), [&](const GemmTile& tile) {
      xnn::kGemm(tile.rows, tile.columns, weights.depth * sizeof(float),
                 pixels + tile.row * inputs_ + tile.group * weights.depth, inputs_ * sizeof(float),
                 weights.panel(tile.group, tile.column), tile.output, tile.outputRowBytes,
                 kPanelColumns * sizeof(float), &xnn::kNoParameters);
    });
  }

  void scatter(const WindowTable& table, const float* products, size_t first, size_t count, float* result) const {
    const size_t width = outputs_ / groups_;
    for (size_t pixel = first; pixel < first + count; ++pixel) {
      for (size_t group = 0; group < groups_; ++group) {
        for (size_t tap = 0; tap < taps_; ++tap, products += width) {
          const float* entry = table.at(pixel)[tap];
          if (entry == table.zero()) continue;
          float* sums = WindowTable::resolve(entry, result) + group * width;
          forEachVector(width, sums, [=](size_t i) { return load(sums + i) + load(products + i); });
        }
      }
    }
  }

  ConvolutionGeometry geometry_;
  size_t groups_;
  size_t inputs_;
  size_t outputs_;
  size_t taps_;
  std::optional<WindowTable> table_;
};

}  // namespace

std::unique_ptr<ConvolutionMethod> makeTransposed(const ConvolutionGeometry& geometry) {
  return std::make_unique<Transposed>(geometry);
}

}  // namespace relayscope::simd
