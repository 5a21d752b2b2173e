// Convolution of floats along one axis by Winograd's method, with about seven tenths of the multiplications.
//
// A tile is two results that lie one dilation apart. The filter is cut into pieces of three taps, which take four
// products each. A last piece of two taps takes three, and one of a single tap takes two. The pieces add up in the same
// four planes, so there is one transform back.
#include <algorithm>

#include "core/backend/simd/winograd_check.h"
#include "core/backend/simd/winograd_planes.h"
#include "core/backend/simd/winograd_transforms.h"

namespace relayscope::simd {
namespace winograd {
namespace {

/// The norms of the transforms multiply to less than this.
constexpr size_t kGrowth = 3;
/// The multiply-adds that must be saved on a pixel of the result, to pay for the transforms and the check.
constexpr double kLeastSaving = 1500;

/// The pieces that have a part in each plane.
std::array<size_t, kPoints> piecesOf(size_t taps) { return {(taps + 2) / 3, (taps + 1) / 3, taps / 3, (taps + 2) / 3}; }

std::vector<size_t> depthsOf(size_t taps, size_t channels) {
  std::vector<size_t> depths;
  for (const size_t pieces : piecesOf(taps)) depths.push_back(pieces * channels);
  return depths;
}

/// The first `dilation` results are paired with the next as many, and so on.
size_t tilesAlong(const WindowAxis& axis) {
  const int64_t period = 2 * axis.dilation;
  return static_cast<size_t>(axis.output / period * axis.dilation + std::min(axis.dilation, axis.output % period));
}

class LineMethod final : public ConvolutionMethod {
 public:
  LineMethod(const ConvolutionGeometry& geometry, const WindowAxis& axis, size_t lines)
      : window_({axis}),
        taps_(static_cast<size_t>(axis.size)),
        dilation_(static_cast<size_t>(axis.dilation)),
        length_(static_cast<size_t>(axis.output)),
        lineTiles_(tilesAlong(axis)),
        inputs_(static_cast<size_t>(geometry.inputChannels)),
        outputs_(static_cast<size_t>(geometry.outputChannels)),
        planes_(depthsOf(taps_, inputs_), outputs_, lines * lineTiles_, kFloatArithmetic) {}

  std::string_view run(const ConvolutionOperands& operands, const Destination& destination) override {
    const Check check(window_, operands, kGrowth * piecesOf(taps_)[0] * inputs_);
    if (!check.isPossible()) return {};
    const auto weights =
        operands.weights(Packing::Winograd, kPoints, [&](const Tensor& filters) { return transformFilters(filters); });
    planes_.run(
        *weights, [&](size_t tile, float* row) { transformInput(check, tile, row); },
        [&](size_t first, size_t count, const float* rows, size_t thread) {
          writeTiles(first, count, rows, check, destination, thread);
        });
    return "xnnpack.gemm-winograd";
  }

 private:
  /// Of a tile's first result in its line.
  size_t positionOf(size_t tile) const { return tile % lineTiles_ * 2 - tile % lineTiles_ % dilation_; }

  Packed transformFilters(const Tensor& filters) const {
    const Packed plain = packByChannel(filters);
    const std::array<size_t, kPoints> pieces = piecesOf(taps_);
    return planes_.pack([&](size_t column, float* const* rows) {
      for (size_t piece = 0; piece < pieces[0]; ++piece) {
        const size_t left = taps_ - 3 * piece;
        for (size_t i = 0; i < inputs_ * kPanelColumns; i += kLanes) {
          const float* from =
              plain.panel(0, column) + (1 + i / kPanelColumns * taps_ + 3 * piece) * kPanelColumns + i % kPanelColumns;
          const auto tap = [&](size_t index) { return load(from + index * kPanelColumns); };
          std::array<Floats, kPoints> values = {tap(0), {}, {}, tap(0)};
          if (left == 2) values = {tap(0), tap(0) + tap(1), {}, tap(1)};
          if (left > 2) values = ofFilter({tap(0), tap(1), tap(2)});
          for (size_t plane = 0; plane < kPoints; ++plane) {
            if (piece < pieces[plane]) store(rows[plane] + piece * inputs_ * kPanelColumns + i, values[plane]);
          }
        }
      }
    });
  }

  void transformInput(const Check& check, size_t tile, float* row) const {
    const WindowAxis& axis = window_[0];
    const size_t channels = inputs_;
    const size_t step = planes_.inputStep();
    const float* line = check.image() + tile / lineTiles_ * static_cast<size_t>(axis.input) * channels;
    int64_t start = static_cast<int64_t>(positionOf(tile)) - axis.before;
    for (size_t tap = 0; tap < taps_; tap += 3, start += 3 * axis.dilation, row += channels) {
      std::array<const float*, kPoints> d{};
      for (size_t i = 0; i < kPoints; ++i) {
        const int64_t place = start + static_cast<int64_t>(i) * axis.dilation;
        d[i] = place >= 0 && place < axis.input ? line + static_cast<size_t>(place) * channels : check.zeros();
      }
      transformPiece(d, taps_ - tap, channels, row, step);
    }
  }

