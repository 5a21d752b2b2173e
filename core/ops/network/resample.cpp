// Resamples one axis.
#include "core/ops/network/resample.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

template <class T>
void resample(const Tensor& source, size_t axis, const AxisSampling& sampling, const Tensor& result) {
  const AroundAxis around(source.shape(), axis);
  T* target = result.data<T>();
  for (size_t outer = 0; outer < around.outer; ++outer) {
    for (size_t first = 0; first < sampling.indices.size(); first += sampling.taps, target += around.inner) {
      for (size_t tap = first; tap < first + sampling.taps; ++tap) {
        const T* row = source.data<T>() + (outer * around.extent + sampling.indices[tap]) * around.inner;
        const auto weight = static_cast<T>(sampling.weights[tap]);
        for (size_t i = 0; i < around.inner; ++i)
          target[i] = tap == first ? row[i] * weight : target[i] + row[i] * weight;
      }
    }
  }
}

}  // namespace

void AxisSampling::addTap(double index, double weight, int64_t extent) {
  indices.push_back(static_cast<size_t>(std::clamp<int64_t>(truncateToInteger(index), 0, extent - 1)));
  weights.push_back(weight);
}

Tensor resampleAxis(const Tensor& tensor, size_t axis, const AxisSampling& sampling) {
  Shape shape = tensor.shape();
  shape[axis] = static_cast<int64_t>(sampling.indices.size() / sampling.taps);
  Tensor result = Tensor::uninitialized(tensor.dtype(), shape);
  if (result.size() == 0) return result;
  (tensor.dtype() == DType::Float64 ? resample<double> : resample<float>)(tensor.rowMajor(), axis, sampling, result);
  return result;
}

void fillOutside(const Tensor& tensor, size_t axis, const AxisSampling& sampling, double fill) {
  if (tensor.size() == 0 ||
      std::find(sampling.outside.begin(), sampling.outside.end(), true) == sampling.outside.end()) {
    return;
  }
  AroundAxis(tensor.shape(), axis).forEach([&](size_t index, size_t position) {
    if (sampling.outside[position]) writeElements<double>(tensor, index, {&fill, 1});
  });
}

std::vector<float> cubicWeights(float fraction, float alpha) {
  const float t = fraction;
  const float t2 = t * t;
  const float t3 = t2 * t;
  return {alpha * (t3 - 2 * t2 + t), (alpha + 2) * t3 - (3 + alpha) * t2 + 1,
          -(alpha + 2) * t3 + (3 + 2 * alpha) * t2 - alpha * t, -alpha * t3 + alpha * t2};
}

}  // namespace relayscope
