#include "core/compare/matching/candidates.h"

#include <algorithm>
#include <map>
#include <set>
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

Candidate CandidateSearch::candidateFor(const TheirNode& theirs, const Subgraph& subgraph, DType dtype,
                                        const Work& work) const {
  const DType theirDType = theirs.type.dtype();
  const bool maySubtract =
      std::ranges::binary_search(work.operators, "subtract") || (work.isTruncated && theirDType == DType::Int16);
  // A quantised operator is lowered to wide integers, with clips and sums that are not the program's own.
  const bool isRetyped = !theirs.name.empty() && isInteger(dtype) && isInteger(theirDType) && dtype != theirDType;
  Candidate candidate{.counterpart = theirs.result,
                      .workDistance = distanceBetween(subgraph.work, work),
                      .isSameWork = isSameWork(subgraph.work, work) && !isRetyped,
                      .isOtherKind = isFloat(dtype) != isFloat(theirDType),
                      .isLowered = isRetyped || subgraph.work.isComposite != work.isComposite,
                      .isTooNarrow = isRetyped && bytesPerElement(theirDType) < bytesPerElement(dtype) &&
                                     ours_.isAfterQuantization(subgraph.end)};
  const bool isWidened = isInteger(theirDType) && bytesPerElement(theirDType) > bytesPerElement(dtype) && maySubtract;
  const bool hasOtherSign = isRetyped && bytesPerElement(theirDType) == 1 && bytesPerElement(dtype) == 1;
  candidate.counterpart.centered = (isWidened || hasOtherSign) && ours_.quantizationOf(subgraph.end);
  return candidate;
}

Candidates CandidateSearch::candidatesFor(const TheirNode& theirs, std::vector<Subgraph> subgraphs,
                                          const Work& work) const {
  const bool isLayerResult = theirs.result.side != nullptr && theirs.result.side->isByLayer();
  Candidates candidates;
  for (Subgraph& subgraph : subgraphs) {
    const NodeId id = subgraph.end;
    const auto isInner = [&](NodeId node) { return ours_.isInner(node); };
    if (isLayerResult && id != theirs.node && std::ranges::all_of(frontier_.duplicatesOf(id), isInner)) continue;
    const Type type = ours_.typeOf(id).isStatic() ? ours_.typeOf(id) : ours_.value(frontier_.holderOf(id)).type();
    if (!type.isTensor()) continue;
    Candidate candidate = candidateFor(theirs, subgraph, type.dtype(), work);
    // Another program may be quantised where ours is not, but a dump is of this one.
    if (candidate.isOtherKind && !theirs.name.empty() && id != theirs.node) continue;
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
  if (!ours.isTensor()) ours = ours_.value(frontier_.holderOf(id));
  return comparator_.assess(id, ours.tensor(), candidate.counterpart, candidate.subgraph.nodes.size());
}

bool CandidateSearch::agrees(const Candidate& candidate) const {
  return assess(candidate, false).agrees() ||
         (recomputation_.affects(candidate.subgraph.end) && assess(candidate, true).agrees());
}

const Candidate* CandidateSearch::findAgreeing(const Candidates& candidates, NodeId through) const {
  const auto same = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
    return candidate.isSameWork && !frontier_.isPlaced(candidate.subgraph.end);
  });
  for (const Candidate& candidate : candidates) {
    // A kernel that leaves out some of its work has the values of an earlier node, and is faulty.
    const bool doesLess =
        same != candidates.end() && !candidate.isSameWork &&
        (candidate.workDistance.functions > 0 || candidate.subgraph.work.size() < same->subgraph.work.size());
    if (doesLess) continue;
    const NodeId id = candidate.subgraph.end;
    if (through != kNoId) {
      const bool follows = id != through && std::ranges::count(candidate.subgraph.nodes, through) > 0;
      if (follows && assess(candidate, true).agrees()) return &candidate;
      continue;
    }
    if (agrees(candidate)) return &candidate;
    // It may hold once more what a faulty kernel made.
    const Value held = candidate.subgraph.nodes.empty() ? recomputation_.substituteOf(id) : Value();
    if (held.isTensor() && comparator_.assess(id, held.tensor(), candidate.counterpart, 0).agrees()) return &candidate;
  }
  return nullptr;
}

bool CandidateSearch::isOpen(const Candidate& candidate) const {
  return !frontier_.isCovered(candidate.subgraph.end) && !candidate.counterpart.reshaped && !candidate.isTooNarrow &&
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

Candidates CandidateSearch::findNearest(const Candidates& candidates, bool alike) const {
  // Errors add up, so the right node is the nearest, unless the fault is in the very work that tells them apart.
  constexpr double kBenefitOfSameWork = 0.5;
  std::multimap<double, Candidate> byCost;
  for (const Candidate& candidate : candidates) {
    if (!isOpen(candidate) || (alike && candidate.workDistance.functions > 0)) continue;
    Candidate* best = byCost.empty() ? nullptr : &byCost.begin()->second;
    if (best != nullptr && candidate.subgraph.otherInputs > best->subgraph.otherInputs) continue;
    if (best != nullptr && best->isSameWork && candidate.subgraph.work.size() < best->subgraph.work.size()) continue;
    const Assessment assessment = assess(candidate, true);
    const double cost = distanceOf(assessment) * (candidate.isSameWork ? kBenefitOfSameWork : 1);
    if (assessment.alignment.mismatch == Mismatch::DType) continue;
    if (best != nullptr && cost == byCost.begin()->first && candidate.workDistance == best->workDistance &&
        candidate.subgraph.end != best->subgraph.end) {
      best->counterpart.note = concat("it is too far off to be sure of its node: it could also be ",
                                      ours_.phraseFor(candidate.subgraph.end));
    }
    byCost.emplace(cost, candidate);
  }
  Candidates nearest;
  std::set<NodeId> seen;
  for (auto& [cost, candidate] : byCost) {
    if (seen.insert(candidate.subgraph.end).second) nearest.push_back(std::move(candidate));
  }
  return nearest;
}

bool CandidateSearch::hasSameWork(const Candidates& candidates) const {
  return std::ranges::any_of(candidates,
                             [&](const Candidate& candidate) { return candidate.isSameWork && isOpen(candidate); });
}

}  // namespace relayscope::compare
