// How like one of our tensors a file's tensor is, for when its name leaves a choice.
#pragma once

#include <vector>

#include "core/compare/judging/comparator.h"

namespace relayscope::compare {

struct Likeness {
  /// Of tensors that have nothing to do with each other.
  static constexpr double kUnlike = 1;

  /// Whether the shapes and the kinds of dtype allow a comparison. A tensor that agrees may have any shape.
  bool fits = false;
  /// Within the rounding of a long way through the model.
  bool agrees = false;
  /// The norm of the error over that of ours, up to kUnlike. It is 0 if they agree.
  double distance = kUnlike;
};

/// Whether the trace has the node's value, and that is one tensor.
bool hasTensor(const Side& side, NodeId id);

Shape shapeOf(const Side& side, NodeId id, size_t leaf = 0);

class Gauge {
 public:
  explicit Gauge(const Side& side) : side_(side), comparator_(side, {}) {}

  const Side& side() const { return side_; }
  Likeness likenessOf(NodeId id, const Counterpart& theirs) const;

 private:
  const Side& side_;
  /// With the default tolerances. The user's judge a pair, and do not choose it.
  Comparator comparator_;
};

/// In the node's shape and layout. No tensor if it does not fit.
Tensor arrangedAs(const Side& side, NodeId id, const Counterpart& theirs);

/// Finds the few among many nodes that a tensor may equal, without comparing it with each.
class Lookalikes {
 public:
  Lookalikes(const Side& side, std::vector<NodeId> nodes) : side_(side), nodes_(std::move(nodes)) {}

  /// In the order in which they were given.
  std::vector<NodeId> of(const Counterpart& theirs);

 private:
  struct Entry {
    auto operator<=>(const Entry&) const = default;

    size_t size;
    double checksum;
    size_t index;
  };

  const Side& side_;
  std::vector<NodeId> nodes_;
  std::vector<Entry> sorted_;
};

}  // namespace relayscope::compare
