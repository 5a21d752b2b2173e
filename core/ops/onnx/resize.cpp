// ONNX's Resize, with all of its modes, over any axes.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/ops/loops/elementwise.h"
#include "core/ops/loops/memory_order.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/network/resample.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

enum Operand : size_t { kData, kRegion, kScales, kSizes };
enum class Mode : uint8_t { Nearest, Linear, Cubic };
enum class Transform : uint8_t { HalfPixel, Symmetric, PyTorch, Corners, Asymmetric, HalfPixelForNearest, Crop };
/// Before opset 11, shrinking takes the ceiling and enlarging the floor.
enum class Rounding : uint8_t { PreferFloor, PreferCeil, Floor, Ceil, Legacy };

struct Method {
  explicit Method(const Call& call)
      : mode(static_cast<Mode>(call.choice("mode", {"nearest", "linear", "cubic"}))),
        transform(static_cast<Transform>(
            call.choice("coordinate_transformation_mode",
                        {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                         "tf_half_pixel_for_nn", "tf_crop_and_resize"}))),
        rounding(static_cast<Rounding>(
            call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "legacy"}))),
        cubicCoefficient(call.real("cubic_coeff_a")),
        antialias(call.flag("antialias")),
        excludeOutside(call.flag("exclude_outside")) {}

  Mode mode;
  Transform transform;
  Rounding rounding;
  double cubicCoefficient;
  bool antialias;
  bool excludeOutside;
};

/// In float32, as onnxruntime and PyTorch compute, so that a coordinate at a tie falls on the same side.
struct Stretch {
  size_t axis = 0;
  int64_t input = 0;
  int64_t output = kAnyExtent;
  float scale = 1;
  float regionStart = 0;
  float regionEnd = 1;
};

bool hasElements(const Call& call, size_t operand) {
  return isGiven(call, operand) && elementCount(call.shape(operand)) != 0;
}

void stretchToSizes(const Call& call, std::vector<Stretch>& stretches, const std::vector<double>& sizes) {
  const size_t policy = call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  float common = policy == 1 ? INFINITY : 0;
  bool allKnown = true;
  for (size_t i = 0; i < stretches.size(); ++i) {
    Stretch& stretch = stretches[i];
    stretch.output = extentFrom(sizes[i]);
    if (stretch.input > 0) stretch.scale = static_cast<float>(stretch.output) / static_cast<float>(stretch.input);
    common = policy == 1 ? std::min(common, stretch.scale) : std::max(common, stretch.scale);
    allKnown = allKnown && stretch.input != kAnyExtent;
  }
  if (policy == 0) return;
  for (Stretch& stretch : stretches) {
    stretch.scale = common;
    stretch.output = allKnown ? extentFrom(std::round(common * static_cast<float>(stretch.input))) : kAnyExtent;
  }
}

void stretchByScales(std::vector<Stretch>& stretches, const std::vector<double>& scales) {
  for (size_t i = 0; i < stretches.size(); ++i) {
    Stretch& stretch = stretches[i];
    require(scales[i] > 0 && scales[i] < 0x1p31, "a scale must be positive and finite, but is ", scales[i]);
    stretch.scale = static_cast<float>(scales[i]);
    if (stretch.input == kAnyExtent) continue;
    const float length = stretch.scale * static_cast<float>(stretch.input);
    stretch.output = stretch.scale == 1 ? stretch.input : extentFrom(std::floor(length));
  }
}

