// Reduces pairs of nodes to pairs of layers' results.
#include <algorithm>
#include <set>

#include "core/compare/pairing.h"

namespace relayscope::compare {

std::map<NodeId, Pair> takeInnerPairs(const Side& ours, const std::function<bool(NodeId)>& isAskedFor,
                                      Pairing& pairing) {
  std::set<const Layer*> compared;
  for (const auto& [id, pair] : pairing.pairs) {
    if (!ours.isInner(id) && ours.layerOf(id) != nullptr) compared.insert(ours.layerOf(id));
  }
  const auto isPaired = [&](NodeId id) { return pairing.pairs.contains(id); };
  std::map<NodeId, Pair> inner;
  for (const auto& [id, pair] : pairing.pairs) {
    if (!ours.isInner(id) || ours.isParameter(id)) continue;
    const Layer* layer = ours.layerOf(id);
    // The tuple of the outputs is in no layer.
    const bool repeats = layer != nullptr ? compared.contains(layer) : std::ranges::all_of(ours[id].inputs, isPaired);
    if (!compared.empty() && (repeats || !isAskedFor(id))) inner.emplace(id, pair);
  }
  for (const auto& [id, pair] : inner) pairing.pairs.erase(id);
  return inner;
}

}  // namespace relayscope::compare
