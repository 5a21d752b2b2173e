// 3x3 convolution of floats by Winograd's method in 2x2 tiles, with four ninths of the multiplications.
#include "core/backend/simd/winograd_check.h"
#include "core/backend/simd/winograd_planes.h"
#include "core/backend/simd/winograd_transforms.h"

namespace relayscope::simd {
namespace winograd {
namespace {

constexpr size_t kPlanes = kPoints * kPoints;
/// The norms of the transforms multiply to less than this.
constexpr size_t kGrowth = 6;

class SquareMethod final : public ConvolutionMethod {
 public:
  explicit SquareMethod(const ConvolutionGeometry& geometry)
      : window_(geometry.window),
        inputs_(static_cast<size_t>(geometry.inputChannels)),
        outputs_(static_cast<size_t>(geometry.outputChannels)),
        squares_(geometry, kOutputs),
        planes_(std::vector(kPlanes, inputs_), outputs_, squares_.count(), kFloatArithmetic) {}

  std::string_view run(const ConvolutionOperands& operands, const Destination& destination) override {
    const Check check(window_, operands, kGrowth * inputs_);
    if (!check.isPossible()) return {};
    const auto weights =
        operands.weights(Packing::Winograd, kPlanes, [&](const Tensor& filters) { return transformFilters(filters); });
    planes_.run(
        *weights, [&](size_t tile, float* row) { transformInput(check, tile, row); },
        [&](size_t first, size_t count, const float* rows, size_t thread) {
          squares_.write(first, count, destination, thread, [&](size_t i, Squares::Place place) {
            transformOutput(rows + i * outputs_, place, destination.data());
            for (size_t row = 0; row < place.height; ++row)
              check.mend(place.pixel + row * squares_.rowPixels(), place.width, destination.data(), thread);
          });
        });
    return "xnnpack.gemm-winograd";
  }

 private:
  Packed transformFilters(const Tensor& filters) const {
    const Packed plain = packByChannel(filters);
    return planes_.pack([&](size_t column, float* const* rows) {
      for (size_t i = 0; i < inputs_ * kPanelColumns; i += kLanes) {
        const float* from = plain.panel(0, column) + (1 + i / kPanelColumns * 9) * kPanelColumns + i % kPanelColumns;
        transformSquare(
            ofFilter, [&](size_t y, size_t x) { return load(from + (y * 3 + x) * kPanelColumns); },
            [&](size_t y, size_t x, Floats value) { store(rows[y * kPoints + x] + i, value); });
      }
    });
  }

  void transformInput(const Check& check, size_t tile, float* planes) const {
    std::array<const float*, kPlanes> pixels;
    squares_.locateInputs(tile, check.image(), inputs_, check.zeros(), pixels.data());
    const size_t step = planes_.inputStep();
    for (size_t channel = 0, channels = inputs_; channel < channels; channel += kLanes) {
      transformSquare(
          ofInput<Floats>, [&](size_t y, size_t x) { return load(pixels[y * kPoints + x] + channel); },
          [&](size_t y, size_t x, Floats value) { store(planes + (y * kPoints + x) * step + channel, value); });
    }
  }

  void transformOutput(const float* planes, Squares::Place place, float* result) const {
    const size_t channels = outputs_;
    const size_t rowFloats = squares_.rowPixels() * channels;
    const size_t step = planes_.productStep();
    float* output = result + place.pixel * channels;
    for (size_t channel = 0; channel < channels; channel += kLanes) {
      transformSquare(
          toOutput<Floats>, [&](size_t y, size_t x) { return load(planes + (y * kPoints + x) * step + channel); },
          [&](size_t y, size_t x, Floats value) {
            if (y < place.height && x < place.width) store(output + y * rowFloats + x * channels + channel, value);
          });
    }
  }

  Window window_;
  size_t inputs_;
  size_t outputs_;
  Squares squares_;
  Planes planes_;
};

}  // namespace
}  // namespace winograd

std::unique_ptr<ConvolutionMethod> makeSquareWinograd(const ConvolutionGeometry& geometry) {
  using namespace winograd;
  const bool suits =
      Squares::suit(geometry) && Check::suits(geometry) && Squares(geometry, kOutputs).count() >= kLeastTiles;
  return suits ? std::make_unique<SquareMethod>(geometry) : nullptr;
}

}  // namespace relayscope::simd
