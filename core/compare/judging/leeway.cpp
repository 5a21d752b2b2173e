#include "core/compare/judging/leeway.h"

#include <algorithm>

namespace relayscope::compare {
namespace {

/// How far beyond a probe's errors those of a correct implementation may lie: on the whole, and in one element.
constexpr double kMargin = 3;
constexpr double kElementMargin = 6;
constexpr uint32_t kTrials = 4;
/// More trials would not explain an error that is this much larger than the first two gave, unless a value jumps.
constexpr double kHopeless = 30;

}  // namespace

Value Leeway::probe(NodeId id, Disturbance disturbance) const {
  return probes_.try_emplace(disturbance, stretches_, disturbance, start_).first->second.evaluate(id);
}

Excess Leeway::spreadOf(const Row& row, const Assessment& found, uint32_t trial) const {
  const Value value = probe(row.node, {Disturbance::Kind::Implementation, found.format, trial});
  const Tensor result = leafOf(value, row.counterpart.ourLeaf);
  const Alignment pair = result ? comparator_.cleared(row.node, result, row.counterpart) : Alignment();
  if (!pair.theirs) return {};
  return measureDifference(found.alignment.ours, pair.ours, found.difference.tolerance).excess;
}

std::optional<Tolerance> Leeway::toleranceFor(const Row& row, const Assessment& found) const {
  const Excess& excess = found.difference.excess;
  const Tolerance& tolerance = found.difference.tolerance;
  const bool jumps = stretches_.side().isAfterThreshold(row.node);
  Excess most;
  for (uint32_t trial = 0; trial < kTrials; ++trial) {
    if (trial == 2 && excess.typical > kHopeless * most.typical && !jumps) break;
    const Excess spread = spreadOf(row, found, trial);
    most = {std::max(most.largest, spread.largest), std::max(most.typical, spread.typical)};
    const double factor = kElementMargin * most.largest;
    if (excess.typical > kMargin * most.typical || excess.largest > factor) continue;
    if (tolerance.absolute == 0 && tolerance.relative == 0) return Tolerance{.absolute = factor};
    return Tolerance{factor * tolerance.relative, factor * tolerance.absolute};
  }
  return std::nullopt;
}

bool Leeway::mayBeDrawn(const Row& row, const Assessment& found) const {
  // So few numbers may be anything, and so may events that are too rare for a trial to have one.
  constexpr size_t kFewest = 16;
  const Difference& difference = found.difference;
  if (difference.nonFinite > 0) return false;
  if (difference.unequal < kFewest) return true;
  for (uint32_t trial = 0; trial < kTrials; ++trial) {
    if (difference.excess.typical <= kMargin * spreadOf(row, found, trial).typical) return true;
  }
  return false;
}

bool Leeway::variesInShape(const Row& row, const Shape& shape) const {
  for (uint32_t trial = 0; trial < kTrials; ++trial) {
    const Value value = probe(row.node, {Disturbance::Kind::Implementation,
                                         coarser(stretches_.side().precisionOf(row.node), DType::Float32), trial});
    const Tensor result = leafOf(value, row.counterpart.ourLeaf);
    if (result && result.shape() != shape) return true;
  }
  return false;
}

}  // namespace relayscope::compare
