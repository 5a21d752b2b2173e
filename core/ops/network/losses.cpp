// Losses: negative log likelihood and cross entropy.
#include <cmath>

#include "core/base/elements.h"
#include "core/ops/network/families.h"
#include "core/ops/network/lanes.h"

namespace relayscope {
namespace {

enum class Reduction : uint8_t { Mean, Sum, None };

Reduction reductionOf(const Call& call) {
  return static_cast<Reduction>(call.choice("reduction", {"mean", "sum", "none"}));
}

/// Predictions are (batch, classes, ...), or just (classes).
size_t classAxis(const Call& call) { return call.rank(0) == 1 ? 0 : 1; }

Type likelihoodType(const Call& call) {
  floatDType(call, 0);
  integerDType(call, 1);
  require(call.rank(0) > 0, "the predictions must have an axis of classes, but are a scalar");
  Shape targets = call.shape(0);
  const int64_t classes = targets[classAxis(call)];
  targets.erase(targets.begin() + static_cast<ptrdiff_t>(classAxis(call)));
  require(shapesAgree(call.shape(1), targets) && shapesAgree(call.shape(2), {classes}), "predictions of shape ",
          call.shape(0), " need targets ", targets, " and weights (", classes, "), but those are ", call.shape(1),
          " and ", call.shape(2));
  return Type::tensor(call.commonDType(0, 2), reductionOf(call) == Reduction::None ? call.shape(1) : Shape{});
}

Value likelihoodLoss(const Call& call) {
  const std::vector<int64_t> targets = elementsOf<int64_t>(call.tensor(1));
  const std::vector<double> weights = elementsOf<double>(call.tensor(2));
  const auto inner = static_cast<size_t>(elementCount(call.shape(0), classAxis(call) + 1));
  const int64_t ignored = call.integer("ignore_index");
  std::vector<double> losses(targets.size());
  double sum = 0;
  double totalWeight = 0;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i] == ignored) continue;
    if (targets[i] < 0 || targets[i] >= std::ssize(weights)) {
      fail(ErrorCode::Evaluation, "the target ", targets[i], " is not one of the ", weights.size(), " classes");
    }
    const auto target = static_cast<size_t>(targets[i]);
    const size_t index = (i / inner * weights.size() + target) * inner + i % inner;
    losses[i] = -elementAt<double>(call.tensor(0), index) * weights[target];
    sum += losses[i];
    totalWeight += weights[target];
  }
  if (reductionOf(call) == Reduction::None) return tensorOf(call.dtype(0), call.shape(1), losses);
  return scalarOf(call.dtype(0), reductionOf(call) == Reduction::Mean ? sum / totalWeight : sum);
}

Type entropyType(const Call& call) {
  floatDType(call, 0);
  require(shapesAgree(call.shape(0, 2), call.shape(1)), "predictions and targets must have one shape, but have ",
          call.shape(0), " and ", call.shape(1));
  return Type::tensor(call.dtype(0), {});
}

template <bool kLogarithms>
Value crossEntropy(const Call& call) {
  const std::vector<double> predictions = elementsOf<double>(call.tensor(0));
  const std::vector<double> targets = elementsOf<double>(call.tensor(1));
  double sum = 0;
  for (size_t i = 0; i < targets.size(); ++i)
    sum += (kLogarithms ? predictions[i] : std::log(predictions[i])) * targets[i];
  return scalarOf(call.dtype(0), -sum / static_cast<double>(call.shape(0)[0]));
}

}  // namespace

void addLossOperators(Registry& registry) {
  declare(registry, {"nn.nll_loss", "data indices setting", traits::kOther.with(Fusion::OutputFusable),
                     "reduction: string = mean; ignore_index: int", likelihoodType, likelihoodLoss});
  declare(registry, {"nn.cross_entropy", "data data", traits::kOther, "", entropyType, crossEntropy<false>});
  declare(registry, {"nn.cross_entropy_with_logits", "data data", traits::kOther, "", entropyType, crossEntropy<true>});
}

}  // namespace relayscope
