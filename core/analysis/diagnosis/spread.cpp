#include "core/analysis/diagnosis/spread.h"

#include <algorithm>

namespace relayscope {
namespace {

/// Without a bound, a chain that takes in a new infinity at each node would take quadratic time.
constexpr size_t kMostOrigins = 8;

void inherit(Strain& strain, const Strain& operand) {
  if (operand.census.nans > 0 && operand.nanOrigin.ordinal < strain.nanOrigin.ordinal) {
    strain.nanOrigin = operand.nanOrigin;
  }
  std::vector<NodeId>& origins = strain.infinityOrigins;
  for (const NodeId origin : operand.infinityOrigins) {
    const bool isNew = std::find(origins.begin(), origins.end(), origin) == origins.end();
    if (strain.census.infinities > 0 && isNew && origins.size() < kMostOrigins) origins.push_back(origin);
  }
}

bool isDense(const Tensor& tensor) {
  std::map<int64_t, int64_t> extents;
  for (size_t axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape()[axis] != 1 && !extents.emplace(tensor.strides()[axis], tensor.shape()[axis]).second)
      return false;
  }
  int64_t expected = 1;
  for (const auto [stride, extent] : extents) {
    if (stride != expected) return false;
    expected *= extent;
  }
  return true;
}

/// Whether one is the other reshaped or transposed.
bool hasSameElements(const Tensor& operand, const Tensor& result) {
  return operand.data() == result.data() && operand.size() == result.size() && isDense(operand) && isDense(result);
}

}  // namespace

// A loop must not have all of a large tensor counted in each round.
Census Spread::censusIn(const Evaluation& evaluation, const Tensor& result) {
  if (const Tensor* viewed = viewedBy(evaluation, result)) {
    const Census& whole = of(*viewed).census;
    if (whole.isFinite() || hasSameElements(*viewed, result)) return whole;
  }
  if (evaluation.edit == nullptr) return censusOf(result);
  Census census = of(evaluation.edit->base).census;
  for (const Tensor& added : evaluation.edit->added) {
    const Census part = censusOf(added);
    census.nans += part.nans;
    census.infinities += part.infinities;
  }
  for (const Tensor& removed : evaluation.edit->removed) {
    const Census part = censusOf(removed);
    census.nans -= part.nans;
    census.infinities -= part.infinities;
  }
  return census;
}

bool Spread::follow(const Evaluation& evaluation) {
  const std::vector<Tensor> results = tensorsIn(evaluation.value);
  bool isFinite = true;
  for (size_t i = 0; i < results.size(); ++i) {
    if (makes(program_, evaluation, results[i])) {
      const Birth birth{evaluation.ordinal, i, evaluation.value.isTuple()};
      Strain strain{evaluation.node, birth, censusIn(evaluation, results[i]), birth};
      if (!strain.census.isFinite()) {
        for (const Tensor& operand : tensorsIn(evaluation.arguments)) inherit(strain, of(operand));
      }
      if (strain.census.infinities > 0 && strain.infinityOrigins.empty()) strain.infinityOrigins = {evaluation.node};
      strains_[keyOf(results[i])] = std::move(strain);
    }
    isFinite = isFinite && of(results[i]).census.isFinite();
  }
  return isFinite;
}

}  // namespace relayscope
