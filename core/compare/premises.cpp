#include "core/compare/premises.h"

#include <algorithm>

#include "core/base/lists.h"

namespace relayscope::compare {
namespace {

/// Marks what the node depends on, back to the tensors that were compared.
std::vector<bool> sourcesOf(const Side& ours, const Pairing& pairing, NodeId node) {
  std::vector<bool> reached(ours.size());
  std::vector<NodeId> pending = {node};
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    for (const NodeId input : ours[id].inputs) {
      if (!reached[input] && !pairing.pairs.contains(input)) pending.push_back(input);
      reached[input] = true;
    }
  }
  return reached;
}

std::optional<std::string> theirNameOf(const Pairing& pairing, NodeId id) {
  const auto pair = pairing.pairs.find(id);
  if (pair == pairing.pairs.end() || pair->second.counterparts.empty()) return std::nullopt;
  const Counterpart& theirs = pair->second.counterparts[0];
  return theirs.side != nullptr ? theirs.side->nameOf(theirs.node) : theirs.key;
}

}  // namespace

std::vector<Premise> premisesOf(const Side& ours, const Pairing& pairing, const std::vector<Row>& rows) {
  const auto fault = std::find_if(rows.begin(), rows.end(), [](const Row& row) { return !row.isOk(); });
  const std::vector<bool> feeds =
      fault == rows.end() ? std::vector<bool>(ours.size()) : sourcesOf(ours, pairing, fault->node);
  return mapped(ours.plan().program().parameters,
                [&](NodeId id) { return Premise{id, theirNameOf(pairing, id), feeds[id]}; });
}

}  // namespace relayscope::compare
