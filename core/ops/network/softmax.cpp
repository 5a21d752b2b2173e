// Softmax and its logarithm.
#include <algorithm>
#include <cmath>

#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

/// A NaN reaches the whole lane through the sum that follows.
void subtractMaximum(std::span<double> lane) {
  const double maximum = *std::max_element(lane.begin(), lane.end());
  for (double& value : lane) value -= maximum;
}

void softmax(std::span<double> lane) {
  subtractMaximum(lane);
  double sum = 0;
  for (double& value : lane) {
    value = std::exp(value);
    sum += value;
  }
  for (double& value : lane) value /= sum;
}

void logSoftmax(std::span<double> lane) {
  subtractMaximum(lane);
  double sum = 0;
  for (const double value : lane) sum += std::exp(value);
  const double logarithm = std::log(sum);
  for (double& value : lane) value -= logarithm;
}

Type softmaxType(const Call& call) {
  call.axis("axis", call.rank(0));
  return Type::tensor(floatDType(call, 0), call.shape(0));
}

template <void (*kChange)(std::span<double>)>
Value byLane(const Call& call) {
  return transformLanes(call.tensor(0), call.axis("axis", call.rank(0)), kChange);
}

}  // namespace

void addSoftmaxOperators(Registry& registry) {
  for (const char* name : {"nn.softmax", "nn.fast_softmax"}) {
    declare(registry,
            {name, "data", traits::softmax(Computation::Softmax), "axis: int = -1", softmaxType, byLane<softmax>});
  }
  declare(registry, {"nn.log_softmax", "data", traits::softmax(Computation::LogSoftmax), "axis: int = -1", softmaxType,
                     byLane<logSoftmax>});
}

}  // namespace relayscope
