// Convolution in which each channel has one filter of its own.
#include <algorithm>
#include <optional>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/simd.h"
#include "core/backend/simd/window_table.h"

namespace relayscope::simd {
namespace {

/// The float microkernel makes at least two passes, each over this many taps.
constexpr size_t kPassTaps = 3;
constexpr size_t kTaskFloats = 4096;

/// (1, channels, taps), with zeros for the taps that the filters lack.
Tensor paddedFilters(const Tensor& filters, size_t taps) {
  const int64_t channels = filters.shape()[0];
  const Shape own = {1, channels, static_cast<int64_t>(filters.size()) / channels};
  Tensor padded = Tensor::zeros(DType::Float32, {1, channels, static_cast<int64_t>(taps)});
  copyElements(filters.reshaped(own), padded.view(own, padded.strides()));
  return padded;
}

/// Each pass goes through the channels by eights and then by fours, with a row for each of its taps. The first pass
/// also has the row for a bias.
Packed packInPasses(const Tensor& filters, size_t taps) {
  const Packed whole = packMatrices(paddedFilters(filters, taps), kLanes);
  Packed passes(1, taps, whole.columns, kLanes);
  float* next = passes.words.data<float>();
  for (size_t tap = 0; tap < taps; tap += kPassTaps) {
    const size_t channels = tap + kPassTaps == taps ? whole.columns : roundUp(whole.columns, kLanes);
    for (size_t first = 0, width = 0; first < channels; first += width) {
      width = channels - first >= 2 * kLanes ? 2 * kLanes : kLanes;
      for (size_t row = tap == 0 ? 0 : tap + 1; row <= tap + kPassTaps; ++row) {
        for (size_t channel = first; channel < first + width; channel += kLanes, next += kLanes) {
          store(next, load(whole.panel(0, channel) + row * kLanes));
        }
      }
    }
  }
  return passes;
}

class Depthwise final : public ConvolutionMethod {
 public:
  Depthwise(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic)
      : geometry_(geometry), arithmetic_(arithmetic), ownTaps_(productOf(geometry.window, &WindowAxis::size)) {}

  std::string_view run(const Tensor& image, const WeightSource& source, const Destination& destination) override {
    const size_t taps = std::max(roundUp(ownTaps_, kPassTaps), 2 * kPassTaps);
    const auto weights = source(Packing::Depthwise, [&](const Tensor& filters) {
      return &arithmetic_ == &kFloatArithmetic ? packInPasses(filters, taps)
                                               : packMatrices(paddedFilters(filters, taps));
    });
    if (!canMultiplyPadding(geometry_, arithmetic_, *weights)) return {};
    const auto channels = static_cast<size_t>(geometry_.groups);
    if (!table_) table_.emplace(geometry_.window, channels, 1, taps);
    const WindowTable& table = *table_;

    const Tensor dense = image.rowMajor();
    const auto batches = static_cast<size_t>(geometry_.batch);
    const size_t pixels = productOf(geometry_.window, &WindowAxis::output);
    const size_t taskPixels = divideUp(kTaskFloats, channels);
    const size_t tasks = divideUp(pixels, taskPixels);
    // Between its passes, the microkernel stores whole vectors.
    const Scratch sums(roundUp(channels, kLanes));
    const float* packed = weights->words.data<float>();
    parallelFor(batches * tasks, 2.0 * static_cast<double>(batches * pixels * channels) * static_cast<double>(taps),
                [&](size_t task, size_t thread) {
                  const size_t pixel = task % tasks * taskPixels;
                  const size_t count = std::min(taskPixels, pixels - pixel);
                  const size_t first = (task / tasks * pixels + pixel) * channels;
                  const size_t offset =
                      WindowTable::offsetFor(dense.data<float>() + task / tasks * (dense.size() / batches));
                  float* output = destination.data() + first;
                  arithmetic_.depthwise(channels, count, table.at(pixel), packed, output, kPassTaps * sizeof(void*), 0,
                                        offset, table.zero(), taps, sums.of(thread), &xnn::kNoParameters);
                  destination.finish(first, count * channels, thread);
                });
    return arithmetic_.depthwiseName;
  }

 private:
  ConvolutionGeometry geometry_;
  const Arithmetic& arithmetic_;
  size_t ownTaps_;
  std::optional<WindowTable> table_;
};

}  // namespace

std::unique_ptr<ConvolutionMethod> makeDepthwise(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic) {
  if (geometry.groups != geometry.inputChannels || geometry.groups != geometry.outputChannels) return nullptr;
  return std::make_unique<Depthwise>(geometry, arithmetic);
}

}  // namespace relayscope::simd