/// One for each resized axis, without its region.
std::vector<Stretch> stretchesOf(const Call& call) {
  std::vector<int64_t> axes = call.integers("axes");
  if (axes.empty()) std::iota(axes.insert(axes.end(), call.rank(kData), 0), axes.end(), 0);
  std::vector<Stretch> stretches;
  for (const int64_t listed : axes) {
    const size_t axis = normalizeAxis(listed, call.rank(kData));
    for (const Stretch& earlier : stretches) require(earlier.axis != axis, "axis ", axis, " is listed twice");
    stretches.push_back({axis, call.shape(kData)[axis]});
  }
  const auto isFilled = [&](size_t operand) { return isGiven(call, operand) && elementCount(call.shape(operand)) > 0; };
  require(!isFilled(kScales) || !isFilled(kSizes), "scales and sizes cannot both be given");
  const size_t target = hasElements(call, kSizes) ? kSizes : kScales;
  require(hasElements(call, target), "either scales or sizes must be given");
  if (call.known(target) == nullptr) return stretches;
  requireShape(call, target, {std::ssize(axes)}, target == kSizes ? "the sizes" : "the scales");
  const std::vector<double> amounts = elementsOf<double>(*call.known(target));
  if (target == kSizes) {
    stretchToSizes(call, stretches, amounts);
  } else {
    stretchByScales(stretches, amounts);
  }
  return stretches;
}

Type resizeRule(const Call& call) {
  const std::vector<Stretch> stretches = stretchesOf(call);
  if (Method(call).transform == Transform::Crop && hasElements(call, kRegion)) {
    requireShape(call, kRegion, {2 * std::ssize(stretches)}, "the region");
  }
  Shape shape = call.shape(kData);
  for (const Stretch& stretch : stretches) {
    require(stretch.input != 0 || stretch.output <= 0, "the empty axis ", stretch.axis, " cannot be enlarged");
    shape[stretch.axis] = stretch.output;
  }
  return Type::tensor(call.dtype(kData), shape);
}

/// Where output `position` lies in the input.
float sourceOf(int64_t position, const Stretch& stretch, Transform transform) {
  const auto x = static_cast<float>(position);
  const auto input = static_cast<float>(stretch.input);
  const auto output = static_cast<float>(stretch.output);
  const float centred = (x + 0.5F) / stretch.scale - 0.5F;
  switch (transform) {
    case Transform::HalfPixel:
      return centred;
    case Transform::Symmetric:
      return static_cast<float>(input / 2 * (1 - output / (stretch.scale * input)) + (x + 0.5) / stretch.scale - 0.5);
    case Transform::PyTorch:
      return output > 1 ? centred : 0;
    case Transform::Corners:
      return output > 1 ? x * (input - 1) / (output - 1) : 0;
    case Transform::Asymmetric:
      return x / stretch.scale;
    case Transform::HalfPixelForNearest:
      return (x + 0.5F) / stretch.scale;
    default:
      if (output <= 1) return 0.5F * (stretch.regionStart + stretch.regionEnd) * (input - 1);
      return stretch.regionStart * (input - 1) +
             x * (stretch.regionEnd - stretch.regionStart) * (input - 1) / (output - 1);
  }
}

double nearestTo(double source, Rounding rounding, float scale) {
  // A scale such as 0.3 is inexact, which moves a coordinate off its tie. The margin is onnxruntime's.
  constexpr double kTieMargin = 1e-6;
  if (rounding == Rounding::PreferFloor) return std::ceil(source - 0.5 - kTieMargin);
  if (rounding == Rounding::PreferCeil) return std::floor(source + 0.5 + kTieMargin);
  const bool up = rounding == Rounding::Ceil || (rounding == Rounding::Legacy && scale < 1);
  return up ? std::ceil(source) : std::floor(source);
}

/// The triangle or Keys' cubic at a distance from the centre.
double filterAt(double distance, const Method& method) {
  const double a = method.cubicCoefficient;
  if (method.mode == Mode::Linear) return std::max(1 - distance, 0.0);
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a : 0;
}

void addFilterTaps(AxisSampling& sampling, double source, double narrowing, int64_t input, const Method& method) {
  const size_t first = sampling.weights.size();
  const size_t before = sampling.taps / 2 - 1;
  double total = 0;
  for (size_t tap = 0; tap < sampling.taps; ++tap) {
    const double index = std::floor(source) - static_cast<double>(before) + static_cast<double>(tap);
    const bool dropped = method.excludeOutside && (index < 0 || index >= static_cast<double>(input));
    const double weight = dropped ? 0 : filterAt(std::abs(index - source) * narrowing, method);
    sampling.addTap(index, weight, input);
    total += weight;
  }
  if (total == 0) return;
  for (size_t tap = first; tap < sampling.weights.size(); ++tap) sampling.weights[tap] /= total;
}

