// Pairs the nodes of two traces where that takes no search.
#include <algorithm>
#include <set>

#include "core/compare/match_parameters.h"
#include "core/compare/pairing.h"
#include "core/ir/equality.h"
#include "core/model/lineage.h"

namespace relayscope::compare {
namespace {

void appendPaths(const Type& type, const std::string& path, std::vector<std::string>& paths) {
  if (type.isTensor()) paths.push_back(path);
  for (size_t i = 0; i < type.parts().size(); ++i) appendPaths(type.parts()[i], concat(path, ".", i), paths);
}

/// Not if it is or holds a function or a mutable cell, which only its value may show.
bool holdsOnlyTensors(const Side& side, NodeId id) {
  if (side.typeOf(id).isTensorial()) return true;
  try {
    side.value(id);
    return true;
  } catch (const Error& error) {
    if (error.code == ErrorCode::Memory) throw;
    return false;
  }
}

/// Leaves a pair that is there already.
void addPair(const Side& ours, NodeId id, const Side& theirs, NodeId other, Pairing& pairing) {
  const auto isAvailable = [](const Side& side, NodeId node) {
    return side.isListed(node) ? side.isReadable(node) : side.has(node);
  };
  if (pairing.pairs.contains(id) || !isAvailable(ours, id) || !isAvailable(theirs, other)) return;
  if (!holdsOnlyTensors(ours, id) || !holdsOnlyTensors(theirs, other)) return;
  std::vector<std::string> paths;
  if (theirs.typeOf(other).isTensorial()) {
    appendPaths(theirs.typeOf(other), "", paths);
  } else {
    paths = leafPaths(theirs.value(other));
  }
  for (size_t leaf = 0; leaf < paths.size(); ++leaf) {
    pairing.pairs[id].counterparts.push_back(Counterpart::of(theirs, other, leaf, paths[leaf]));
  }
}

bool pairByLineage(const Side& ours, const Side& theirs, Pairing& pairing) {
  std::map<uint64_t, std::vector<NodeId>> holders;
  std::vector<NodeId> candidates = theirs.model().names().listed();
  // A result that was folded to a constant, or simplified to a parameter, is no node any longer.
  const NodeId result = theirs.plan().program().mainBlock().result;
  if (!theirs.isListed(result)) candidates.push_back(result);
  for (const NodeId id : candidates) {
    for (const SourceNode& source : sourcesOf(theirs.model(), id)) {
      if (source.holdsValue) holders[source.serial].push_back(id);
    }
  }
  bool related = false;
  for (const NodeId id : ours.model().names().listed()) {
    std::vector<NodeId> others;
    for (const SourceNode& source : sourcesOf(ours.model(), id)) {
      const auto found = holders.find(source.serial);
      if (source.holdsValue && found != holders.end())
        others.insert(others.end(), found->second.begin(), found->second.end());
    }
    related = related || !others.empty();
    // Several may hold the value, such as a fused call and the last node inside it.
    for (const NodeId other : others) {
      if (theirs.labelOf(other) == ours.labelOf(id)) addPair(ours, id, theirs, other, pairing);
    }
    for (const NodeId other : others) addPair(ours, id, theirs, other, pairing);
  }
  return related;
}

/// Whether they have the same operators, wired in the same way. Attributes and constants may differ.
bool areAlike(const Side& ours, const Side& theirs) {
  const auto isAlike = [&](NodeId id, NodeId other) {
    const ExprNode& left = ours.expr(id);
    const ExprNode& right = theirs.expr(other);
    if (left.kind == ExprKind::Var && right.kind == ExprKind::Var) {
      // Two layers that are written in the other order are told apart by their weights' names.
      const std::optional<Target> namesake = ours.model().names().tryFind(right.symbol);
      return !namesake || namesake->node == id || left.symbol == right.symbol;
    }
    const auto samePlace = [&](NodeId a, NodeId b) { return ours[a].position == theirs[b].position; };
    return left.kind == right.kind && (left.op == right.op || (left.op && left.symbol == right.symbol)) &&
           left.index == right.index && std::ranges::equal(ours[id].inputs, theirs[other].inputs, samePlace);
  };
  return std::ranges::equal(ours.order(), theirs.order(), isAlike);
}

}  // namespace

void pairRenamed(const Side& ours, const Side& theirs, const NameRules& rules, Pairing& pairing) {
  for (const auto& [key, name] : rules.rename) {
    addPair(ours, ours.model().findNode(name), theirs, theirs.model().findNode(key), pairing);
  }
}

void pairParameters(const Side& ours, const Side& theirs, Pairing& pairing) {
  for (const ParameterPair& pair : matchParameters(ours, theirs, pairing)) {
    addPair(ours, pair.ours, theirs, pair.theirs, pairing);
    const auto added = pairing.pairs.find(pair.ours);
    if (added != pairing.pairs.end()) added->second.counterparts[0].layouts = pair.layouts;
  }
}

bool pairRelatives(const Side& ours, const Side& theirs, Pairing& pairing) {
  if (&ours.plan().program() == &theirs.plan().program()) {
    for (const NodeId id : ours.model().names().listed()) addPair(ours, id, theirs, id, pairing);
    return true;
  }
  if (pairByLineage(ours, theirs, pairing)) return true;
  if (!areAlike(ours, theirs)) return false;
  for (const NodeId id : ours.model().names().listed())
    addPair(ours, id, theirs, theirs.order()[ours[id].position], pairing);
  return true;
}

void pairConstantLayers(const Side& ours, const Side& theirs, Pairing& pairing) {
  for (const NodeId other : theirs.model().names().listed()) {
    const Tensor& value = theirs.expr(other).value;
    if (!value || theirs.layerOf(other) == nullptr) continue;
    const std::optional<Target> namesake = ours.model().names().tryFind(theirs.labelOf(other));
    if (namesake && ours.layerOf(namesake->node) != nullptr && haveSameBits(ours.expr(namesake->node).value, value))
      addPair(ours, namesake->node, theirs, other, pairing);
  }
}

void listUnpaired(const Side& theirs, Pairing& pairing) {
  std::vector<bool> paired(theirs.size());
  std::set<const Layer*> mentioned = {nullptr};
  for (const auto& [id, pair] : pairing.pairs) {
    paired[pair.counterparts[0].node] = true;
    mentioned.insert(theirs.layerOf(pair.counterparts[0].node));
  }
  const char* reason =
      theirs.isByLayer() ? "no layer that was kept has its value" : "no node that was kept has its value";
  for (const NodeId id : theirs.model().names().listed()) {
    if (!theirs.isReadable(id) || paired[id] || theirs.isInner(id)) continue;
    if (!theirs.isByLayer() || mentioned.insert(theirs.layerOf(id)).second)
      pairing.unmatched.push_back({theirs.labelOf(id), reason});
  }
}

}  // namespace relayscope::compare
