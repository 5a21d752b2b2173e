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

}  // namespace

bool Spread::follow(const Evaluation& evaluation) {
  const std::vector<Tensor> results = tensorsIn(evaluation.value);
  bool isFinite = true;
  for (size_t i = 0; i < results.size(); ++i) {
    if (makes(program_, evaluation, results[i])) {
      const Birth birth{evaluation.ordinal, i, evaluation.value.isTuple()};
      Strain strain{evaluation.node, birth, censusOf(results[i]), birth};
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