  static void transformPiece(const std::array<const float*, kPoints>& d, size_t taps, size_t channels, float* row,
                             size_t step) {
    if (taps > 2) {
      for (size_t i = 0; i < channels; i += kLanes) {
        const auto values = ofInput<Floats>({load(d[0] + i), load(d[1] + i), load(d[2] + i), load(d[3] + i)});
        for (size_t plane = 0; plane < kPoints; ++plane) store(row + plane * step + i, values[plane]);
      }
      return;
    }
    for (size_t i = 0; i < channels; i += kLanes) {
      const Floats middle = load(d[1] + i);
      if (taps == 2) store(row + step + i, middle);
      store(row + i, taps == 2 ? load(d[0] + i) - middle : load(d[0] + i));
      store(row + 3 * step + i, taps == 2 ? load(d[2] + i) - middle : middle);
    }
  }

  void transformOutput(const float* row, float* first, float* second) const {
    for (size_t i = 0, channels = outputs_, step = planes_.productStep(); i < channels; i += kLanes) {
      const float* m = row + i;
      const auto values = toOutput<Floats>({load(m), load(m + step), load(m + 2 * step), load(m + 3 * step)});
      store(first + i, values[0]);
      if (second != nullptr) store(second + i, values[1]);
    }
  }

  void writeTiles(size_t tile, size_t count, const float* rows, const Check& check, const Destination& destination,
                  size_t thread) const {
    // The pixels that are written but not yet reported. Runs that adjoin are reported as one.
    size_t start = 0;
    size_t end = 0;
    const auto report = [&] {
      check.mend(start, end - start, destination.data(), thread);
      destination.finish(start * outputs_, (end - start) * outputs_, thread);
    };
    const auto add = [&](size_t pixel, size_t pixels) {
      if (pixel != end) {
        report();
        start = pixel;
      }
      end = pixel + pixels;
    };
    while (count > 0) {
      const size_t position = positionOf(tile);
      const size_t pixel = tile / lineTiles_ * length_ + position;
      const size_t firsts = std::min({count, dilation_ - position % dilation_, length_ - position});
      const size_t seconds = std::min(firsts, length_ - std::min(length_, position + dilation_));
      for (size_t i = 0; i < firsts; ++i, rows += outputs_) {
        float* output = destination.data() + (pixel + i) * outputs_;
        transformOutput(rows, output, i < seconds ? output + dilation_ * outputs_ : nullptr);
      }
      add(pixel, firsts);
      if (seconds > 0) add(pixel + dilation_, seconds);
      tile += firsts;
      count -= firsts;
    }
    report();
  }

  Window window_;
  size_t taps_;
  size_t dilation_;
  size_t length_;
  size_t lineTiles_;
  size_t inputs_;
  size_t outputs_;
  Planes planes_;
};

}  // namespace
}  // namespace winograd

std::unique_ptr<ConvolutionMethod> makeLineWinograd(const ConvolutionGeometry& geometry) {
  using namespace winograd;
  const Window& window = geometry.window;
  const auto along = std::find_if_not(window.begin(), window.end(), isPointwise);
  if (along == window.end() || !std::all_of(along + 1, window.end(), isPointwise) || !Check::suits(geometry) ||
      along->stride != 1 || along->size < 3 || along->dilation >= along->output) {
    return nullptr;
  }
  // Earlier axes only make more lines. Later ones are part of the line, and set its taps further apart.
  auto lines = static_cast<size_t>(geometry.batch);
  for (auto earlier = window.begin(); earlier != along; ++earlier) lines *= static_cast<size_t>(earlier->input);
  WindowAxis axis = *along;
  for (auto later = along + 1; later != window.end(); ++later) {
    for (int64_t* field : {&axis.input, &axis.output, &axis.dilation, &axis.before, &axis.after})
      *field *= later->input;
  }
  const auto taps = static_cast<double>(axis.size);
  const double products = taps + static_cast<double>(piecesOf(static_cast<size_t>(axis.size))[0]);
  const double saved = taps - products * static_cast<double>(tilesAlong(axis)) / static_cast<double>(axis.output);
  const bool gains = lines * tilesAlong(axis) >= kLeastTiles && saved >= 0.2 * taps &&
                     saved * static_cast<double>(geometry.inputChannels * geometry.outputChannels) >= kLeastSaving;
  return gains ? std::make_unique<LineMethod>(geometry, axis, lines) : nullptr;
}

}  // namespace relayscope::simd
