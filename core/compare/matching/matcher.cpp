#include "core/compare/matching/matcher.h"

#include <algorithm>
#include <span>

namespace relayscope::compare {
namespace {

constexpr size_t kMostUnplaced = 64;

std::vector<NodeId> rootsOf(const std::vector<TheirNode>& graph) {
  std::vector<NodeId> roots;
  for (const TheirNode& theirs : graph) {
    if (theirs.isParameter && theirs.node != kNoId) roots.push_back(theirs.node);
  }
  return roots;
}

template <class T>
void merge(std::vector<T>& set, const std::vector<T>& items) {
  for (const T item : items) {
    if (std::find(set.begin(), set.end(), item) == set.end()) set.push_back(item);
  }
}

bool hasTensor(const TheirNode& theirs) { return theirs.result.tensor || theirs.result.side != nullptr; }

}  // namespace

Matcher::Matcher(const Side& ours, std::vector<TheirNode> graph, Pairing& pairing)
    : ours_(ours),
      graph_(std::move(graph)),
      pairing_(pairing),
      comparator_(ours, {}),
      recomputation_(ours.recomputation()),
      frontier_(ours, rootsOf(graph_)),
      search_(ours, frontier_, comparator_, recomputation_),
      states_(graph_.size()) {
  for (size_t index = 0; index < graph_.size(); ++index) {
    for (const size_t input : graph_[index].inputs) states_[input].readers.push_back(index);
  }
  for (const NodeId output : ours.plan().selection.outputs) {
    const NodeId id = frontier_.original(output);
    outputs_.insert(id);
    if (ours.expr(id).kind != ExprKind::Tuple) continue;
    for (const NodeId field : ours[id].inputs) outputs_.insert(frontier_.original(field));
  }
}

void Matcher::advance() {
  match(next_++);
  if (next_ == graph_.size()) listUnmatched();
}

Work Matcher::trackInputs(size_t index) {
  State& state = states_[index];
  state.starts.clear();
  state.tentative.reset();
  state.isTransformed = false;
  state.unplaced = {index};
  for (const size_t input : graph_[index].inputs) {
    merge(state.starts, states_[input].starts);
    merge(state.unplaced, states_[input].unplaced);
    state.isUntracked = state.isUntracked || states_[input].isUntracked;
  }
  for (const size_t input : graph_[index].possibleInputs) merge(state.starts, states_[input].starts);
  state.isUntracked = state.isUntracked || std::max(state.unplaced.size(), state.starts.size()) > kMostUnplaced;
  if (state.isUntracked) state.starts.resize(std::min(state.starts.size(), kMostUnplaced));
  if (state.isUntracked || state.starts.empty()) state.unplaced.clear();
  Work work;
  for (const size_t kernel : state.unplaced) {
    // The results of one kernel share its work.
    const bool repeats = kernel > 0 && !graph_[kernel].name.empty() && !graph_[kernel].inputs.empty() &&
                         graph_[kernel].name == graph_[kernel - 1].name && kernel != index &&
                         std::ranges::find(state.unplaced, kernel - 1) != state.unplaced.end();
    if (!repeats) work.add(graph_[kernel].work);
  }
  return work;
}

bool Matcher::agreesGiven(const Candidate& assumed, const Candidates& later) {
  const NodeId id = assumed.subgraph.end;
  recomputation_.substitute(id, comparator_.substituteFor(id, {assumed.counterpart}));
  const bool agrees = search_.findAgreeing(later, id) != nullptr;
  recomputation_.withdraw(id);
  return agrees;
}

bool Matcher::confirmTentative(size_t index, const Candidates& candidates) {
  // A copy of a quantised operator's step agrees with any clip or cast that leaves the step as it is.
  const Work& work = graph_[index].work;
  if (work.isTrivial() && isInteger(graph_[index].type.dtype()) && !graph_[index].name.empty()) return false;
  std::vector<size_t> unplaced = states_[index].unplaced;
  // Too many nodes would agree with a tensor of zeros.
  if (unplaced.size() < 2 || typicalMagnitude(graph_[index].result.stored().rowMajor()) == 0) return false;
  std::sort(unplaced.begin(), unplaced.end());
  for (const size_t earlier : unplaced) {
    const std::optional<Candidate> tentative = states_[earlier].tentative;
    if (!tentative || frontier_.isPlaced(tentative->subgraph.end)) continue;
    if (!agreesGiven(*tentative, candidates)) continue;
    place(earlier, *tentative);
    for (const size_t later : unplaced) {
      if (later > earlier && !states_[later].unplaced.empty()) match(later);
    }
    return true;
  }
  return false;
}

void Matcher::match(size_t index) {
  const TheirNode& theirs = graph_[index];
  State& state = states_[index];
  if (theirs.isParameter) {
    if (theirs.node != kNoId) state.starts = {theirs.node};
    return;
  }
  const Work work = trackInputs(index);
  if (!theirs.type.isTensor()) return;
  if (theirs.node != kNoId && ours_.has(theirs.node)) {
    Candidates named = search_.candidatesFor(theirs, {frontier_.subgraphOf(theirs.node)}, work);
    const Candidate* agreeing = named.size() > 1 && hasTensor(theirs) ? search_.findAgreeing(named) : nullptr;
    if (!named.empty()) return place(index, agreeing == nullptr ? named[0] : *agreeing);
  }
  if (state.starts.empty()) return;

  std::vector<Subgraph> subgraphs = state.isUntracked ? frontier_.unplacedOfShape(theirs.type.shape(), lastPlaced_)
                                                      : frontier_.subgraphsAfter(state.starts, work);
  if (theirs.sameSpan != kNoId)
    subgraphs.push_back(frontier_.subgraphOf(frontier_.original(theirs.sameSpan), state.starts));
  const Candidates candidates = search_.candidatesFor(theirs, std::move(subgraphs), work);
  if (!hasTensor(theirs)) {
    // By structure alone, where that leaves no choice.
    const auto fits = [](const Candidate& candidate) {
      return candidate.workDistance.products + candidate.workDistance.functions == 0;
    };
    if (state.isUntracked || candidates.empty() || !fits(candidates[0])) return;
    const bool isTied = std::ranges::any_of(candidates, [&](const Candidate& other) {
      return other.subgraph.end != candidates[0].subgraph.end && other.workDistance == candidates[0].workDistance;
    });
    if (!isTied) place(index, candidates[0]);
    return;
  }
  if (const Candidate* agreeing = search_.findAgreeing(candidates)) {
    if (!replaceDisagreeing(index, *agreeing)) place(index, *agreeing);
    return;
  }
  if (state.isUntracked) return placeOutput(index);
  const Candidate* transformed =
      theirs.isOutput ? nullptr : search_.findTransformed(candidates, work, !theirs.name.empty());
  if (transformed != nullptr) {
    state.tentative = *transformed;
    state.isTransformed = true;
    return;
  }
  if (!confirmTentative(index, candidates)) placeDisagreeing(index, work, candidates);
}

bool Matcher::mustBeOurs(size_t index, const Work& work, const Candidates& nearest, bool isAlike) const {
  bool feedsProduct = false;
  bool feedsFunction = false;
  for (const size_t reader : states_[index].readers) {
    feedsProduct = feedsProduct || !graph_[reader].work.products.empty();
    feedsFunction = feedsFunction || !graph_[reader].work.functions.empty();
  }
  const DType dtype = graph_[index].type.dtype();
  const Candidate& first = nearest[0];
  if (!isAlike && (!feedsProduct || work.products.empty())) return false;
  if (work.isTrivial()) return false;
  // Passes rewrite the arithmetic between products and functions, but what those read keeps its value.
  if (!first.isLowered) return feedsProduct || feedsFunction;
  if (first.isOtherKind || isFloat(dtype)) return feedsProduct;
  // A quantised sum or join rescales each operand first, and that step is fused with whatever makes the operand. The
  // steps of a sum are wide, so even a product's kernel may read one. Those of a join are as narrow as our tensors.
  if (bytesPerElement(dtype) > 2 || dtype == DType::Bool) return false;
  const auto isJoined = [&](const Candidate& candidate) { return frontier_.isRescaledForJoin(candidate.subgraph.end); };
  return feedsProduct || (dtype == ours_.typeOf(first.subgraph.end).dtype() && std::ranges::none_of(nearest, isJoined));
}

const Candidate& Matcher::chooseByReaders(size_t index, Work work, const Candidates& nearest) {
  constexpr size_t kMostChoices = 4;
  constexpr size_t kFurthest = 4;
  if (nearest.size() == 1 || graph_[index].name.empty()) return nearest[0];
  const Candidate* best = nearest.data();
  std::vector<NodeId> starts = states_[index].starts;
  for (size_t step = 0, products = 0; step < kFurthest && !states_[index].readers.empty(); ++step) {
    index = states_[index].readers[0];
    const TheirNode& reader = graph_[index];
    work.add(reader.work);
    products += reader.work.products.size();
    for (const size_t input : reader.inputs) merge(starts, states_[input].starts);
    if (reader.work.isTrivial() || !hasTensor(reader) || !reader.type.isTensor()) continue;
    const Candidates later = search_.candidatesFor(reader, frontier_.subgraphsAfter(starts, work), work);
    const Candidate* chosen = nullptr;
    for (const Candidate& choice : std::span(nearest).first(std::min(nearest.size(), kMostChoices))) {
      // The readers cannot tell whether a clip is done once or twice.
      const bool goesOn = chosen != nullptr && std::ranges::count(choice.subgraph.nodes, chosen->subgraph.end) > 0;
      if ((chosen == nullptr || goesOn) && agreesGiven(choice, later)) chosen = &choice;
    }
    if (chosen != nullptr) best = chosen;
    // A reader that ends inside an operator agrees with nothing, so the next one is asked.
    if (products > (chosen == nullptr ? 1U : 0U)) break;
  }
  return *best;
}

void Matcher::placeDisagreeing(size_t index, const Work& work, Candidates candidates) {
  const TheirNode& theirs = graph_[index];
  const auto isInside = [&](const Candidate& candidate) { return !outputs_.contains(candidate.subgraph.end); };
  if (theirs.isOutput && !theirs.name.empty() && !std::ranges::all_of(candidates, isInside))
    std::erase_if(candidates, isInside);
  Candidates nearest = search_.findNearest(candidates, true);
  const bool isAlike = !nearest.empty();
  if (!isAlike) nearest = search_.findNearest(candidates, false);
  if (nearest.empty()) return placeOutput(index);
  if (!theirs.isOutput && !(isAlike && search_.hasSameWork(candidates)) && !mustBeOurs(index, work, nearest, isAlike)) {
    states_[index].tentative = nearest[0];
    return;
  }
  const Candidate& chosen = chooseByReaders(index, work, nearest);
  place(index, chosen);
  disagreeing_.emplace(chosen.subgraph.end, std::pair(index, chosen.subgraph));
}

const std::string& Matcher::kernelBehind(size_t index) const {
  const auto computes = [&](size_t kernel) {
    return !graph_[kernel].work.products.empty() || !graph_[kernel].work.functions.empty();
  };
  const std::vector<size_t>& unplaced = states_[index].unplaced;
  const auto product =
      std::ranges::find_if(unplaced, [&](size_t kernel) { return !graph_[kernel].work.products.empty(); });
  return graph_[computes(index) || product == unplaced.end() ? index : *product].name;
}

bool Matcher::replaceDisagreeing(size_t index, Candidate agreeing) {
  const auto disagreeing = disagreeing_.find(agreeing.subgraph.end);
  if (disagreeing == disagreeing_.end() || graph_[index].work.arithmetic.empty() || !search_.agrees(agreeing))
    return false;
  State& earlier = states_[disagreeing->second.first];
  earlier.isPaired = false;
  earlier.unplaced = {disagreeing->second.first};
  agreeing.subgraph = disagreeing->second.second;
  pairing_.pairs.erase(agreeing.subgraph.end);
  disagreeing_.erase(disagreeing);
  place(index, agreeing);
  return true;
}

void Matcher::placeOutput(size_t index) {
  const TheirNode& theirs = graph_[index];
  const std::vector<NodeId>& outputs = ours_.plan().selection.outputs;
  if (!theirs.isOutput || outputs.size() != 1 || !(ours_.typeOf(outputs[0]) == theirs.type)) return;
  if (!frontier_.isPlaced(outputs[0]))
    place(index, {.subgraph = frontier_.subgraphOf(outputs[0]), .counterpart = theirs.result});
}

void Matcher::place(size_t index, const Candidate& candidate) {
  const TheirNode& theirs = graph_[index];
  const NodeId original = frontier_.original(candidate.subgraph.end);
  const std::string& kernel = kernelBehind(index);
  State& state = states_[index];
  state.starts = {original};
  state.unplaced.clear();
  state.tentative.reset();
  state.isUntracked = false;
  frontier_.place(candidate.subgraph);
  lastPlaced_ = original;
  if (!hasTensor(theirs) || candidate.subgraph.nodes.empty()) return;

  std::vector<NodeId> duplicates = frontier_.duplicatesOf(original);
  std::stable_partition(duplicates.begin(), duplicates.end(), [&](NodeId id) { return !ours_.isInner(id); });
  if (theirs.node != kNoId) duplicates = {theirs.node};
  const auto free = std::ranges::find_if(duplicates, [&](NodeId id) { return !pairing_.pairs.contains(id); });
  if (free == duplicates.end()) return;
  for (auto duplicate = free; duplicate != duplicates.end(); ++duplicate)
    recomputation_.substitute(*duplicate, comparator_.substituteFor(*duplicate, {candidate.counterpart}));
  const Side* side = theirs.result.side;
  if (!ours_.isReadable(*free) || (side != nullptr && !side->isReadable(theirs.result.node))) return;
  state.isPaired = true;
  Pair& pair = pairing_.pairs[*free] = {{candidate.counterpart}, kernel, candidate.subgraph.nodes};
  if (ours_.expr(*free).kind == ExprKind::Apply) pair.covers.push_back(pair.covers[0]);
  pair.covers[0] = *free;
}

void Matcher::listUnmatched() {
  for (size_t index = 0; index < graph_.size(); ++index) {
    const TheirNode& theirs = graph_[index];
    const State& state = states_[index];
    if (theirs.name.empty() || theirs.isParameter || state.isPaired) continue;
    std::string reason = "no node has its value: it is the compiler's own";
    if (!hasTensor(theirs)) {
      reason = "its tensor was overwritten before it was saved";
    } else if (state.starts.empty()) {
      reason = "it is computed from constants alone";
    } else if (state.tentative && state.isTransformed) {
      reason = concat("it is ", ours_.phraseFor(state.tentative->subgraph.end),
                      " rescaled or reordered, which a later kernel makes up for");
    } else if (state.unplaced.empty() && !state.isUntracked) {
      const NodeId id = state.starts[0];
      const bool isHidden = ours_.isListed(id) && !ours_.isReadable(id);
      reason = concat("it holds ", ours_.phraseFor(id), isHidden ? ", which was not kept" : " again");
    }
    pairing_.unmatched.push_back({theirs.result.key, reason});
  }
}

}  // namespace relayscope::compare
