// 3x3 convolution of integers by Winograd's method. With transforms that are scaled to whole numbers it is exact, so it
// needs no check, and may use 4x4 tiles, which take a quarter of the multiplications.
#include "core/backend/simd/tile_loops.h"
#include "core/backend/simd/winograd_planes.h"
#include "core/backend/simd/winograd_transforms.h"

namespace relayscope::simd {
namespace winograd {
namespace {

// Unsigned, because sums may wrap around on their way to a result that fits.
using Shorts = uint16_t __attribute__((vector_size(16)));
using Sums = uint32_t __attribute__((vector_size(16)));

constexpr int64_t kLeastChannels = 16;

/// Gives 4 times the result.
struct SmallTiles {
  static constexpr size_t kSide = 2;
  static constexpr int kShift = 2;
  static constexpr uint32_t kInverse = 1;

  static std::array<Shorts, 4> input(const std::array<Shorts, 4>& d) { return ofInput(d); }
  static std::array<Shorts, 4> filter(const std::array<Shorts, 3>& g) {
    return {g[0] * 2, g[0] + g[2] + g[1], g[0] + g[2] - g[1], g[2] * 2};
  }
  static std::array<Sums, 2> output(const std::array<Sums, 4>& m) { return toOutput(m); }
};

/// At the points 0, ±1, ±2 and infinity. Inputs grow up to 100 times and weights 49 times, which levels allow in an
/// int16. It gives 9 × 64 times the result, and 9 has an inverse modulo 2³².
struct LargeTiles {
  static constexpr size_t kSide = 4;
  static constexpr int kShift = 6;
  static constexpr uint32_t kInverse = 0x38e38e39;

  static std::array<Shorts, 6> input(const std::array<Shorts, 6>& d) {
    const Shorts evenAtOne = d[4] - d[2] * 4;
    const Shorts oddAtOne = d[3] - d[1] * 4;
    const Shorts evenAtTwo = d[4] - d[2];
    const Shorts oddAtTwo = (d[3] - d[1]) * 2;
    return {(d[0] - d[2]) * 4 + evenAtTwo, evenAtOne + oddAtOne, evenAtOne - oddAtOne,
            evenAtTwo + oddAtTwo,          evenAtTwo - oddAtTwo, d[5] - d[3] - oddAtTwo * 2};
  }
  static std::array<Shorts, 6> filter(const std::array<Shorts, 3>& g) {
    const Shorts evenAtOne = -(g[0] + g[2]) * 2;
    const Shorts evenAtTwo = g[0] + g[2] * 4;
    const Shorts odd = g[1] * 2;
    return {g[0] * 6, evenAtOne - odd, evenAtOne + odd, evenAtTwo + odd, evenAtTwo - odd, g[2] * 6};
  }
  static std::array<Sums, 4> output(const std::array<Sums, 6>& m) {
    const Sums evenAtOne = (m[1] + m[2]) * 2;
    const Sums oddAtOne = m[1] - m[2];
    const Sums evenAtTwo = m[3] + m[4];
    const Sums oddAtTwo = m[3] - m[4];
    return {m[0] + evenAtOne + evenAtTwo, (oddAtOne + oddAtTwo) * 2, evenAtOne + evenAtTwo * 4,
            (oddAtOne + oddAtTwo * 4 + m[5] * 2) * 2};
  }
};

template <class Tiles>
class IntegerMethod final : public ConvolutionMethod {
 public:
  explicit IntegerMethod(const ConvolutionGeometry& geometry)
      : words_(static_cast<size_t>(geometry.inputChannels) / 2),
        outputs_(static_cast<size_t>(geometry.outputChannels)),
        squares_(geometry, Tiles::kSide),
        planes_(std::vector(kEdge * kEdge, words_), outputs_, squares_.count(), kIntegerArithmetic) {}

