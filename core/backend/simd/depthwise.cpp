// Convolution in which each channel has one filter of its own. Taps that fall in the padding are left out.
#include <algorithm>
#include <array>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/depthwise_sliding.h"
#include "core/backend/simd/window_table.h"

namespace relayscope::simd {
namespace depthwise {
namespace {

constexpr size_t kTaskFloats = 4096;
/// A line is cut into parts no shorter than this, since sliding along each starts with taps that are wasted.
constexpr size_t kLeastPartPixels = 48;
/// Neighbours that share their loads of weights. More would not fit the registers.
constexpr size_t kSharingPixels = 3;

/// Windows along the last axis that have the same taps.
struct Stretch {
  std::span<const TapOffsets> taps;
  uintptr_t input;
  /// From one window to the next.
  size_t inputStep;
  float* output;
  size_t channels;
  Panels weights;
};

v128_t addProduct(v128_t sum, const float* input, v128_t weights) {
  return bitsOf(multiplyAdd(load(input), floatsOf(weights), floatsOf(sum)));
}

v128_t addProduct(v128_t sum, const int16_t* input, v128_t weights) {
  return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(wasm_u32x4_load16x4(input), weights));
}

template <class Element, size_t kPixels, size_t kVectors>
[[gnu::always_inline]] inline std::array<v128_t, kPixels * kVectors> sumTaps(const Stretch& stretch, size_t channel) {
  const uintptr_t panel = stretch.weights.of(channel);
  const uintptr_t window = stretch.input + channel * sizeof(Element);
  std::array<v128_t, kPixels * kVectors> sums{};
#pragma clang loop unroll(disable)
  for (const TapOffsets& tap : stretch.taps) {
    const auto* weights = static_cast<const float*>(at(panel + tap.weight));
    for (size_t pixel = 0; pixel < kPixels; ++pixel) {
      const auto* input = static_cast<const Element*>(at(window + pixel * stretch.inputStep + tap.input));
      for (size_t i = 0; i < kVectors; ++i) {
        v128_t& sum = sums[pixel * kVectors + i];
        sum = addProduct(sum, input + i * kLanes, wasm_v128_load(weights + i * kLanes));
      }
    }
  }
  return sums;
}

/// Every choice of sizes adds an element's terms in the same order.
template <class Element, size_t kPixels, size_t kVectors>
void convolvePixels(const Stretch stretch) {
  size_t channel = 0;
  for (; channel + kVectors * kLanes <= stretch.channels; channel += kVectors * kLanes) {
    const auto sums = sumTaps<Element, kPixels, kVectors>(stretch, channel);
    for (size_t i = 0; i < sums.size(); ++i)
      wasm_v128_store(stretch.output + i / kVectors * stretch.channels + channel + i % kVectors * kLanes, sums[i]);
  }
  for (; channel < stretch.channels; channel += kLanes) {
    const auto sums = sumTaps<Element, kPixels, 1>(stretch, channel);
    for (size_t pixel = 0; pixel < kPixels; ++pixel) {
      float* output = stretch.output + pixel * stretch.channels + channel;
      const size_t left = stretch.channels - channel;
      left >= kLanes ? wasm_v128_store(output, sums[pixel]) : storeFirst(output, floatsOf(sums[pixel]), left);
    }
  }
}

/// Repeats the `count` offsets for each of `times` taps along another axis, and returns how many there are then.
size_t extend(TapOffsets* taps, size_t count, size_t times, TapOffsets step) {
  for (size_t i = count; i < count * times; ++i)
    taps[i] = {taps[i - count].input + step.input, taps[i - count].weight + step.weight};
  return count * times;
}

class Depthwise final : public ConvolutionMethod {
 public:
  explicit Depthwise(const ConvolutionGeometry& geometry)
      : window_(geometry.window),
        batches_(static_cast<size_t>(geometry.batch)),
        channels_(static_cast<size_t>(geometry.groups)) {
    while (window_.size() > 1 && isPointwise(window_.back()) && window_.back().input == 1) window_.pop_back();
  }

