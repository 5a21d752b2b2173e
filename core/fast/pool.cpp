// Maximum and average pooling, channels-last.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fast/kernels.h"
#include "core/fast/microkernels.h"
#include "core/fast/packing.h"
#include "core/fast/parallel.h"
#include "core/fast/simd.h"
#include "core/fast/window_table.h"
#include "core/ops/network/pooling.h"

namespace relayscope::fast {
namespace {

/// The microkernels read nine entries of the table, and then eight at a time.
constexpr size_t kFirstTaps = 9;
constexpr size_t kLaterTaps = 8;
constexpr size_t kTaskFloats = 4096;
/// A longer sum in float32 would lose too much.
constexpr size_t kMostAveragedTaps = 1 << 16;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

size_t paddedTaps(size_t taps) { return kFirstTaps + (taps > kFirstTaps ? roundUp(taps - kFirstTaps, kLaterTaps) : 0); }

class Pool final : public FastKernel {
 public:
  explicit Pool(Pooling pooling)
      : pooling_(std::move(pooling)),
        channels_(static_cast<size_t>(pooling_.channels)),
        taps_(productOf(pooling_.window, &WindowAxis::size)),
        pixels_(productOf(pooling_.window, &WindowAxis::output)),
        table_(pooling_.window, channels_, 1, paddedTaps(taps_)) {
    if (pooling_.kind == PoolKind::Maximum) {
      possible_ = table_.replacePaddingByNeighbours();
      return;
    }
    for (size_t pixel = 0; pixel < pixels_; ++pixel)
      factors_.push_back(1.0F / static_cast<float>(averageDivisor(pooling_, pixel)));
  }

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    if (!possible_) return {};
    const Tensor image = channelsLast(pooling_.canonicalData(inputs[0].tensor())).rowMajor();
    const Tensor result = Tensor::uninitialized(DType::Float32, {elementCount(pooling_.outputShape())});
    const bool isMaximum = pooling_.kind == PoolKind::Maximum;
    const bool finite = isMaximum && std::isfinite(magnitudesOf(image.data<float>(), image.size()).largest);
    const auto batches = static_cast<size_t>(pooling_.batch);
    const size_t taskPixels = divideUp(kTaskFloats, channels_);
    const size_t tasks = divideUp(pixels_, taskPixels);
    const Scratch sums(channels_);
    parallelFor(batches * tasks, static_cast<double>(result.size()) * static_cast<double>(taps_),
                [&](size_t task, size_t thread) {
                  const size_t pixel = task % tasks * taskPixels;
                  const size_t count = std::min(taskPixels, pixels_ - pixel);
                  const size_t offset =
                      WindowTable::offsetFor(image.data<float>() + task / tasks * (image.size() / batches));
                  float* output = result.data<float>() + (task / tasks * pixels_ + pixel) * channels_;
                  isMaximum ? takeMaxima(pixel, count, offset, finite, output)
                            : average(pixel, count, offset, sums.of(thread), output);
                });
    outputs[0] = pooling_.storedOutput(canonicalOfFlat(result, pooling_.outputShape()));
    return isMaximum ? "xnnpack.maxpool" : "xnnpack.avgpool";
  }

 private:
  void takeMaxima(size_t pixel, size_t count, size_t offset, bool finite, float* output) const {
    const xnn_f32_minmax_params bounds = {{std::numeric_limits<float>::lowest(), kInfinity}};
    (finite ? xnn::kMaxPoolWithoutNaN : xnn::kMaxPool)(count, taps_, channels_, table_.at(pixel), offset, output, 0, 0,
                                                       &bounds);
  }

  void average(size_t pixel, size_t count, size_t offset, float* sums, float* output) const {
    const xnn_f32_minmax_params bounds = {{-kInfinity, kInfinity}};
    const float* factors = factors_.data() + pixel;
    if (taps_ <= kFirstTaps) {
      xnn::kAveragePool(count, taps_, channels_, table_.at(pixel), offset, table_.zero(), factors, output,
                        kFirstTaps * sizeof(void*), 0, &bounds);
    } else {
      xnn::kWideAveragePool(count, taps_, channels_, table_.at(pixel), offset, table_.zero(), factors, sums, output,
                            kLaterTaps * sizeof(void*), 0, &bounds);
    }
  }

  Pooling pooling_;
  size_t channels_;
  size_t taps_;
  size_t pixels_;
  WindowTable table_;
  std::vector<float> factors_;
  bool possible_ = true;
};

}  // namespace

std::unique_ptr<FastKernel> makePool(const Call& call) {
  Pooling pooling(call);
  const Window& window = pooling.window;
  if (std::any_of(window.begin(), window.end(), [](const WindowAxis& axis) { return axis.adaptive; }) ||
      !isTableAffordable(window))
    return nullptr;
  if (pooling.kind == PoolKind::Average && productOf(window, &WindowAxis::size) > kMostAveragedTaps) return nullptr;
  return std::make_unique<Pool>(std::move(pooling));
}

}  // namespace relayscope::fast
