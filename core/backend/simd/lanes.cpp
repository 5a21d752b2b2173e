// Softmax and the normalisations: each lane along an axis becomes another of the same length.
#include <cmath>
#include <limits>

#include "core/backend/simd/kernels.h"
#include "core/backend/simd/microkernels.h"
#include "core/backend/simd/rows.h"
#include "core/ops/loops/views.h"

namespace relayscope::simd {
namespace {

/// Calls `transform(lane, from, to, length)` on each lane. The result has that axis innermost.
template <class Transform>
Tensor transformLanes(const Tensor& data, size_t axis, double cost, const Transform& transform) {
  const size_t last = data.rank() - 1;
  const Tensor lanes = (axis == last ? data : data.transposed(orderMovingAxis(data.rank(), axis, last))).rowMajor();
  const Tensor result = Tensor::uninitialized(DType::Float32, lanes.shape());
  const auto length = static_cast<size_t>(data.shape()[axis]);
  forEachRow(data.size() / length, length, cost, [&](size_t lane) {
    transform(lane, lanes.data<float>() + lane * length, result.data<float>() + lane * length, length);
  });
  return axis == last ? result : result.transposed(orderMovingAxis(data.rank(), last, axis));
}

/// It passes over NaN, which reaches the whole lane through the sum of the exponentials.
float largestOf(const float* row, size_t length) {
  Floats even = splat(-std::numeric_limits<float>::infinity());
  Floats odd = even;
  size_t i = 0;
  for (; i + 2 * kLanes <= length; i += 2 * kLanes) {
    even = atLeast(even, load(row + i));
    odd = atLeast(odd, load(row + i + kLanes));
  }
  for (; i < length; ++i) even = atLeast(even, splat(row[i]));
  even = atLeast(even, odd);
  return std::max({even[0], even[1], even[2], even[3]});
}

/// Brings a row to mean 0 and variance 1. In float32, a large common offset would leave only the mean's rounding error.
class Standardizer {
 public:
  Standardizer(const float* row, size_t length, double epsilon)
      : mean_(sumOfRow(row, length) / static_cast<double>(length)) {
    const double squares = sumOfRow(row, length, [mean = mean_](Floats x) { return (widen(x) - mean).squared(); });
    factor_ = 1 / std::sqrt(squares / static_cast<double>(length) + epsilon);
  }

  Floats operator()(Floats x) const { return narrow((widen(x) - mean_) * factor_); }

 private:
  double mean_;
  double factor_;
};

Tensor layerNorm(std::span<const Value> operands, size_t axis, double epsilon) {
  const Tensor gamma = operands[1].tensor().rowMajor();
  const Tensor beta = operands[2].tensor().rowMajor();
  return transformLanes(
      operands[0].tensor(), axis, 6, [&](size_t /*lane*/, const float* from, float* to, size_t length) {
        forEachVector(length, to,
                      [=, standardize = Standardizer(from, length, epsilon), scales = gamma.data<float>(),
                       shifts = beta.data<float>()](size_t i) {
                        return multiplyAdd(standardize(load(from + i)), load(scales + i), load(shifts + i));
                      });
      });
}

/// For (N, C, spatial...) data.
Tensor groupNorm(std::span<const Value> operands, size_t groups, double epsilon) {
  const Tensor& data = operands[0].tensor();
  const Tensor gamma = operands[1].tensor().rowMajor();
  const Tensor beta = operands[2].tensor().rowMajor();
  const int64_t lanes = data.shape()[0] * static_cast<int64_t>(groups);
  const size_t channels = gamma.size() / groups;
  const auto normalize = [&](size_t lane, const float* from, float* to, size_t length) {
    const Standardizer standardize(from, length, epsilon);
    const size_t pixels = length / channels;
    for (size_t channel = lane % groups * channels, end = channel + channels; channel < end;
         ++channel, from += pixels, to += pixels) {
      forEachVector(pixels, to,
                    [=, scale = splat(gamma.data<float>()[channel]), shift = splat(beta.data<float>()[channel])](
                        size_t i) { return multiplyAdd(standardize(load(from + i)), scale, shift); });
    }
  };
  return transformLanes(data.reshaped({lanes, static_cast<int64_t>(data.size()) / lanes}), 1, 6, normalize)
      .reshaped(data.shape());
}

}  // namespace

void softmaxOfRow(const float* from, float* to, size_t length) {
  constexpr size_t kBlock = 2048;
  const float largest = largestOf(from, length);
  double total = 0;
  for (size_t first = 0; first < length; first += kBlock) {
    float sum = 0;
    xnn::kExpMinusMax(std::min(kBlock, length - first) * sizeof(float), from + first, &largest, to + first, &sum,
                      nullptr);
    total += sum;
  }
  const auto factor = static_cast<float>(1 / total);
  xnn::kMultiplyByScalar(length * sizeof(float), to, &factor, to, &xnn::kNoParameters);
}

std::unique_ptr<Kernel> makeSoftmax(const Call& call) {
  return kernelOf("xnnpack.softmax", [axis = call.axis("axis", call.rank(0))](std::span<const Value> operands) {
    return transformLanes(
        operands[0].tensor(), axis, 16,
        [](size_t /*lane*/, const float* from, float* to, size_t length) { softmaxOfRow(from, to, length); });
  });
}

std::unique_ptr<Kernel> makeNormalization(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  const double epsilon = call.real("epsilon");
  if (!call.flag("scale") || !call.flag("center")) return nullptr;
  if (call.op().name == "nn.layer_norm") {
    return kernelOf("simd.layer-norm",
                    [=](std::span<const Value> operands) { return layerNorm(operands, axis, epsilon); });
  }
  if (axis != 1) return nullptr;
  const auto groups =
      static_cast<size_t>(call.op().name == "nn.group_norm" ? call.integer("num_groups") : call.shape(0)[1]);
  return kernelOf("simd.group-norm",
                  [=](std::span<const Value> operands) { return groupNorm(operands, groups, epsilon); });
}

}  // namespace relayscope::simd
