#include "core/compare/appraiser.h"

#include <algorithm>
#include <tuple>

namespace relayscope::compare {
namespace {

/// Tensors that are further apart than this have nothing in common, and only structure can choose among them.
constexpr double kUnrelated = 0.8;

double distanceOf(const Finding& finding) {
  if (!finding.alignment.theirs) return kUnrelated;
  const Difference& difference = finding.difference;
  // However large a fault is, the elements that it spares show the node.
  const double spread = 2 * static_cast<double>(difference.outside) / static_cast<double>(difference.size + 1);
  return (difference.distance < kUnrelated ? difference.distance : kUnrelated) * std::min(spread, 1.0);
}

}  // namespace

Candidates Appraiser::candidatesFor(const Kernel& kernel, std::vector<Region> regions, const Work& work) const {
  const Side& side = ours_.side;
  const bool maySubtract =
      std::ranges::binary_search(work.operators, "subtract") || (work.isCut && kernel.type.dtype() == DType::Int16);
  Candidates candidates;
  for (Region& region : regions) {
    const NodeId id = region.end;
    const Type type = side.typeOf(id).isStatic() ? side.typeOf(id) : side.value(id).type();
    if (!type.isTensor()) continue;
    // Another program may be quantised where ours is not, but a dump is of this one.
    const bool isOtherKind = isFloat(type.dtype()) != isFloat(kernel.type.dtype());
    if (isOtherKind && !kernel.name.empty() && id != kernel.node) continue;
    Candidate candidate{.counterpart = kernel.result,
                        .unlikeness = unlikenessOf(region.work, work),
                        .isSameWork = isSameWork(region.work, work),
                        .isOtherKind = isOtherKind};
    candidate.counterpart.centered = isInteger(kernel.type.dtype()) &&
                                     bytesPerElement(kernel.type.dtype()) > bytesPerElement(type.dtype()) &&
                                     maySubtract && ours_.levels.quantizationOf(id);
    std::vector<Layouts> fits =
        layoutsThatFit(type.shape(), side.layoutOf(id, type.shape().size()), kernel.type.shape());
    if (fits.empty()) {
      const bool isNamed = id == kernel.node;
      const bool fills = elementCount(type.shape()) == elementCount(kernel.type.shape());
      // The same layer with another result is a fault; any other tensor of another size is just not this node.
      const bool isSameLayer =
          region.work.operators == work.operators && work.layers.size() + work.functions.size() > 0;
      if (!fills && !isSameLayer && !isNamed) continue;
      candidate.counterpart.reshaped = fills && !isNamed;
      candidate.isSameWork = !fills;
      fits.emplace_back();
    }
    candidate.region = std::move(region);
    for (Layouts& layouts : fits) {
      candidate.counterpart.layouts = std::move(layouts);
      candidates.push_back(candidate);
    }
  }
  const auto rank = [&](const Candidate& candidate) {
    const auto& [layers, functions, arithmetic, operators] = candidate.unlikeness;
    const NodeId id = candidate.region.end;
    return std::tuple(layers, functions, candidate.region.strangers, candidate.isOtherKind, arithmetic,
                      candidate.counterpart.reshaped, territory_.isPlaced(id), operators, id != kernel.namesake,
                      candidate.counterpart.layouts.theirs.size(), side[id].position);
  };
  std::sort(candidates.begin(), candidates.end(),
            [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
  return candidates;
}

Finding Appraiser::assess(const Candidate& candidate, bool replayed) const {
  const NodeId id = candidate.region.end;
  Value ours = replayed ? replay_.evaluate(id) : Value();
  if (!ours.isTensor()) ours = ours_.side.value(id);
  return judge_.assess(id, ours.tensor(), candidate.counterpart, candidate.region.nodes.size());
}

const Candidate* Appraiser::findAgreeing(const Candidates& candidates) const {
  const auto same = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
    return candidate.isSameWork && !territory_.isPlaced(candidate.region.end);
  });
  for (const Candidate& candidate : candidates) {
    // A kernel that leaves out some of its work has the values of an earlier node, and is faulty.
    const bool doesLess =
        same != candidates.end() && !candidate.isSameWork &&
        (candidate.unlikeness.functions > 0 || candidate.region.work.size() < same->region.work.size());
    if (doesLess) continue;
    if (assess(candidate, false).agrees()) return &candidate;
    if (replay_.affects(candidate.region.end) && !candidate.region.nodes.empty() && assess(candidate, true).agrees())
      return &candidate;
  }
  return nullptr;
}

bool Appraiser::isOpen(const Candidate& candidate) const {
  return !territory_.isSpent(candidate.region.end) && !candidate.counterpart.reshaped &&
         candidate.unlikeness.layers == 0;
}

const Candidate* Appraiser::findTransformed(const Candidates& candidates, const Work& work, bool isCompiled) const {
  const bool moves = std::ranges::binary_search(work.operators, "transpose") ||
                     std::ranges::binary_search(work.operators, "layout_transform");
  for (const Candidate& candidate : candidates) {
    if (!isOpen(candidate) || candidate.unlikeness.functions > 0) continue;
    const Work around = territory_.withFollowingArithmetic(candidate.region);
    const bool scales = !isCompiled || std::ranges::binary_search(around.arithmetic, "multiply");
    if (!scales && !moves) continue;
    const Finding finding = assess(candidate, true);
    const Alignment& pair = finding.alignment;
    if (!pair.theirs) continue;
    // A batch norm's scale differs from channel to channel.
    const bool mayBeUniform = !isCompiled || !std::ranges::binary_search(around.operators, "nn.batch_norm");
    if (scales && isFloat(pair.ours.dtype()) && isRescaled(pair.ours, pair.theirs, mayBeUniform)) return &candidate;
    if (moves && isReordered(pair.ours, pair.theirs, finding.difference.tolerance)) return &candidate;
  }
  return nullptr;
}

std::optional<Candidate> Appraiser::findNearest(const Candidates& candidates, bool alike) const {
  // Errors add up, so the right node is the nearest, unless the fault is in the very work that tells them apart.
  constexpr double kBenefitOfSameWork = 0.5;
  std::optional<Candidate> best;
  double least = 0;
  for (const Candidate& candidate : candidates) {
    if (!isOpen(candidate) || (alike && candidate.unlikeness.functions > 0)) continue;
    if (best && candidate.region.strangers > best->region.strangers) continue;
    if (best && best->isSameWork && candidate.region.work.size() < best->region.work.size()) continue;
    const Finding finding = assess(candidate, true);
    const double cost = distanceOf(finding) * (candidate.isSameWork ? kBenefitOfSameWork : 1);
    if (finding.alignment.mismatch == Mismatch::DType) continue;
    if (best && cost == least && candidate.unlikeness == best->unlikeness && candidate.region.end != best->region.end) {
      best->counterpart.note = concat("it is too far off to be sure of its node: it could also be ",
                                      ours_.side.nameOf(candidate.region.end));
    }
    if (best && cost >= least) continue;
    best = candidate;
    least = cost;
  }
  return best;
}

bool Appraiser::hasSameWork(const Candidates& candidates) const {
  return std::ranges::any_of(candidates,
                             [&](const Candidate& candidate) { return candidate.isSameWork && isOpen(candidate); });
}

}  // namespace relayscope::compare
