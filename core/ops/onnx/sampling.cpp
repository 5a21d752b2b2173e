// Reading an image at coordinates that another tensor gives.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/network/resample.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

enum class Mode : uint8_t { Linear, Nearest, Cubic };
enum class Padding : uint8_t { Zeros, Border, Reflection };

/// The inputs that make up one sample, built an axis at a time.
class Sampler {
 public:
  explicit Sampler(const Call& call)
      : mode_(static_cast<Mode>(call.choice("mode", {"linear", "nearest", "cubic"}))),
        padding_(static_cast<Padding>(call.choice("padding_mode", {"zeros", "border", "reflection"}))),
        alignCorners_(call.flag("align_corners")),
        normalized_(call.flag("normalized")) {}

  /// `point` has its coordinates from the last of the `extents` to the first.
  void locate(std::span<const double> point, std::span<const int64_t> extents) {
    taps_.assign(1, {0, 1});
    undefined_ = false;
    for (size_t axis = 0; axis < extents.size(); ++axis) addAxis(point[extents.size() - 1 - axis], extents[axis]);
  }

  double read(const double* plane) const {
    double total = undefined_ ? NAN : 0;
    for (const Tap& tap : taps_) total += tap.weight * plane[tap.offset];
    return total;
  }

 private:
  struct Tap {
    int64_t offset;
    double weight;
  };

  /// In float32, as onnxruntime and PyTorch compute, so that a tie falls on the same side.
  double toPixels(double coordinate, int64_t extent) const {
    const double bounded = std::clamp(coordinate, -1e9, 1e9);
    if (!normalized_) return bounded;
    const auto shifted = static_cast<float>(bounded) + 1;
    const auto size = static_cast<float>(extent);
    return std::clamp(alignCorners_ ? shifted / 2 * (size - 1) : (shifted * size - 1) / 2, -1e15F, 1e15F);
  }

  /// The pixel that stands in for one at `index`, or a negative number for none.
  int64_t pixelFor(int64_t index, int64_t extent) const {
    if (padding_ == Padding::Zeros) return index < extent ? index : -1;
    if (padding_ == Padding::Border || extent == 1) return std::clamp<int64_t>(index, 0, extent - 1);
    const int64_t period = alignCorners_ ? 2 * extent - 2 : 2 * extent;
    const int64_t phase = (index % period + period) % period;
    return phase < extent ? phase : period - phase - (alignCorners_ ? 0 : 1);
  }

  void addAxis(double coordinate, int64_t extent) {
    undefined_ = undefined_ || std::isnan(coordinate);
    const double pixel = undefined_ ? 0 : toPixels(coordinate, extent);
    const double base = mode_ == Mode::Nearest ? std::nearbyint(pixel) : std::floor(pixel);
    earlier_.swap(taps_);
    taps_.clear();
    const auto add = [&](int64_t step, double weight) {
      const int64_t index = pixelFor(static_cast<int64_t>(base) + step, extent);
      if (index < 0) return;
      for (const Tap& tap : earlier_) taps_.push_back({tap.offset * extent + index, tap.weight * weight});
    };
    if (mode_ == Mode::Nearest) return add(0, 1);
    if (mode_ == Mode::Linear) {
      add(0, 1 - (pixel - base));
      return add(1, pixel - base);
    }
    int64_t step = -1;
    for (const float weight : cubicWeights(static_cast<float>(pixel - base), -0.75F)) add(step++, weight);
  }

  Mode mode_;
  Padding padding_;
  bool alignCorners_;
  bool normalized_;
  bool undefined_ = false;
  std::vector<Tap> taps_;
  std::vector<Tap> earlier_;
};

/// (data, grid): (N, C, image...) and (N, places..., coordinates). Unless `normalized`, coordinates count pixels.
Type gridSampleRule(const Call& call) {
  constexpr size_t kMostAxes = 6;
  const Sampler checked(call);
  requireFloats(call, 0, "the data");
  requireFloats(call, 1, "the grid");
  const Shape& data = call.shape(0);
  require(data.size() > 2 && data.size() <= 2 + kMostAxes, "the data must have batch, channel and up to ", kMostAxes,
          " spatial axes, but its shape is ", data);
  require(elementCount(data, 2) != 0, "the image of ", data, " is empty");
  Shape expected(data.size(), kAnyExtent);
  expected.front() = data[0];
  expected.back() = std::ssize(data) - 2;
  const Shape& grid = call.shape(1);
  requireShape(call, 1, expected, "the grid");
  return Type::tensor(call.dtype(0),
                      joinShapes({refineExtent(data[0], grid[0]), data[1]}, axesOf(grid, 1, grid.size() - 1)));
}

Value gridSample(const Call& call) {
  const Tensor result = Tensor::uninitialized(DType::Float64, call.result().shape());
  if (result.size() == 0) return call.allocate();
  const std::vector<double> data = elementsOf<double>(call.tensor(0));
  const Shape image = axesOf(call.shape(0), 2);
  const auto channels = static_cast<size_t>(call.shape(0)[1]);
  const auto pixels = static_cast<size_t>(elementCount(image));
  const auto places = static_cast<size_t>(elementCount(result.shape(), 2));
  Sampler sampler(call);
  std::vector<double> point(image.size());
  for (size_t i = 0; i < result.size() / channels; ++i) {
    readElements<double>(call.tensor(1), i * point.size(), point);
    sampler.locate(point, image);
    for (size_t plane = i / places * channels, end = plane + channels; plane < end; ++plane) {
      result.data<double>()[plane * places + i % places] = sampler.read(&data[plane * pixels]);
    }
  }
  return castTensor(result, call.dtype(0));
}

constexpr Declaration kOperators[] = {
    {"onnx.grid_sample", "data data", traits::kResample.with(QuantizationRule::None),
     "mode: string = linear; padding_mode: string = zeros; align_corners: bool = false; normalized: bool = true",
     gridSampleRule, gridSample},
};

}  // namespace

OnnxFamily onnxSamplingOperators() { return kOperators; }

}  // namespace relayscope
