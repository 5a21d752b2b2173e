#include "core/compare/matcher.h"

#include <algorithm>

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
      appraiser_(ours, territory_, judge_, replay_),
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
  progress.suspect.reset();
  progress.isTransformed = false;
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

bool Matcher::convictSuspect(size_t index, const Candidates& candidates) {
  std::vector<size_t> unplaced = progress_[index].unplaced;
  // Too many nodes would agree with a tensor of zeros.
  if (unplaced.size() < 2 || typicalMagnitude(kernels_[index].result.stored().rowMajor()) == 0) return false;
  std::sort(unplaced.begin(), unplaced.end());
  for (const size_t earlier : unplaced) {
    const std::optional<Candidate> suspect = progress_[earlier].suspect;
    if (!suspect || territory_.isPlaced(suspect->region.end)) continue;
    replay_.substitute(suspect->region.end, {suspect->counterpart});
    const bool explains = appraiser_.findAgreeing(candidates) != nullptr;
    replay_.withdraw(suspect->region.end);
    if (!explains) continue;
    place(earlier, *suspect);
    for (const size_t later : unplaced) {
      if (later > earlier && !progress_[later].unplaced.empty()) match(later);
    }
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
    Candidates named = appraiser_.candidatesFor(kernel, {territory_.regionOf(kernel.node)}, work);
    const Candidate* agreeing = named.size() > 1 && hasTensor(kernel) ? appraiser_.findAgreeing(named) : nullptr;
    if (!named.empty()) return place(index, agreeing == nullptr ? named[0] : *agreeing);
  }
  if (progress.starts.empty()) return;

  std::vector<Region> regions = progress.isLost ? territory_.strays(kernel.type.shape(), lastPlaced_)
                                                : territory_.regionsAfter(progress.starts, work);
  if (kernel.namesake != kNoId)
    regions.push_back(territory_.regionOf(territory_.original(kernel.namesake), progress.starts));
  const Candidates candidates = appraiser_.candidatesFor(kernel, std::move(regions), work);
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
  if (const Candidate* agreeing = appraiser_.findAgreeing(candidates)) {
    if (!acquit(index, *agreeing)) place(index, *agreeing);
    return;
  }
  if (progress.isLost) return placeOutput(index);
  const Candidate* transformed =
      kernel.isOutput ? nullptr : appraiser_.findTransformed(candidates, work, !kernel.name.empty());
  if (transformed != nullptr) {
    progress.suspect = *transformed;
    progress.isTransformed = true;
    return;
  }
  if (!convictSuspect(index, candidates)) placeDisagreeing(index, work, candidates);
}

void Matcher::placeDisagreeing(size_t index, const Work& work, const Candidates& candidates) {
  const Kernel& kernel = kernels_[index];
  Progress& progress = progress_[index];
  bool feedsLayer = false;
  bool feedsFunction = false;
  for (const size_t reader : progress.readers) {
    feedsLayer = feedsLayer || !kernels_[reader].work.layers.empty();
    feedsFunction = feedsFunction || !kernels_[reader].work.functions.empty();
  }
  const std::optional<Candidate> alike = appraiser_.findNearest(candidates, true);
  const std::optional<Candidate> nearest = alike ? alike : appraiser_.findNearest(candidates, false);
  if (!nearest) return placeOutput(index);
  // Passes rewrite the arithmetic between layers and functions, but what those read keeps its value.
  const bool isLowered = nearest->region.work.isComposite != work.isComposite;
  // A quantised operator is lowered to wide integers, and is narrow again only when it is done.
  const DType dtype = kernel.type.dtype();
  const bool isNarrowed =
      isLowered && !nearest->isOtherKind && (bytesPerElement(dtype) == 1 || nearest->counterpart.centered);
  const bool isRead =
      !work.isTrivial() && (feedsLayer || (isLowered ? isNarrowed && dtype != DType::Bool : feedsFunction));
  const bool isCertain = alike ? isRead || appraiser_.hasSameWork(candidates) : feedsLayer && !work.layers.empty();
  if (!kernel.isOutput && !isCertain) {
    progress.suspect = nearest;
    return;
  }
  place(index, *nearest);
  accused_.emplace(nearest->region.end, std::pair(index, nearest->region));
}

bool Matcher::acquit(size_t index, Candidate agreeing) {
  const auto accused = accused_.find(agreeing.region.end);
  if (accused == accused_.end() || kernels_[index].work.arithmetic.empty()) return false;
  Progress& earlier = progress_[accused->second.first];
  earlier.isPaired = false;
  earlier.unplaced = {accused->second.first};
  agreeing.region = accused->second.second;
  pairing_.pairs.erase(agreeing.region.end);
  accused_.erase(accused);
  place(index, agreeing);
  return true;
}

void Matcher::placeOutput(size_t index) {
  const Kernel& kernel = kernels_[index];
  const std::vector<NodeId>& outputs = ours_.side.plan().selection.outputs;
  if (!kernel.isOutput || outputs.size() != 1 || !(ours_.side.typeOf(outputs[0]) == kernel.type)) return;
  if (!territory_.isPlaced(outputs[0]))
    place(index, {.region = territory_.regionOf(outputs[0]), .counterpart = kernel.result});
}

void Matcher::place(size_t index, const Candidate& candidate) {
  const Kernel& kernel = kernels_[index];
  const NodeId original = territory_.original(candidate.region.end);
  Progress& progress = progress_[index];
  progress.starts = {original};
  progress.unplaced.clear();
  progress.suspect.reset();
  progress.isLost = false;
  territory_.place(candidate.region);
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
    } else if (progress.suspect && progress.isTransformed) {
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
