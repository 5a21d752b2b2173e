// Transposed convolution: a matrix product gives what each input pixel adds through each tap, and that is added in
// place. No zeros are inserted, so nothing is wasted on them and none meets a NaN.
//
// An ordinary convolution with strides of 1 is a transposed one whose taps are in reverse. That suits one with very few
// filters, whose taps then fill the columns that the microkernel would waste.
#include <algorithm>
#include <optional>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/gemm.h"
#include "core/backend/simd/window_table.h"

namespace relayscope::simd {
namespace {

constexpr size_t kBlockFloats = 64 * 1024;

void addTo(float* sums, const float* terms, size_t count) {
  // A vector that overlaps floats which were just stored one by one is slow to load.
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) store(sums + i, load(sums + i) + load(terms + i));
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < count; ++i) sums[i] += terms[i];
}

/// Of (groups, taps, ...).
Tensor reversedTaps(const Tensor& weights) {
  Strides strides = weights.strides();
  strides[1] = -strides[1];
  return weights.view(weights.shape(), strides, (weights.shape()[1] - 1) * weights.strides()[1]);
}

/// Whether an ordinary convolution is clearly quicker this way.
bool hasFewFilters(const ConvolutionGeometry& geometry) {
  // In multiply-adds.
  constexpr double kScatterCost = 48;
  const auto isDense = [](const WindowAxis& axis) { return axis.stride == 1 && axis.input <= 2 * axis.output; };
  if (geometry.groups != 1 || geometry.outputChannels > static_cast<int64_t>(kLanes) ||
      !std::all_of(geometry.window.begin(), geometry.window.end(), isDense) ||
      !isTableAffordable(geometry.window, &WindowAxis::input)) {
    return false;
  }
  const size_t taps = productOf(geometry.window, &WindowAxis::size);
  const auto columns = static_cast<double>(roundUp(taps * static_cast<size_t>(geometry.outputChannels), kPanelColumns));
  const auto inputs = static_cast<double>(geometry.inputChannels);
  return columns * inputs + kScatterCost * static_cast<double>(taps) <
         0.7 * static_cast<double>(taps * kPanelColumns) * inputs;
}

class Transposed final : public ConvolutionMethod {
 public:
  explicit Transposed(const ConvolutionGeometry& geometry)
      : geometry_(geometry),
        groups_(static_cast<size_t>(geometry.groups)),
        inputs_(static_cast<size_t>(geometry.inputChannels)),
        outputs_(static_cast<size_t>(geometry.outputChannels)),
        taps_(productOf(geometry.window, &WindowAxis::size)) {}

  std::string_view run(const ConvolutionOperands& operands, const Destination& destination) override {
    const auto weights =
        operands.weights(Packing::Transposed, geometry_.transposed ? 0 : 1, [&](const Tensor& filters) {
          const auto taps = static_cast<int64_t>(taps_);
          const int64_t outputs = geometry_.outputChannels / geometry_.groups;
          const int64_t inputs = geometry_.inputChannels / geometry_.groups;
          Tensor byTap = filters.reshaped({geometry_.groups, outputs, taps, inputs}).transposed({0, 2, 1, 3});
          if (!geometry_.transposed) byTap = reversedTaps(byTap);
          return packMatrices(byTap.reshaped({geometry_.groups, taps * outputs, inputs}));
        });
    if (!geometry_.transposed && !canIgnorePadding(geometry_.window, *weights)) return {};
    if (!table_) {
      Window reversed = geometry_.window;
      for (WindowAxis& axis : reversed) {
        std::swap(axis.input, axis.output);
        if (!geometry_.transposed) axis.before = axis.span() - 1 - axis.before;
      }
      table_.emplace(reversed, outputs_, 1, taps_);
    }
    const Tensor dense = operands.image.rowMajor();
    const size_t pixels = productOf(geometry_.window, &WindowAxis::input);
    const size_t resultFloats = productOf(geometry_.window, &WindowAxis::output) * outputs_;
    const size_t block = std::min(pixels, roundUp(divideUp(kBlockFloats, taps_ * outputs_), 8 * kTileRows));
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
    const float* padding = table.zero();
    for (size_t pixel = first; pixel < first + count; ++pixel) {
      const std::span<const float*> entries(table.at(pixel), taps_);
      for (size_t group = 0; group < groups_; ++group) {
        for (const float* entry : entries) {
          if (entry != padding) addTo(WindowTable::resolve(entry, result) + group * width, products, width);
          products += width;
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
  return geometry.transposed || hasFewFilters(geometry) ? std::make_unique<Transposed>(geometry) : nullptr;
}

}  // namespace relayscope::simd
