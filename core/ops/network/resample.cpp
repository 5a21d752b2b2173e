// Resamples one axis.
#include "core/ops/network/resample.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/loops/memory_order.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

/// One output for each group of taps, from a lane whose elements are neighbours.
template <class T>
void resampleLane(const T* lane, const AxisSampling& sampling, const std::vector<T>& weights, T* target) {
  const size_t* indices = sampling.indices.data();
  for (size_t first = 0; first < weights.size(); first += sampling.taps) {
    T sum = lane[indices[first]] * weights[first];
    for (size_t tap = first + 1; tap < first + sampling.taps; ++tap) sum += lane[indices[tap]] * weights[tap];
    *target++ = sum;
  }
}

/// The same from rows of `length` elements.
template <class T>
void resampleRows(const T* rows, size_t length, const AxisSampling& sampling, const std::vector<T>& weights,
                  T* target) {
  for (size_t first = 0; first < weights.size(); first += sampling.taps, target += length) {
    for (size_t tap = first; tap < first + sampling.taps; ++tap) {
      const T* row = rows + sampling.indices[tap] * length;
      const T weight = weights[tap];
      if (tap == first) {
        for (size_t i = 0; i < length; ++i) target[i] = row[i] * weight;
      } else {
        for (size_t i = 0; i < length; ++i) target[i] += row[i] * weight;
      }
    }
  }
}

template <class T>
void resample(const Tensor& source, size_t axis, const AxisSampling& sampling, const Tensor& result) {
  const AroundAxis around(source.shape(), axis);
  const std::vector<T> weights(sampling.weights.begin(), sampling.weights.end());
  for (size_t outer = 0; outer < around.outer; ++outer) {
    const T* from = source.data<T>() + outer * around.extent * around.inner;
    T* to = result.data<T>() + outer * (result.size() / around.outer);
    around.inner == 1 ? resampleLane(from, sampling, weights, to)
                      : resampleRows(from, around.inner, sampling, weights, to);
  }
}

}  // namespace

void AxisSampling::addTap(double index, double weight, int64_t extent) {
  indices.push_back(static_cast<size_t>(std::clamp<int64_t>(truncateToInteger(index), 0, extent - 1)));
  weights.push_back(weight);
}

Tensor resampleAxis(const Tensor& tensor, size_t axis, const AxisSampling& sampling) {
  return changeAlongAxis(tensor, axis, [&](const Tensor& dense, size_t position) {
    Shape shape = dense.shape();
    shape[position] = static_cast<int64_t>(sampling.indices.size() / sampling.taps);
    Tensor result = Tensor::uninitialized(dense.dtype(), shape);
    if (result.size() == 0) return result;
    (dense.dtype() == DType::Float64 ? resample<double> : resample<float>)(dense, position, sampling, result);
    return result;
  });
}

void fillOutside(const Tensor& tensor, size_t axis, const AxisSampling& sampling, double fill) {
  if (tensor.size() == 0 ||
      std::find(sampling.outside.begin(), sampling.outside.end(), true) == sampling.outside.end()) {
    return;
  }
  const Tensor value = scalarOf(tensor.dtype(), fill);
  for (size_t position = 0; position < sampling.outside.size(); ++position) {
    if (!sampling.outside[position]) continue;
    const Tensor slice = sliceAxis(tensor, axis, {static_cast<int64_t>(position), 1});
    copyElements(broadcastView(value, slice.shape()), slice);
  }
}

std::vector<float> cubicWeights(float fraction, float alpha) {
  const float t = fraction;
  const float t2 = t * t;
  const float t3 = t2 * t;
  return {alpha * (t3 - 2 * t2 + t), (alpha + 2) * t3 - (3 + alpha) * t2 + 1,
          -(alpha + 2) * t3 + (3 + 2 * alpha) * t2 - alpha * t, -alpha * t3 + alpha * t2};
}

}  // namespace relayscope