  std::string_view run(const ConvolutionOperands& operands, const Destination& destination) override {
    if (operands.hasLargeLevels) return {};
    const auto weights = operands.weights(Packing::Winograd, kEdge * kEdge,
                                          [&](const Tensor& filters) { return transformFilters(filters); });
    if (weights->columns == 0) return {};
    const Tensor dense = operands.image.rowMajor();
    const std::vector<float> zeros(words_);
    planes_.run(
        *weights, [&](size_t tile, float* row) { transformInput(dense.data<float>(), zeros.data(), tile, row); },
        [&](size_t first, size_t count, const float* rows, size_t thread) {
          squares_.write(first, count, destination, thread, [&](size_t i, Squares::Place place) {
            transformOutput(rows + i * outputs_, place, operands.steps, destination.data());
          });
        });
    return "simd.int-winograd";
  }

 private:
  static constexpr size_t kEdge = Tiles::kSide + 2;

  /// Without columns if a result may not fit the bits that the transforms leave.
  Packed transformFilters(const Tensor& filters) const {
    if (largestSum(filters) >= int64_t{1} << (31 - Tiles::kShift)) return {0, 0, 0};
    const size_t tapWords = words_ * kPanelColumns;
    const Packed plain =
        packMatrices(pairedWords(filters).reshaped({1, filters.shape()[0], static_cast<int64_t>(9 * words_)}));
    return planes_.pack([&](size_t column, float* const* rows) {
      const float* from = plain.panel(0, column) + kPanelColumns;
      for (size_t i = 0; i < tapWords; i += kLanes) {
        transformSquare(
            Tiles::filter,
            [&](size_t y, size_t x) { return Shorts(wasm_v128_load(from + (y * 3 + x) * tapWords + i)); },
            [&](size_t y, size_t x, Shorts value) { wasm_v128_store(rows[y * kEdge + x] + i, v128_t(value)); });
      }
    });
  }

  void transformInput(const float* image, const float* zeros, size_t tile, float* planes) const {
    std::array<const float*, kEdge * kEdge> pixels;
    squares_.locateInputs(tile, image, words_, zeros, pixels.data());
    for (size_t word = 0, words = words_, step = planes_.inputStep(); word < words; word += kLanes) {
      transformSquare(
          Tiles::input, [&](size_t y, size_t x) { return Shorts(wasm_v128_load(pixels[y * kEdge + x] + word)); },
          [&](size_t y, size_t x, Shorts value) {
            wasm_v128_store(planes + (y * kEdge + x) * step + word, v128_t(value));
          });
    }
  }

  void transformOutput(const float* planes, Squares::Place place, const Steps& steps, float* result) const {
    const size_t channels = outputs_;
    const size_t rowWords = squares_.rowPixels() * channels;
    float* output = result + place.pixel * channels;
    const Sums inverse = Sums{} + hidden(Tiles::kInverse);
    for (size_t channel = 0, step = planes_.productStep(); channel < channels; channel += kLanes) {
      transformSquare(
          Tiles::output,
          [&](size_t y, size_t x) { return Sums(wasm_v128_load(planes + (y * kEdge + x) * step + channel)); },
          [&](size_t y, size_t x, Sums value) {
            if (y >= place.height || x >= place.width) return;
            wasm_v128_store(output + y * rowWords + x * channels + channel,
                            wasm_i32x4_shr(v128_t(value * inverse), Tiles::kShift));
          });
    }
    for (size_t y = 0; y < place.height; ++y) {
      for (size_t x = 0; x < place.width; ++x) steps.scale(output + y * rowWords + x * channels, 0, channels);
    }
  }

  size_t words_;
  size_t outputs_;
  Squares squares_;
  Planes planes_;
};

}  // namespace
}  // namespace winograd

std::unique_ptr<ConvolutionMethod> makeIntegerWinograd(const ConvolutionGeometry& geometry, size_t side) {
  using namespace winograd;
  if (!Squares::suit(geometry) || std::min(geometry.inputChannels, geometry.outputChannels) < kLeastChannels ||
      geometry.inputChannels % (2 * kLanes) != 0 || geometry.outputChannels % kLanes != 0 ||
      Squares(geometry, side).count() < kLeastTiles) {
    return nullptr;
  }
  if (side == LargeTiles::kSide) return std::make_unique<IntegerMethod<LargeTiles>>(geometry);
  return std::make_unique<IntegerMethod<SmallTiles>>(geometry);
}

}  // namespace relayscope::simd
