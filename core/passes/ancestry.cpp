#include "core/passes/ancestry.h"

#include <algorithm>

namespace relayscope {

Ancestry::Member Ancestry::add(Member parent, uint8_t weight) {
  const Link above = links_[parent];
  const Link further = links_[above.leap];
  Link link{parent, parent, above.depth + 1, weight, weight};
  if (above.depth - further.depth == further.depth - links_[further.leap].depth) {
    link.leap = further.leap;
    link.leapWeight = std::max({weight, above.leapWeight, further.leapWeight});
  }
  links_.push_back(link);
  return static_cast<Member>(links_.size() - 1);
}

Ancestry::Member Ancestry::meet(Member left, Member right, uint8_t& heaviest) const {
  const auto climb = [&](Member& member, bool leaps) {
    const Link& link = links_[member];
    heaviest = std::max(heaviest, leaps ? link.leapWeight : link.weight);
    member = leaps ? link.leap : link.parent;
  };
  if (links_[left].depth < links_[right].depth) std::swap(left, right);
  const uint32_t depth = links_[right].depth;
  while (links_[left].depth > depth) climb(left, links_[links_[left].leap].depth >= depth);
  while (left != right) {
    const bool leaps = links_[left].leap != links_[right].leap;
    climb(left, leaps);
    climb(right, leaps);
  }
  return left;
}

}  // namespace relayscope
