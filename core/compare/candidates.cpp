#include "core/compare/candidates.h"

#include <algorithm>
#include <tuple>

namespace relayscope::compare {
namespace {

/// Tensors that are further apart than this have nothing in common, and only structure can choose among them.
constexpr double kUnrelated = 0.8;

double distanceOf(const Assessment& assessment) {
  if (!assessment.alignment.theirs) return kUnrelated;
  const Difference& difference = assessment.difference;
  // However large a fault is, the elements that it spares show the node.
  const double spread = 2 * static_cast<double>(difference.outside) / static_cast<double>(difference.size + 1);
  return (difference.distance < kUnrelated ? difference.distance : kUnrelated) * std::min(spread, 1.0);
}

}  // namespace

Candidates CandidateSearch::candidatesFor(const TheirNode& theirs, std::vector<Subgraph> subgraphs,
                                          const Work& work) const {
  const bool maySubtract = std::ranges::binary_search(work.operators, "subtract") ||
                           (work.isTruncated && theirs.type.dtype() == DType::Int16);
  const bool isLayerResult = theirs.result.side != nullptr && theirs.result.side->isByLayer();
  Candidates candidates;
  for (Subgraph& subgraph : subgraphs) {
    const NodeId id = subgraph.end;
    const auto isInner = [&](NodeId node) { return ours_.isInner(node); };
    if (isLayerResult && id != theirs.node && std::ranges::all_of(frontier_.duplicatesOf(id), isInner)) continue;
    const Type type = ours_.typeOf(id).isStatic() ? ours_.typeOf(id) : ours_.value(id).type();
    if (!type.isTensor()) continue;
    // Another program may be quantised where ours is not, but a dump is of this one.
    const bool isOtherKind = isFloat(type.dtype()) != isFloat(theirs.type.dtype());
    if (isOtherKind && !theirs.name.empty() && id != theirs.node) continue;
    Candidate candidate{.counterpart = theirs.result,
                        .workDistance = distanceBetween(subgraph.work, work),
                        .isSameWork = isSameWork(subgraph.work, work),
                        .isOtherKind = isOtherKind};
    candidate.counterpart.centered = isInteger(theirs.type.dtype()) &&
                                     bytesPerElement(theirs.type.dtype()) > bytesPerElement(type.dtype()) &&
                                     maySubtract && ours_.quantizationOf(id);
    std::vector<Layouts> fits = layoutsThatFit(type.shape(), ours_.layoutOf(id, type.shape()), theirs.type.shape());
    if (fits.empty()) {
      const bool isNamed = id == theirs.node;
      const bool fills = elementCount(type.shape()) == elementCount(theirs.type.shape());
      // The same operators with another result is a fault; any other tensor of another size is just not this node.
      const bool hasSameOperators =
          subgraph.work.operators == work.operators && work.products.size() + work.functions.size() > 0;
      if (!fills && !hasSameOperators && !isNamed) continue;
      candidate.counterpart.reshaped = fills && !isNamed;
      candidate.isSameWork = !fills;
      fits.emplace_back();
    }
    candidate.subgraph = std::move(subgraph);
    for (Layouts& layouts : fits) {
      candidate.counterpart.layouts = std::move(layouts);
      candidates.push_back(candidate);
    }
  }
  const auto rank = [&](const Candidate& candidate) {
    const auto& [products, functions, arithmetic, operators] = candidate.workDistance;
    const NodeId id = candidate.subgraph.end;
    return std::tuple(products, functions, candidate.subgraph.otherInputs, candidate.isOtherKind, arithmetic,
                      candidate.counterpart.reshaped, frontier_.isPlaced(id), operators, id != theirs.sameSpan,
                      candidate.counterpart.layouts.theirs.size(), ours_[id].position);
  };
  std::ranges::sort(candidates, {}, rank);
  return candidates;
}

Assessment CandidateSearch::assess(const Candidate& candidate, bool recomputed) const {
  const NodeId id = candidate.subgraph.end;
  Value ours = recomputed ? recomputation_.evaluate(id) : Value();
  if (!ours.isTensor()) ours = ours_.value(id);
  return comparator_.assess(id, ours.tensor(), candidate.counterpart, candidate.subgraph.nodes.size());
}

const Candidate* CandidateSearch::findAgreeing(const Candidates& candidates) const {
  const auto same = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
    return candidate.isSameWork && !frontier_.isPlaced(candidate.subgraph.end);
  });
  for (const Candidate& candidate : candidates) {
    // A kernel that leaves out some of its work has the values of an earlier node, and is faulty.
    const bool doesLess =
        same != candidates.end() && !candidate.isSameWork &&
        (candidate.workDistance.functions > 0 || candidate.subgraph.work.size() < same->subgraph.work.size());
    if (doesLess) continue;
    if (assess(candidate, false).agrees()) return &candidate;
    if (recomputation_.affects(candidate.subgraph.end) && !candidate.subgraph.nodes.empty() &&
        assess(candidate, true).agrees())
      return &candidate;
  }
  return nullptr;
}

