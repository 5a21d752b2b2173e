#include "core/backend/simd/depthwise_sliding.h"

#include <algorithm>
#include <array>

namespace relayscope::simd::depthwise {
namespace {

constexpr size_t kTapBytes = kPanelChannels * sizeof(float);
/// The cache lines of this many pixels serve four vectors of channels before they are displaced.
constexpr size_t kMostPixels = 56;

/// The columns that some windows cover, counted from the first window's first tap.
struct Columns {
  Columns(const WindowAxis& axis, size_t pixel, size_t pixels, size_t firstTap, size_t taps)
      : count(pixels + taps - 1) {
    const int64_t start = static_cast<int64_t>(pixel + firstTap) - axis.before;
    first = static_cast<size_t>(std::clamp<int64_t>(-start, 0, count));
    end = static_cast<size_t>(std::clamp<int64_t>(axis.input - start, first, count));
    firstInput = static_cast<size_t>(start) + first;
  }

  size_t count;
  /// Of those inside the image.
  size_t first;
  size_t end;
  size_t firstInput;
};

/// Calls `emit(sum)` for each window in turn, but for those that lie wholly in the padding.
template <size_t kRows, size_t kTaps, class Emit>
[[gnu::always_inline]] inline void slide(const TapOffsets* rows, uintptr_t image, uintptr_t panel, size_t pixelBytes,
                                         const Columns columns, Emit emit) {
  std::array<std::array<Floats, kTaps>, kRows> weights;
  std::array<uintptr_t, kRows> inputs;
  for (size_t row = 0; row < kRows; ++row) {
    inputs[row] = image + rows[row].input + columns.firstInput * pixelBytes;
    for (size_t tap = 0; tap < kTaps; ++tap)
      weights[row][tap] = floatsOf(wasm_v128_load(at(panel + rows[row].weight + tap * kTapBytes)));
  }
  // By how many of their columns the windows have had.
  std::array<Floats, kTaps> sums{};
  const auto advance = [&] {
    for (size_t tap = kTaps - 1; tap > 0; --tap) sums[tap] = sums[tap - 1];
    sums[0] = splat(0);
  };
  const auto takeColumn = [&] {
    advance();
    for (size_t row = 0; row < kRows; ++row) {
      const Floats x = floatsOf(wasm_v128_load(at(inputs[row])));
      inputs[row] += pixelBytes;
      for (size_t tap = 0; tap < kTaps; ++tap) sums[tap] = multiplyAdd(x, weights[row][tap], sums[tap]);
    }
  };
  size_t column = columns.first;
#pragma clang loop unroll(disable)
  for (; column < std::min(columns.end, kTaps - 1); ++column) takeColumn();
#pragma clang loop unroll(disable)
  for (; column < columns.end; ++column) {
    takeColumn();
    emit(sums.back());
  }
#pragma clang loop unroll(disable)
  for (; column < std::min(columns.count, columns.end + kTaps - 1); ++column) {
    advance();
    if (column >= kTaps - 1) emit(sums.back());
  }
}

void slideSquare(const WindowAxis& axis, const Line line, size_t pixel, size_t pixels) {
  const Columns columns(axis, pixel, pixels, 0, 3);
  const std::array rows = {line.rows[0], line.rows[1], line.rows[2]};
  for (size_t channel = 0; channel < line.channels; channel += kLanes) {
    float* output = line.output + pixel * line.channels + channel;
    slide<3, 3>(rows.data(), line.image + channel * sizeof(float), line.weights.of(channel),
                line.channels * sizeof(float), columns, [&](Floats sum) {
                  store(output, sum);
                  output += line.channels;
                });
  }
}

/// Adds a piece of each of the window's rows to the sums of a panel's channels, which lie pixel by pixel.
template <size_t kTaps>
void addPieces(const Line& line, size_t firstChannel, size_t firstTap, const Columns& columns, float* sums) {
  sums += (columns.first - std::min(columns.first, kTaps - 1)) * kPanelChannels;
  const size_t channels = std::min(kPanelChannels, line.channels - firstChannel);
  const uintptr_t panel = line.weights.of(firstChannel) + firstTap * kTapBytes;
  for (const TapOffsets& row : line.rows) {
    for (size_t channel = 0; channel < channels; channel += kLanes) {
      float* next = sums + channel;
      slide<1, kTaps>(&row, line.image + (firstChannel + channel) * sizeof(float), panel + channel * sizeof(float),
                      line.channels * sizeof(float), columns, [&](Floats sum) {
                        store(next, load(next) + sum);
                        next += kPanelChannels;
                      });
    }
  }
}

/// Whether a row of this many taps can be cut into pieces of 3, 5 and 7.
bool isDivisible(int64_t taps) { return taps == 0 || taps == 3 || taps > 4; }

void slidePieces(const WindowAxis& axis, const Line& line, size_t pixel, size_t pixels) {
  alignas(kTapBytes) std::array<float, kMostPixels * kPanelChannels> sums;
  for (size_t channel = 0; channel < line.channels; channel += kPanelChannels) {
    forEachVector(pixels * kPanelChannels, sums.data(), [](size_t) { return splat(0); });
    for (size_t tap = 0, taps = 0; tap < static_cast<size_t>(axis.size); tap += taps) {
      const int64_t left = axis.size - static_cast<int64_t>(tap);
      taps = isDivisible(left - 7) ? 7 : isDivisible(left - 5) ? 5 : 3;
      const Columns columns(axis, pixel, pixels, tap, taps);
      if (columns.first == columns.end) continue;
      (taps == 7 ? addPieces<7> : taps == 5 ? addPieces<5> : addPieces<3>)(line, channel, tap, columns, sums.data());
    }
    for (size_t i = 0; i < pixels; ++i) {
      forEachVector(std::min(kPanelChannels, line.channels - channel),
                    line.output + (pixel + i) * line.channels + channel,
                    [from = &sums[i * kPanelChannels]](size_t lane) { return load(from + lane); });
    }
  }
}

}  // namespace

bool canSlide(const WindowAxis& axis, size_t channels) {
  return axis.stride == 1 && axis.dilation == 1 && isDivisible(axis.size) && channels % kLanes == 0;
}

void slideAlong(const WindowAxis& axis, const Line& line, size_t first, size_t end) {
  const bool square = axis.size == 3 && line.rows.size() == 3 && std::max(axis.before, axis.after) < 3;
  const size_t pixels = divideUp(end - first, divideUp(end - first, kMostPixels));
  for (size_t pixel = first; pixel < end; pixel += pixels)
    square ? slideSquare(axis, line, pixel, std::min(pixels, end - pixel))
           : slidePieces(axis, line, pixel, std::min(pixels, end - pixel));
}

}  // namespace relayscope::simd::depthwise