AxisSampling samplingOf(const Stretch& stretch, const Method& method) {
  AxisSampling sampling;
  const double narrowing = method.antialias ? std::min(stretch.scale, 1.0F) : 1;
  const double radius = method.mode == Mode::Cubic ? 2 : 1;
  if (method.mode != Mode::Nearest) sampling.taps = 2 * static_cast<size_t>(extentFrom(std::ceil(radius / narrowing)));
  for (int64_t position = 0; position < stretch.output; ++position) {
    const double source = sourceOf(position, stretch, method.transform);
    const bool inside = source >= 0 && source <= static_cast<double>(stretch.input - 1);
    sampling.outside.push_back(method.transform == Transform::Crop && !inside);
    const double sampled = sampling.outside.back() ? 0 : source;
    if (method.mode == Mode::Nearest) {
      sampling.addTap(nearestTo(sampled, method.rounding, stretch.scale), 1, stretch.input);
    } else {
      addFilterTaps(sampling, sampled, narrowing, stretch.input, method);
    }
  }
  return sampling;
}

Tensor narrowTo(DType dtype, const Tensor& values) {
  if (isFloat(dtype) || values.dtype() == dtype) return castInOrder(values, dtype);
  return mapAs<double>(dtype, values.rowMajor(),
                       [dtype](double x) { return scalar::saturated<int64_t>(dtype, std::nearbyint(x)); });
}

Value resize(const Call& call) {
  // This also refuses a result that is too large, before any table is made for it.
  if (Tensor result = call.allocate(); result.size() == 0) return result;
  const Method method(call);
  const bool crops = method.transform == Transform::Crop && hasElements(call, kRegion);
  const bool copies = method.mode == Mode::Nearest && !crops;
  const DType dtype = call.dtype(kData);
  const DType working = copies || dtype == DType::Float32 ? dtype : DType::Float64;
  std::vector<Stretch> stretches = stretchesOf(call);
  const std::vector<double> region = crops ? elementsOf<double>(call.tensor(kRegion)) : std::vector<double>();
  Tensor values = castInOrder(call.tensor(kData).loaded(), working);
  for (size_t i = 0; i < stretches.size(); ++i) {
    Stretch& stretch = stretches[i];
    if (crops) {
      stretch.regionStart = static_cast<float>(roundTo(DType::Float32, region[i]));
      const double end = region[i + stretches.size()];
      stretch.regionEnd = static_cast<float>(roundTo(DType::Float32, end));
    }
    if (stretch.scale == 1 && stretch.output == stretch.input && stretch.regionStart == 0 && stretch.regionEnd == 1)
      continue;
    const AxisSampling sampling = samplingOf(stretch, method);
    if (copies) {
      values =
          pickAlongAxis(values, stretch.axis, std::vector<int64_t>(sampling.indices.begin(), sampling.indices.end()));
    } else {
      values = resampleAxis(values, stretch.axis, sampling);
      fillOutside(values, stretch.axis, sampling, call.real("extrapolation_value"));
    }
  }
  return narrowTo(dtype, values);
}

constexpr Declaration kOperators[] = {
    {"onnx.resize", "data setting shape shape?", traits::kResample.with(AxisRule::Kept).with(Reads::Views),
     "mode: string = nearest; coordinate_transformation_mode: string = half_pixel; "
     "nearest_mode: string = round_prefer_floor; cubic_coeff_a: float = -0.75; exclude_outside: bool = false; "
     "extrapolation_value: float = 0; antialias: bool = false; keep_aspect_ratio_policy: string = stretch; "
     "axes: int[] = []",
     resizeRule, resize},
};

}  // namespace

OnnxFamily onnxResizeOperators() { return kOperators; }

}  // namespace relayscope
