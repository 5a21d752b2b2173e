#include "core/analysis/diagnosis/propagation.h"

#include <algorithm>

namespace relayscope {
namespace {

/// Without a bound, a chain that takes in a new infinity at each node would take quadratic time.
constexpr size_t kMostOrigins = 8;

void inherit(Provenance& provenance, const Provenance& operand) {
  const std::optional<TensorId>& known = provenance.nanOrigin;
  if (provenance.counts.nans > 0 && operand.nanOrigin && (!known || operand.nanOrigin->ordinal < known->ordinal)) {
    provenance.nanOrigin = operand.nanOrigin;
  }
  std::vector<NodeId>& origins = provenance.infinityOrigins;
  for (const NodeId origin : operand.infinityOrigins) {
    const bool isNew = std::find(origins.begin(), origins.end(), origin) == origins.end();
    if (provenance.counts.infinities > 0 && isNew && origins.size() < kMostOrigins) origins.push_back(origin);
  }
}

/// Whether one of two views of a buffer is the other reshaped or transposed.
bool hasSameElements(const Tensor& operand, const Tensor& result) {
  return operand.offset() == result.offset() && operand.size() == result.size() && isDense(operand) && isDense(result);
}

}  // namespace

// A loop must not have all of a large tensor counted in each round.
NonFiniteCounts Propagation::countIn(const Evaluation& evaluation, const Tensor& result) {
  if (const Tensor* viewed = viewedBy(evaluation, result)) {
    const NonFiniteCounts& whole = of(*viewed).counts;
    if (whole.isFinite() || hasSameElements(*viewed, result)) return whole;
  }
  if (evaluation.edit == nullptr) return countNonFinite(result);
  NonFiniteCounts counts = of(evaluation.edit->base).counts;
  for (const Tensor& added : evaluation.edit->added) {
    const NonFiniteCounts part = countNonFinite(added);
    counts.nans += part.nans;
    counts.infinities += part.infinities;
  }
  for (const Tensor& removed : evaluation.edit->removed) {
    const NonFiniteCounts part = countNonFinite(removed);
    counts.nans -= part.nans;
    counts.infinities -= part.infinities;
  }
  return counts;
}

bool Propagation::follow(const Evaluation& evaluation) {
  const std::vector<Tensor> results = tensorsIn(evaluation.value);
  bool isFinite = true;
  for (size_t i = 0; i < results.size(); ++i) {
    Provenance& provenance = provenances_[keyOf(results[i])];
    if (makes(program_, evaluation, results[i])) {
      provenance = {{evaluation.ordinal, i}, countIn(evaluation, results[i])};
      if (!provenance.counts.isFinite()) {
        for (const Tensor& operand : tensorsIn(evaluation.arguments)) inherit(provenance, of(operand));
      }
    }
    if (subjects_.introduces(evaluation, results[i])) {
      auto& [id, counts, nanOrigin, infinityOrigins] = provenance;
      id = {id.ordinal, id.tensor, evaluation.node, evaluation.round};
      if (evaluation.value.isTuple()) id.field = i;
      if (counts.nans > 0 && !nanOrigin) nanOrigin = id;
      if (counts.infinities > 0 && infinityOrigins.empty()) infinityOrigins = {evaluation.node};
    }
    isFinite = isFinite && provenance.counts.isFinite();
  }
  return isFinite;
}

}  // namespace relayscope
