// Where a run's NaNs and infinities come from.
#pragma once

#include <optional>
#include <vector>

#include "core/analysis/diagnosis/causes.h"
#include "core/run/trace.h"

namespace relayscope {

/// The first input or node that holds one, or kNoId. A bound parameter counts from the first node that takes on its
/// values, so one that is only a clamp's bound does not.
NodeId firstNonFinite(const Trace& trace);

/// Where one element became a NaN or an infinity.
struct NonFiniteElement {
  struct Operand {
    /// The node that made the tensor, even if it came through a tuple or a function's parameter.
    NodeId node;
    /// Which of its tensors, if its value is a tuple.
    std::optional<size_t> field;
    Element element;
  };

  NodeId node;
  size_t round;
  /// Whether the node was evaluated more than once, and whether its value is a tuple.
  bool repeats;
  bool isTuple;
  Element element;
  /// How many of that tensor's elements are NaN, if this one is, or else infinite; and how many it has.
  size_t count;
  size_t size;
  Cause cause;
  std::vector<Operand> operands;
  /// For a value that was given: the first node to take it on, or kNoId.
  NodeId user;
};

/// Infinities that a later node turned into finite values.
struct AbsorbedInfinity {
  NodeId origin;
  /// The first node to hold them, for an origin without a name.
  NodeId holder;
  NodeId absorber;
};

struct NonFiniteReport {
  /// The origin of a NaN in the outputs; else of an infinity in them; else the first NaN; else the first infinity.
  NonFiniteElement finding;
  bool reachesOutput;
  /// Where each infinity among its operands began.
  std::vector<NonFiniteElement> origins;
  /// Those that lead to no NaN and no output.
  std::vector<AbsorbedInfinity> absorbed;
};

std::optional<NonFiniteReport> explainNonFinite(Trace& trace);

}  // namespace relayscope
