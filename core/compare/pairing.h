// Which of the other side's tensors stands for which of our nodes.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/compare/counterpart.h"

namespace relayscope::compare {

struct Pair {
  /// One for each of the node's tensors that the other side has.
  std::vector<Counterpart> counterparts{};
  /// The compiled kernel that made them.
  std::string kernel{};
  /// The nodes whose work that kernel does. If empty, it is found from the gaps between pairs.
  std::vector<NodeId> covers{};
};

struct Unmatched {
  std::string key;
  std::string reason;
  /// If it is ambiguous: the nodes that it could be, or the one that others want too.
  std::vector<std::string> candidates{};
  /// Whether it only serves a quantisation or a cast, or another hook stands for it, so that no layer of ours should
  /// have matched it.
  bool isAuxiliary = false;
  /// Whether it is a file's, and its name means nothing in our model.
  bool isUnknown = false;
};

struct Pairing {
  /// Parameters may be among them.
  std::map<NodeId, Pair> pairs;
  std::vector<Unmatched> unmatched;
};

struct NameRules {
  /// From a key to one of a node's names.
  std::map<std::string, std::string> rename{};
  /// In which the tensors of that rank are stored. Empty if it is not stated.
  std::string layout{};
  /// Whether keys are paths, whose leading folders may not be part of the name.
  bool arePaths = false;
};

class Comparator;

/// Fails if `rename` names a key or a node that does not exist.
Pairing pairByName(const Side& side, const Comparator& comparator, std::vector<Counterpart> tensors,
                   const NameRules& rules);

/// Pairs two nodes if both traces can give them. It leaves a pair that is there already.
void addPair(const Side& ours, NodeId id, const Side& theirs, NodeId other, Pairing& pairing);

/// Pairs the parameters of two traces, by name or else by value.
void pairParameters(const Side& ours, const Side& theirs, Pairing& pairing);

enum class Kinship : uint8_t {
  None,
  /// The two programs are alike node for node.
  Alike,
  /// They are one program, or have a common ancestor.
  Lineage,
};

/// Pairs the nodes of two programs that are akin.
Kinship pairRelatives(const Side& ours, const Side& theirs, Pairing& pairing);

/// Pairs the layers that are constants of one name and value, which no search from the inputs reaches. Exporters number
/// their constants, so two of one name and different values need not be the same constant.
void pairConstantLayers(const Side& ours, const Side& theirs, Pairing& pairing);

/// Takes the pairs of our layers' inner nodes out, and gives them. One that `isAskedFor` stays unless its layer's
/// result is paired, and all stay if nothing else is.
std::map<NodeId, Pair> takeInnerPairs(const Side& ours, const std::function<bool(NodeId)>& isAskedFor,
                                      Pairing& pairing);

}  // namespace relayscope::compare
