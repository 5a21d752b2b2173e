// The coordinate transformations, roundings and weights of resizing.
#include "core/ops/network/interpolation.h"

#include <cmath>

#include "core/ops/loops/scalar.h"

namespace relayscope {
namespace {

using Coordinates = Interpolation::Coordinates;
using Method = Interpolation::Method;
using Rounding = Interpolation::Rounding;

float sourceCoordinate(Coordinates coordinates, const Stretch& axis, int64_t position) {
  const auto x = static_cast<float>(position);
  const float scale = static_cast<float>(axis.input) / static_cast<float>(axis.output);
  const auto last = static_cast<float>(axis.input - 1);
  const auto steps = static_cast<float>(axis.output - 1);
  switch (coordinates) {
    case Coordinates::HalfPixel:
      return (x + 0.5F) * scale - 0.5F;
    case Coordinates::AlignCorners:
      return steps > 0 ? last / steps * x : 0;
    case Coordinates::Asymmetric:
      return scale * x;
    case Coordinates::PyTorchHalfPixel:
      return steps > 0 ? (x + 0.5F) * scale - 0.5F : 0;
    case Coordinates::TfHalfPixel:
      return (x + 0.5F) * scale;
    default:
      if (steps == 0) return 0.5F * (axis.start + axis.end) * last;
      return axis.start * last + scalar::divideByConstant(x * (axis.end - axis.start) * last, steps);
  }
}

float nearestIndex(Rounding rounding, float x) {
  constexpr float kSlack = 1e-5F;  // So that an index that should be whole is not rounded the wrong way.
  switch (rounding) {
    case Rounding::Round:
      return std::round(x);
    case Rounding::PreferFloor:
      return std::ceil(x - 0.5F);
    case Rounding::PreferCeil:
      return std::floor(x + 0.5F);
    case Rounding::Floor:
      return std::floor(x + kSlack);
    default:
      return std::ceil(x - kSlack);
  }
}

void addCubicTaps(AxisSampling& sampling, const Interpolation& how, float x, int64_t extent) {
  const double first = std::floor(x) - 1.0;
  std::vector<float> weights = cubicWeights(x - std::floor(x), how.alpha);
  float total = how.excludeOutside ? 0 : 1;
  for (size_t i = 0; how.excludeOutside && i < 4; ++i) {
    const double index = first + static_cast<double>(i);
    if (index < 0 || index >= static_cast<double>(extent)) weights[i] = 0;
    total += weights[i];
  }
  for (size_t i = 0; i < 4; ++i) sampling.addTap(first + static_cast<double>(i), weights[i] / total, extent);
}

void addSample(AxisSampling& sampling, const Interpolation& how, float x, int64_t extent) {
  const float below = std::floor(x);
  if (how.method == Method::Nearest) {
    sampling.addTap(nearestIndex(how.rounding, x), 1, extent);
  } else if (how.method == Method::Linear) {
    sampling.addTap(below, 1 - (x - below), extent);
    sampling.addTap(below + 1.0, x - below, extent);
  } else {
    addCubicTaps(sampling, how, x, extent);
  }
  sampling.taps = size_t{1} << static_cast<size_t>(how.method);
  sampling.outside.push_back(how.coordinates == Coordinates::Crop && (x < 0 || x > static_cast<float>(extent - 1)));
}

}  // namespace

AxisSampling samplingOf(const Interpolation& how, const Stretch& axis) {
  const bool repeats = how.repeats && how.method == Method::Nearest && how.coordinates == Coordinates::Asymmetric &&
                       axis.output % axis.input == 0;
  AxisSampling sampling;
  for (int64_t position = 0; position < axis.output; ++position) {
    if (repeats) {
      const int64_t index = position / (axis.output / axis.input);
      sampling.addTap(static_cast<double>(index), 1, axis.input);
    } else {
      addSample(sampling, how, sourceCoordinate(how.coordinates, axis, position), axis.input);
    }
  }
  return sampling;
}

AxisSampling cropSampling(const Interpolation& how, const Stretch& axis, double start, double end) {
  const auto last = static_cast<float>(axis.input - 1);
  const float length = last * (static_cast<float>(end) - static_cast<float>(start));
  const float origin = static_cast<float>(start) * last;
  AxisSampling sampling;
  for (int64_t position = 0; position < axis.output; ++position) {
    const auto steps = static_cast<double>(axis.output - 1);
    const float offset =
        steps > 0 ? scalar::divideByConstant(length, steps) * static_cast<float>(position) : length / 2;
    addSample(sampling, how, origin + offset, axis.input);
  }
  return sampling;
}

Tensor resampleSpatial(Tensor tensor, const std::vector<AxisSampling>& samplings, double fill) {
  for (size_t i = samplings.size(); i-- > 0;) tensor = resampleAxis(tensor, 2 + i, samplings[i]);
  for (size_t i = 0; i < samplings.size(); ++i) fillOutside(tensor, 2 + i, samplings[i], fill);
  return tensor;
}

}  // namespace relayscope
