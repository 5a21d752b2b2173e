#include "core/compare/matcher.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace relayscope::compare {
namespace {

constexpr size_t kMostUnplaced = 64;

std::vector<NodeId> rootsOf(const std::vector<Kernel>& kernels) {
  std::vector<NodeId> roots;
  for (const Kernel& kernel : kernels) {
    if (kernel.isParameter && kernel.node != kNoId) roots.push_back(kernel.node);
  }
  return roots;
}

template <class T>
void merge(std::vector<T>& set, const std::vector<T>& items) {
  for (const T item : items) {
    if (std::find(set.begin(), set.end(), item) == set.end()) set.push_back(item);
  }
}

bool hasTensor(const Kernel& kernel) { return kernel.result.tensor || kernel.result.party != nullptr; }

}  // namespace

Matcher::Matcher(const Party& ours, std::vector<Kernel> kernels, Pairing& pairing)
    : ours_(ours),
      kernels_(std::move(kernels)),
      pairing_(pairing),
      judge_(ours, {}),
      replay_(ours.side, judge_),
      territory_(ours.side, rootsOf(kernels_)),
      progress_(kernels_.size()) {
  for (size_t index = 0; index < kernels_.size(); ++index) {
    for (const size_t input : kernels_[index].inputs) progress_[input].readers.push_back(index);
  }
}

void Matcher::advance() {
  match(next_++);
  if (next_ == kernels_.size()) listUnmatched();
}

Work Matcher::trackInputs(size_t index) {
  Progress& progress = progress_[index];
  progress.starts.clear();
  progress.unplaced = {index};
  for (const size_t input : kernels_[index].inputs) {
    merge(progress.starts, progress_[input].starts);
    merge(progress.unplaced, progress_[input].unplaced);
    progress.isLost = progress.isLost || progress_[input].isLost;
  }
  for (const size_t input : kernels_[index].possibleInputs) merge(progress.starts, progress_[input].starts);
  progress.isLost = progress.isLost || std::max(progress.unplaced.size(), progress.starts.size()) > kMostUnplaced;
  if (progress.isLost) progress.starts.resize(std::min(progress.starts.size(), kMostUnplaced));
  if (progress.isLost || progress.starts.empty()) progress.unplaced.clear();
  Work work;
  for (const size_t kernel : progress.unplaced) {
    // The results of one kernel share its work.
    const bool repeats = kernel > 0 && !kernels_[kernel].name.empty() && !kernels_[kernel].inputs.empty() &&
                         kernels_[kernel].name == kernels_[kernel - 1].name && kernel != index &&
                         std::ranges::find(progress.unplaced, kernel - 1) != progress.unplaced.end();
    if (!repeats) work.add(kernels_[kernel].work);
  }
  return work;
}