  std::string_view run(const ConvolutionOperands& operands, const Destination& destination) override {
    const bool integers = operands.image.dtype() == DType::Int16;
    const size_t taps = productOf(window_, &WindowAxis::size);
    const auto weights = operands.weights(Packing::Depthwise, 0, [&](const Tensor& filters) {
      const Shape shape = {1, static_cast<int64_t>(channels_), static_cast<int64_t>(taps)};
      return packMatrices((integers ? pairedWords(filters) : filters).reshaped(shape), kPanelChannels);
    });
    if (!integers && !canIgnorePadding(window_, *weights)) return {};
    const Tensor dense = operands.image.rowMajor();
    const Job job = {reinterpret_cast<uintptr_t>(dense.data()),
                     channels_ * bytesPerElement(dense.dtype()),
                     {weights->words.data<float>(), weights->panelWords},
                     !integers && canSlide(window_.back(), channels_),
                     integers ? convolvePixels<int16_t, 1, 4> : convolvePixels<float, 1, 4>,
                     integers ? convolvePixels<int16_t, kSharingPixels, 2> : convolvePixels<float, kSharingPixels, 2>};

    // A task is whole lines along the last axis, or a part of one.
    const auto width = static_cast<size_t>(window_.back().output);
    const size_t lines = batches_ * productOf(window_, &WindowAxis::output) / width;
    const size_t taskPixels = roundUp(divideUp(kTaskFloats, channels_), 4 * kSharingPixels);
    const size_t taskLines = std::max<size_t>(taskPixels / width, 1);
    const size_t partPixels = std::max(taskPixels, kLeastPartPixels);
    const size_t parts = std::max<size_t>(width / partPixels, 1);
    const Scratch scratch(taps * sizeof(TapOffsets) / sizeof(float));
    const double operations = 2.0 * static_cast<double>(lines * width * channels_) * static_cast<double>(taps);
    parallelFor(divideUp(lines, taskLines) * parts, operations, [&](size_t task, size_t thread) {
      const size_t firstLine = task / parts * taskLines;
      const size_t count = std::min(taskLines, lines - firstLine);
      const size_t first = task % parts * partPixels;
      const size_t end = task % parts == parts - 1 ? width : first + partPixels;
      for (size_t line = firstLine; line < firstLine + count; ++line) {
        convolveLine(job, line, first, end, reinterpret_cast<TapOffsets*>(scratch.of(thread)),
                     destination.data() + line * width * channels_);
      }
      destination.finish((firstLine * width + first) * channels_, count * (end - first) * channels_, thread);
    });
    return integers ? "simd.int-dwconv" : "simd.dwconv";
  }

 private:
  struct Job {
    uintptr_t image;
    size_t pixelBytes;
    Panels weights;
    bool slides;
    void (*onePixel)(Stretch);
    void (*severalPixels)(Stretch);
  };

  /// Lists the taps of a line's window that starts at 0 on the last axis, with that axis outermost. Returns how many
  /// there are for each place on that axis.
  size_t listTaps(const Job& job, size_t line, TapOffsets* taps) const {
    constexpr size_t kTapBytes = kPanelChannels * sizeof(float);
    const WindowAxis& last = window_.back();
    TapOffsets stride = {job.pixelBytes * static_cast<size_t>(last.input), kTapBytes * static_cast<size_t>(last.size)};
    // A panel begins with a row for a bias.
    TapOffsets origin = {0, kTapBytes};
    taps[0] = {};
    size_t count = 1;
    for (auto axis = window_.rbegin() + 1; axis != window_.rend(); ++axis) {
      const Reach reach = axis->reach(static_cast<int64_t>(line % static_cast<size_t>(axis->output)));
      line /= static_cast<size_t>(axis->output);
      origin.input += static_cast<size_t>(reach.firstInput) * stride.input;
      origin.weight += static_cast<size_t>(reach.firstTap) * stride.weight;
      count = extend(taps, count, static_cast<size_t>(reach.count),
                     {stride.input * static_cast<size_t>(axis->dilation), stride.weight});
      stride = {stride.input * static_cast<size_t>(axis->input), stride.weight * static_cast<size_t>(axis->size)};
    }
    origin.input += line * stride.input;
    for (size_t i = 0; i < count; ++i) taps[i] = {taps[i].input + origin.input, taps[i].weight + origin.weight};
    extend(taps, count, static_cast<size_t>(last.size),
           {job.pixelBytes * static_cast<size_t>(last.dilation), kTapBytes});
    return count;
  }

  void convolveLine(const Job& job, size_t line, size_t first, size_t end, TapOffsets* taps, float* output) const {
    const size_t rows = listTaps(job, line, taps);
    const WindowAxis& axis = window_.back();
    if (job.slides) return slideAlong(axis, {{taps, rows}, job.image, job.weights, channels_, output}, first, end);
    const size_t step = job.pixelBytes * static_cast<size_t>(axis.stride);
    const int64_t lastStart = axis.input - axis.span() - static_cast<int64_t>(kSharingPixels - 1) * axis.stride;
    for (size_t pixel = first; pixel < end;) {
      const int64_t start = static_cast<int64_t>(pixel) * axis.stride - axis.before;
      const bool shares = start >= 0 && start <= lastStart && pixel + kSharingPixels <= end;
      const Reach reach = shares ? Reach{start, 0, axis.size} : axis.reach(static_cast<int64_t>(pixel));
      const std::span<const TapOffsets> inside(taps + static_cast<size_t>(reach.firstTap) * rows,
                                               static_cast<size_t>(reach.count) * rows);
      (shares ? job.severalPixels : job.onePixel)({inside, job.image + static_cast<size_t>(start) * job.pixelBytes,
                                                   step, output + pixel * channels_, channels_, job.weights});
      pixel += shares ? kSharingPixels : 1;
    }
  }

  Window window_;
  size_t batches_;
  size_t channels_;
};

}  // namespace
}  // namespace depthwise

std::unique_ptr<ConvolutionMethod> makeDepthwise(const ConvolutionGeometry& geometry) {
  if (geometry.groups != geometry.inputChannels || geometry.groups != geometry.outputChannels) return nullptr;
  return std::make_unique<depthwise::Depthwise>(geometry);
}

}  // namespace relayscope::simd
