// Maximum and average pooling, channels-last.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/backend/simd/kernels.h"
#include "core/backend/simd/microkernels.h"
#include "core/backend/simd/packing.h"
#include "core/backend/simd/parallel.h"
#include "core/backend/simd/simd.h"
#include "core/backend/simd/window_table.h"
#include "core/ops/onnx/windows.h"

namespace relayscope::simd {
namespace {

/// The microkernels for the maximum read nine entries of the table, and then eight at a time.
constexpr size_t kFirstTaps = 9;
constexpr size_t kLaterTaps = 8;
constexpr size_t kTaskFloats = 4096;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

size_t paddedTaps(size_t taps) { return kFirstTaps + (taps > kFirstTaps ? roundUp(taps - kFirstTaps, kLaterTaps) : 0); }

class PoolKernel final : public Kernel {
 public:
  PoolKernel(Pooling pooling, DType dtype)
      : pooling_(std::move(pooling)),
        least_(pooling_.fromInfinity ? -kInfinity : static_cast<float>(lowestValue(dtype))),
        channels_(static_cast<size_t>(pooling_.channels)),
        taps_(productOf(pooling_.window, &WindowAxis::size)),
        pixels_(productOf(pooling_.window, &WindowAxis::output)),
        table_(pooling_.window, channels_, 1, paddedTaps(taps_)) {
    if (pooling_.kind == PoolKind::Maximum) {
      possible_ = table_.replacePaddingByNeighbours();
      return;
    }
    for (size_t pixel = 0; pixel < pixels_; ++pixel)
      divisors_.push_back(static_cast<double>(averageDivisor(pooling_, pixel)));
  }

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    if (!possible_) return {};
    const Tensor image = channelsLast(pooling_.canonicalData(inputs[0].tensor())).rowMajor();
    const Tensor result = Tensor::uninitialized(DType::Float32, {elementCount(pooling_.outputShape())});
    const bool isMaximum = pooling_.kind == PoolKind::Maximum;
    const bool finite = isMaximum && std::isfinite(largestMagnitude(image.data<float>(), image.size()));
    const auto batches = static_cast<size_t>(pooling_.batch);
    const size_t taskPixels = divideUp(kTaskFloats, channels_);
    const size_t tasks = divideUp(pixels_, taskPixels);
    parallelFor(batches * tasks, static_cast<double>(result.size()) * static_cast<double>(taps_),
                [&](size_t task, size_t /*thread*/) {
                  const size_t pixel = task % tasks * taskPixels;
                  const size_t count = std::min(taskPixels, pixels_ - pixel);
                  float* input = image.data<float>() + task / tasks * (image.size() / batches);
                  float* output = result.data<float>() + (task / tasks * pixels_ + pixel) * channels_;
                  isMaximum ? takeMaxima(pixel, count, WindowTable::offsetFor(input), finite, output)
                            : average(pixel, count, input, output);
                });
    outputs[0] = pooling_.storedOutput(canonicalOfFlat(result, pooling_.outputShape()));
    return isMaximum ? "xnnpack.maxpool" : "simd.avgpool";
  }

 private:
  void takeMaxima(size_t pixel, size_t count, size_t offset, bool finite, float* output) const {
    const xnn_f32_minmax_params bounds = {{least_, kInfinity}};
    (finite ? xnn::kMaxPoolWithoutNaN : xnn::kMaxPool)(count, taps_, channels_, table_.at(pixel), offset, output, 0, 0,
                                                       &bounds);
  }

  /// In double and by a true division, so that the average of equal values is that value.
  void average(size_t first, size_t count, float* input, float* output) const {
    constexpr size_t kBandVectors = 64;
    std::array<Doubles, kBandVectors> sums;
    for (size_t pixel = first; pixel < first + count; ++pixel, output += channels_) {
      for (size_t channel = 0; channel < channels_; channel += kBandVectors * kLanes) {
        const size_t band = std::min(kBandVectors * kLanes, channels_ - channel);
        std::fill_n(sums.begin(), divideUp(band, kLanes), Doubles{});
        for (const float* tap : std::span(table_.at(pixel), taps_)) {
          if (tap == table_.zero()) continue;
          const float* values = WindowTable::resolve(tap, input) + channel;
          for (size_t i = 0; i < band; i += kLanes) sums[i / kLanes] += widen(load(values + i));
        }
        forEachVector(band, output + channel, [&](size_t i) { return narrow(sums[i / kLanes] / divisors_[pixel]); });
      }
    }
  }

  Pooling pooling_;
  /// What a maximum starts from.
  float least_;
  size_t channels_;
  size_t taps_;
  size_t pixels_;
  WindowTable table_;
  std::vector<double> divisors_;
  bool possible_ = true;
};

}  // namespace

std::unique_ptr<Kernel> makePool(const Call& call) {
  if (call.count() > 1 || !is(&call.op(), Computation::Maximum, Computation::Mean)) return nullptr;
  std::optional<Pooling> pooling = is(&call.op(), Dialect::Onnx) ? onnxPooling(call) : Pooling(call);
  if (!pooling) return nullptr;
  const Window& window = pooling->window;
  if (std::any_of(window.begin(), window.end(), [](const WindowAxis& axis) { return axis.adaptive; }) ||
      !isTableAffordable(window))
    return nullptr;
  return std::make_unique<PoolKernel>(std::move(*pooling), call.dtype(0));
}

}  // namespace relayscope::simd