bool CandidateSearch::isOpen(const Candidate& candidate) const {
  return !frontier_.isCovered(candidate.subgraph.end) && !candidate.counterpart.reshaped &&
         candidate.workDistance.products == 0;
}

const Candidate* CandidateSearch::findTransformed(const Candidates& candidates, const Work& work,
                                                  bool isCompiled) const {
  for (const Candidate& candidate : candidates) {
    if (!isOpen(candidate) || candidate.workDistance.functions > 0) continue;
    const Work around = frontier_.withFollowingArithmetic(candidate.subgraph);
    const bool scales = !isCompiled || std::ranges::binary_search(around.arithmetic, "multiply");
    if (!scales && !work.permutes) continue;
    const Assessment assessment = assess(candidate, true);
    const Alignment& pair = assessment.alignment;
    if (!pair.theirs) continue;
    // A batch norm's scale differs from channel to channel.
    const bool mayBeUniform = !isCompiled || !std::ranges::binary_search(around.operators, "nn.batch_norm");
    if (scales && isFloat(pair.ours.dtype()) && isRescaled(pair.ours, pair.theirs, mayBeUniform)) return &candidate;
    if (work.permutes && isReordered(pair.ours, pair.theirs, assessment.difference.tolerance)) return &candidate;
  }
  return nullptr;
}

std::optional<Candidate> CandidateSearch::findNearest(const Candidates& candidates, bool alike) const {
  // Errors add up, so the right node is the nearest, unless the fault is in the very work that tells them apart.
  constexpr double kBenefitOfSameWork = 0.5;
  std::optional<Candidate> best;
  double least = 0;
  for (const Candidate& candidate : candidates) {
    if (!isOpen(candidate) || (alike && candidate.workDistance.functions > 0)) continue;
    if (best && candidate.subgraph.otherInputs > best->subgraph.otherInputs) continue;
    if (best && best->isSameWork && candidate.subgraph.work.size() < best->subgraph.work.size()) continue;
    const Assessment assessment = assess(candidate, true);
    const double cost = distanceOf(assessment) * (candidate.isSameWork ? kBenefitOfSameWork : 1);
    if (assessment.alignment.mismatch == Mismatch::DType) continue;
    if (best && cost == least && candidate.workDistance == best->workDistance &&
        candidate.subgraph.end != best->subgraph.end) {
      best->counterpart.note = concat("it is too far off to be sure of its node: it could also be ",
                                      ours_.phraseFor(candidate.subgraph.end));
    }
    if (best && cost >= least) continue;
    best = candidate;
    least = cost;
  }
  return best;
}

bool CandidateSearch::hasSameWork(const Candidates& candidates) const {
  return std::ranges::any_of(candidates,
                             [&](const Candidate& candidate) { return candidate.isSameWork && isOpen(candidate); });
}

}  // namespace relayscope::compare
