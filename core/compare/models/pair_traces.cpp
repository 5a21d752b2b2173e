// Pairs the nodes of two traces where that takes no search.
#include <algorithm>

#include "core/base/elements.h"
#include "core/compare/models/file_names.h"
#include "core/compare/models/match_parameters.h"
#include "core/compare/outputs.h"
#include "core/compare/pairing.h"
#include "core/ir/equality.h"
#include "core/model/lineage.h"

namespace relayscope::compare {
namespace {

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
    // The steps inside a fused layer may be those of several layers, and yet hold other values.
    if (ours.isByLayer() && theirs.isByLayer() && ours.isInner(id) != theirs.isInner(other)) return false;
    const auto samePlace = [&](NodeId a, NodeId b) { return ours[a].position == theirs[b].position; };
    return left.kind == right.kind && (left.op == right.op || (left.op && left.symbol == right.symbol)) &&
           left.index == right.index && std::ranges::equal(ours[id].inputs, theirs[other].inputs, samePlace);
  };
  return std::ranges::equal(ours.order(), theirs.order(), isAlike);
}

/// Two parallel layers that are written in the other order may have nothing but their names to tell them apart.
bool haveNamesInPlace(const Side& ours, const Side& theirs) {
  const FileNames names(ours);
  return std::ranges::all_of(theirs.order(), [&](NodeId other) {
    return std::ranges::all_of(theirs.expr(other).origin.tensors, [&](const std::string& name) {
      const NodeId id = names.findTensor(name);
      if (id == kNoId || ours[id].position == theirs[other].position) return true;
      // A numbering that is merely shifted puts the name on another operator.
      return names.isCounted(name) && ours.expr(id).op != theirs.expr(other).op;
    });
  });
}

/// Whether they are equal, in the coarser format if one model was converted to another.
bool areOneConstant(const Tensor& ours, const Tensor& theirs) {
  if (!ours || !isFloat(ours.dtype()) || !isFloat(theirs.dtype())) return haveSameBits(ours, theirs);
  const DType dtype = coarser(ours.dtype(), theirs.dtype());
  return haveSameBits(castTensor(ours, dtype), castTensor(theirs, dtype));
}

}  // namespace

void addPair(const Side& ours, NodeId id, const Side& theirs, NodeId other, Pairing& pairing) {
  if (pairing.pairs.contains(id) || pathsIn(ours, id).empty()) return;
  const std::vector<std::string> paths = pathsIn(theirs, other);
  for (size_t leaf = 0; leaf < paths.size(); ++leaf) {
    pairing.pairs[id].counterparts.push_back(Counterpart::of(theirs, other, leaf, paths[leaf]));
  }
}

void pairParameters(const Side& ours, const Side& theirs, Pairing& pairing) {
  for (const ParameterPair& pair : matchParameters(ours, theirs, pairing)) {
    addPair(ours, pair.ours, theirs, pair.theirs, pairing);
    const auto added = pairing.pairs.find(pair.ours);
    if (added != pairing.pairs.end()) added->second.counterparts[0].layouts = pair.layouts;
  }
}

Kinship pairRelatives(const Side& ours, const Side& theirs, Pairing& pairing) {
  if (&ours.plan().program() == &theirs.plan().program()) {
    for (const NodeId id : ours.model().names().listed()) addPair(ours, id, theirs, id, pairing);
    return Kinship::Lineage;
  }
  if (pairByLineage(ours, theirs, pairing)) return Kinship::Lineage;
  if (!areAlike(ours, theirs) || !haveNamesInPlace(ours, theirs)) return Kinship::None;
  for (const NodeId id : ours.model().names().listed())
    addPair(ours, id, theirs, theirs.order()[ours[id].position], pairing);
  return Kinship::Alike;
}

void pairConstantLayers(const Side& ours, const Side& theirs, Pairing& pairing) {
  for (const NodeId other : theirs.model().names().listed()) {
    const Tensor& value = theirs.expr(other).value;
    if (!value || theirs.layerOf(other) == nullptr) continue;
    const std::optional<Target> namesake = ours.model().names().tryFind(theirs.labelOf(other));
    if (namesake && ours.layerOf(namesake->node) != nullptr && areOneConstant(ours.expr(namesake->node).value, value))
      addPair(ours, namesake->node, theirs, other, pairing);
  }
}

}  // namespace relayscope::compare
