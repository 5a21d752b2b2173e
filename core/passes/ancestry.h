// A forest that grows leaf by leaf, and finds common ancestors in logarithmic time however deep it is.
#pragma once

#include <cstdint>
#include <vector>

namespace relayscope {

class Ancestry {
 public:
  using Member = uint32_t;
  /// The parent of every root.
  static constexpr Member kTop = 0;

  Member add(Member parent, uint8_t weight = 0);
  Member parentOf(Member member) const { return links_[member].parent; }

  /// The nearest ancestor of both, which may be one of them. `heaviest` rises to the weight of each member passed.
  Member meet(Member left, Member right, uint8_t& heaviest) const;

 private:
  /// The leaps have the lengths of skew binary digits, and depend on the depth alone.
  struct Link {
    Member parent = kTop;
    Member leap = kTop;
    uint32_t depth = 0;
    uint8_t weight = 0;
    /// The greatest from here to just below `leap`.
    uint8_t leapWeight = 0;
  };

  std::vector<Link> links_{1};
};

}  // namespace relayscope
