#include "core/compare/models/match_parameters.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/base/characters.h"
#include "core/ir/equality.h"
#include "core/model/parameter_uses.h"
#include "core/ops/network/layout.h"

namespace relayscope::compare {
namespace {

const std::vector<NodeId>& parametersOf(const Side& side) { return side.plan().program().parameters; }

Tensor tensorOf(const Side& side, NodeId id) { return side.has(id) ? side.leaf(id, 0) : Tensor(); }

NodeId firstInput(const Side& side, const std::map<NodeId, ParameterUse>& uses) {
  const auto found = std::ranges::find_if(parametersOf(side), [&](NodeId id) { return uses.at(id).isInput; });
  return found == parametersOf(side).end() ? kNoId : *found;
}

/// Unlike Side::layoutOf(), a kernel's too.
std::string namedLayoutOf(const Side& side, NodeId id, const Shape& shape) {
  const LayoutFacts::Fact* found = side.trace().plan().facts().layout().of(id, shape);
  return found == nullptr ? "" : found->letters;
}

/// Those that the two programs name, or else channels first or last. None where the shapes are the same.
Layouts layoutsOf(const Side& ours, NodeId id, const Side& theirs, NodeId other) {
  const Tensor mine = tensorOf(ours, id);
  const Tensor their = tensorOf(theirs, other);
  if (!mine || !their || mine.shape() == their.shape()) return {};
  Layouts named = {namedLayoutOf(theirs, other, their.shape()), namedLayoutOf(ours, id, mine.shape())};
  const bool areOrders = named.ours.size() == mine.rank() && std::ranges::is_permutation(named.ours, named.theirs);
  if (areOrders && mine.rank() > 0 && Layout(named.theirs, named.ours).storedShape(mine.shape()) == their.shape())
    return named;
  const std::vector<Layouts> fits = layoutsThatFit(mine.shape(), ours.layoutOf(id, mine.shape()), their.shape());
  return fits.empty() ? Layouts() : fits[0];
}

class ParameterMatcher {
 public:
  ParameterMatcher(const Side& ours, const Side& theirs, const Pairing& pairing) : ours_(ours), theirs_(theirs) {
    for (const NodeId id : parametersOf(ours)) {
      if (!pairing.pairs.contains(id)) free_.insert(id);
    }
  }

  std::vector<ParameterPair> run() {
    const std::set<NodeId> all(parametersOf(ours_).begin(), parametersOf(ours_).end());
    std::vector<NodeId> left;
    std::vector<std::pair<NodeId, NodeId>> doubtful;
    for (const NodeId other : parametersOf(theirs_)) {
      if (theirs_[other].users.empty() || !theirs_.has(other)) continue;
      const std::optional<Target> namesake = ours_.model().names().tryFind(theirs_.nameOf(other));
      if (!namesake || !all.contains(namesake->node)) {
        left.push_back(other);
      } else if (isNumbered(other) && !haveSameBits(tensorOf(ours_, namesake->node), theirs_.leaf(other, 0))) {
        doubtful.emplace_back(namesake->node, other);
      } else {
        add(namesake->node, other);
      }
    }
    // If one export has a val_7 that the other lacks, their val_5 need not be the same weight either.
    if (std::ranges::any_of(left, [&](NodeId other) { return isNumbered(other); }))
      std::erase_if(doubtful, [&](const auto& pair) { return addByValue(pair.second); });
    for (const auto& [id, other] : doubtful) {
      if (!holdsAnother(id, left)) add(id, other);
    }
    std::erase_if(left, [&](NodeId other) { return addByValue(other); });
    if (!left.empty()) addByPlace(left);
    return pairs_;
  }

 private:
  void add(NodeId id, NodeId other) {
    if (free_.erase(id) > 0) pairs_.push_back({id, other, layoutsOf(ours_, id, theirs_, other)});
  }

  bool isNumbered(NodeId other) const {
    const std::string& name = theirs_.nameOf(other);
    return !name.empty() && text::isDigit(name.back());
  }

  /// Whether our parameter has the value of one of their numbered ones that has no namesake.
  bool holdsAnother(NodeId id, const std::vector<NodeId>& left) const {
    return std::ranges::any_of(left, [&](NodeId other) {
      return isNumbered(other) && haveSameBits(tensorOf(ours_, id), theirs_.leaf(other, 0));
    });
  }

  bool addByValue(NodeId other) {
    const Tensor tensor = theirs_.leaf(other, 0);
    std::vector<NodeId> equals;
    for (const NodeId id : free_) {
      if (ours_.has(id) && haveSameBits(ours_.leaf(id, 0), tensor)) equals.push_back(id);
    }
    if (equals.size() == 1) add(equals[0], other);
    return equals.size() == 1;
  }

  void addByPlace(const std::vector<NodeId>& left) {
    const std::map<NodeId, ParameterUse> ourUses = usesOf(ours_.model());
    const std::map<NodeId, ParameterUse> theirUses = usesOf(theirs_.model());
    const NodeId ourData = firstInput(ours_, ourUses);
    const NodeId theirData = firstInput(theirs_, theirUses);
    for (const NodeId other : left) {
      if (!theirUses.at(other).isOpen && other != theirData) continue;
      const auto fits = [&](NodeId id) {
        if (!free_.contains(id) || !ourUses.at(id).isOpen || ourUses.at(id).kind != theirUses.at(other).kind)
          return false;
        const Tensor mine = tensorOf(ours_, id);
        const Tensor their = tensorOf(theirs_, other);
        return mine && their && mine.size() == their.size();
      };
      const auto found = std::ranges::find_if(parametersOf(ours_), fits);
      if (found != parametersOf(ours_).end()) {
        add(*found, other);
      } else if (other == theirData) {
        add(ourData, other);
      }
    }
  }

  const Side& ours_;
  const Side& theirs_;
  std::set<NodeId> free_;
  std::vector<ParameterPair> pairs_;
};

}  // namespace

std::vector<ParameterPair> matchParameters(const Side& ours, const Side& theirs, const Pairing& pairing) {
  return ParameterMatcher(ours, theirs, pairing).run();
}

}  // namespace relayscope::compare