std::vector<Matcher::Candidate> Matcher::candidatesFor(const Kernel& kernel, std::vector<Region> regions,
                                                       const Work& work) const {
  const Side& side = ours_.side;
  const bool maySubtract =
      std::ranges::binary_search(work.operators, "subtract") || (work.isCut && kernel.type.dtype() == DType::Int16);
  std::vector<Candidate> candidates;
  for (Region& region : regions) {
    const NodeId id = region.end;
    const Type type = side.typeOf(id).isStatic() ? side.typeOf(id) : side.value(id).type();
    if (!type.isTensor()) continue;
    Candidate candidate{.counterpart = kernel.result,
                        .unlikeness = unlikenessOf(region.work, work),
                        .isSameWork = isSameWork(region.work, work)};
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
    return std::tuple(layers, functions, arithmetic, candidate.counterpart.reshaped, territory_.isPlaced(id), operators,
                      id != kernel.namesake, candidate.counterpart.layouts.theirs.size(), side[id].position);
  };
  std::sort(candidates.begin(), candidates.end(),
            [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
  return candidates;
}

Finding Matcher::assess(const Candidate& candidate, bool replayed) {
  const NodeId id = candidate.region.end;
  Value ours = replayed ? replay_.evaluate(id) : Value();
  if (!ours.isTensor()) ours = ours_.side.value(id);
  return judge_.assess(id, ours.tensor(), candidate.counterpart, candidate.region.nodes.size());
}

const Matcher::Candidate* Matcher::findAgreeing(const std::vector<Candidate>& candidates) {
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

const Matcher::Candidate* Matcher::findFaulty(size_t index, const Work& work,
                                              const std::vector<Candidate>& candidates) {
  const Kernel& kernel = kernels_[index];
  bool feedsLayer = kernel.isOutput;
  bool feedsFunction = false;
  for (const size_t reader : progress_[index].readers) {
    const Work& next = kernels_[reader].work;
    feedsLayer = feedsLayer || !next.layers.empty();
    feedsFunction = feedsFunction || !next.functions.empty();
  }
  const Candidate* best = nullptr;
  double least = 0;
  bool isDecided = false;
  for (const Candidate& candidate : candidates) {
    const Region& region = candidate.region;
    if (territory_.isPlaced(region.end) || candidate.counterpart.reshaped || candidate.unlikeness.layers > 0) continue;
    const bool isAlike = candidate.unlikeness.functions == 0;
    if (!isAlike && (best != nullptr || !(kernel.isOutput || (feedsLayer && !work.layers.empty())))) break;
    if (work.isTrivial() && !candidate.isSameWork && !kernel.isOutput) continue;
    const Finding finding = assess(candidate, true);
    if (finding.alignment.mismatch == Mismatch::DType) continue;
    const bool isLowered = region.work.isComposite != work.isComposite;
    isDecided = isDecided || candidate.isSameWork || feedsLayer || (feedsFunction && !isLowered) ||
                region.end == kernel.namesake;
    // Errors add up, so the right node is the nearest, unless the fault is in the very work that tells them apart.
    constexpr double kBenefitOfSameWork = 0.5;
    const double distance =
        finding.alignment.theirs && std::isfinite(finding.difference.distance) ? finding.difference.distance : 1e30;
    const double cost = candidate.isSameWork ? distance * kBenefitOfSameWork : distance;
    if (best != nullptr && (cost >= least || (best->isSameWork && region.work.size() < best->region.work.size())))
      continue;
    best = &candidate;
    least = cost;
  }
  return isDecided ? best : nullptr;
}

bool Matcher::mayBeTransformed(const Kernel& kernel, const Work& work, const Candidate& candidate) {
  if (kernel.isOutput) return false;
  const Finding finding = assess(candidate, true);
  const Alignment& pair = finding.alignment;
  if (!pair.theirs) return false;
  const bool moves = std::ranges::binary_search(work.operators, "transpose") ||
                     std::ranges::binary_search(work.operators, "layout_transform");
  return (isFloat(pair.ours.dtype()) && isRescaled(pair.ours, pair.theirs)) ||
         (moves && isReordered(pair.ours, pair.theirs, finding.difference.tolerance));
}

bool Matcher::convictSuspect(size_t index, const std::vector<Candidate>& candidates) {
  for (const size_t earlier : progress_[index].unplaced) {
    const std::optional<Candidate> suspect = progress_[earlier].suspect;
    if (!suspect || territory_.isPlaced(suspect->region.end)) continue;
    replay_.substitute(suspect->region.end, {suspect->counterpart});
    const bool explains = findAgreeing(candidates) != nullptr;
    replay_.withdraw(suspect->region.end);
    if (!explains) continue;
    place(earlier, *suspect);
    return true;
  }
  return false;
}

void Matcher::match(size_t index) {
  const Kernel& kernel = kernels_[index];
  Progress& progress = progress_[index];
  if (kernel.isParameter) {
    if (kernel.node != kNoId) progress.starts = {kernel.node};
    return;
  }
  const Work work = trackInputs(index);
  if (!kernel.type.isTensor()) return;
  if (kernel.node != kNoId && ours_.side.has(kernel.node)) {
    std::vector<Candidate> named = candidatesFor(kernel, {territory_.regionOf(kernel.node)}, work);
    const Candidate* agreeing = named.size() > 1 && hasTensor(kernel) ? findAgreeing(named) : nullptr;
    if (!named.empty()) return place(index, agreeing == nullptr ? named[0] : *agreeing);
  }
  if (progress.starts.empty()) return;

  std::vector<Region> regions = progress.isLost ? territory_.strays(kernel.type.shape(), lastPlaced_)
                                                : territory_.regionsAfter(progress.starts, work);
  if (kernel.namesake != kNoId) regions.push_back(territory_.regionOf(territory_.original(kernel.namesake)));
  const std::vector<Candidate> candidates = candidatesFor(kernel, std::move(regions), work);
  if (!hasTensor(kernel)) {
    // By structure alone, where that leaves no choice.
    const auto fits = [](const Candidate& candidate) {
      return candidate.unlikeness.layers + candidate.unlikeness.functions == 0;
    };
    if (progress.isLost || candidates.empty() || !fits(candidates[0])) return;
    const bool isTied = std::ranges::any_of(candidates, [&](const Candidate& other) {
      return other.region.end != candidates[0].region.end && other.unlikeness == candidates[0].unlikeness;
    });
    if (!isTied) place(index, candidates[0]);
    return;
  }
  if (const Candidate* agreeing = findAgreeing(candidates)) return place(index, *agreeing);
  if (progress.isLost) return;
  if (convictSuspect(index, candidates)) return match(index);
  const Candidate* faulty = findFaulty(index, work, candidates);
  if (faulty == nullptr) return;
  if (mayBeTransformed(kernel, work, *faulty)) {
    progress.suspect = *faulty;
  } else {
    place(index, *faulty);
  }
}

void Matcher::place(size_t index, const Candidate& candidate) {
  const Kernel& kernel = kernels_[index];
  const NodeId original = territory_.original(candidate.region.end);
  Progress& progress = progress_[index];
  progress.starts = {original};
  progress.unplaced.clear();
  progress.suspect.reset();
  progress.isLost = false;
  // Its readers may have counted it already, if it was a suspect.
  for (size_t later = index + 1; later + 1 < next_; ++later) {
    if (std::ranges::find(progress_[later].unplaced, index) != progress_[later].unplaced.end()) trackInputs(later);
  }
  territory_.place(original);
  lastPlaced_ = original;
  if (!hasTensor(kernel) || candidate.region.nodes.empty()) return;

  std::vector<NodeId> twins = territory_.twinsOf(original);
  if (kernel.node != kNoId) twins = {kernel.node};
  const auto free = std::ranges::find_if(twins, [&](NodeId id) { return !pairing_.pairs.contains(id); });
  if (free == twins.end()) return;
  for (auto twin = free; twin != twins.end(); ++twin) replay_.substitute(*twin, {candidate.counterpart});
  const Party* party = kernel.result.party;
  if (!ours_.side[*free].readable || (party != nullptr && !party->side[kernel.result.node].readable)) return;
  progress.isPaired = true;
  Pair& pair = pairing_.pairs[*free] = {{candidate.counterpart}, kernel.name, candidate.region.nodes};
  pair.covers[0] = *free;
}

void Matcher::listUnmatched() {
  for (size_t index = 0; index < kernels_.size(); ++index) {
    const Kernel& kernel = kernels_[index];
    const Progress& progress = progress_[index];
    if (kernel.name.empty() || kernel.isParameter || progress.isPaired) continue;
    std::string reason = "no node has its value: it is the compiler's own";
    if (!hasTensor(kernel)) {
      reason = "its tensor was overwritten before it was saved";
    } else if (progress.starts.empty()) {
      reason = "it is computed from constants alone";
    } else if (progress.suspect) {
      reason = concat("it is ", ours_.side.nameOf(progress.suspect->region.end),
                      " rescaled or reordered, which a later kernel makes up for");
    } else if (progress.unplaced.empty() && !progress.isLost) {
      const NodeId id = progress.starts[0];
      const bool isHidden = ours_.side.isListed(id) && !ours_.side[id].readable;
      reason = concat("it holds ", ours_.side.nameOf(id), isHidden ? ", which was not kept" : " again");
    }
    pairing_.unmatched.push_back({kernel.result.key, reason});
  }
}

}  // namespace relayscope::compare
