// Sets one of our tensors against its counterpart, within what rounding can explain.
#pragma once

#include <optional>
#include <string>

#include "core/analysis/difference.h"
#include "core/compare/counterpart.h"
#include "core/compare/judging/masks.h"

namespace relayscope::compare {

/// What the user has asked for in place of the defaults.
struct Tolerances {
  std::optional<double> relative{};
  std::optional<double> absolute{};
  std::optional<double> steps{};
};

enum class Mismatch : uint8_t { None, Shape, DType };

/// Two row-major tensors of one shape, in the same units.
struct Alignment {
  Tensor ours{};
  /// No tensor if its shape does not fit.
  Tensor theirs{};
  Mismatch mismatch = Mismatch::None;
  std::string note{};
  /// The real value of one level, if either side was dequantised.
  double step = 0;
  /// Whether the sides put different numbers in their masks.
  bool masksDiffer = false;
};

struct Assessment {
  bool agrees() const { return alignment.mismatch == Mismatch::None && difference.agrees(); }

  Alignment alignment{};
  Difference difference{};
  /// Whether they were compared as whole numbers.
  bool inSteps = false;
  /// Whether the tolerance is the default one.
  bool byDefault = true;
  /// The least precise float dtype on the way to them, and whether only one side was quantised on that way.
  DType format = DType::Float64;
  bool isMixed = false;
};

class Comparator {
 public:
  Comparator(const Side& ours, Tolerances tolerances) : ours_(ours), tolerances_(tolerances), masks_(ours) {}

  Alignment align(NodeId id, const Tensor& ours, const Counterpart& counterpart) const;
  /// The same, with zeros for the elements that both sides have masked.
  Alignment cleared(NodeId id, const Tensor& ours, const Counterpart& counterpart) const;
  /// `unchecked` is the number of nodes since the last that was compared, over which rounding adds up. `mixed` says
  /// whether only one side quantised, where that is known better than from all that lies before them.
  Assessment assess(NodeId id, const Tensor& ours, const Counterpart& counterpart, size_t unchecked,
                    std::optional<bool> mixed = {}) const;

  const Masks& masks() const { return masks_; }
  /// Makes the counterparts into a value that our node could have had, or no value.
  std::function<Value()> substituteFor(NodeId id, std::vector<Counterpart> counterparts) const;

 private:
  Tensor adopt(NodeId id, const Type& ours, const Counterpart& counterpart) const;
  Tensor arranged(NodeId id, const Type& ours, const Counterpart& counterpart, std::string& problem) const;
  /// Whether only one of the sides is quantised.
  bool isMixed(NodeId id, const Counterpart& counterpart) const;
  /// The error that rounding leaves when a node's operands cancel, in units of the dtype's precision.
  double cancelledMagnitude(NodeId id) const;
  double cancelledInLayer(NodeId id) const;

  const Side& ours_;
  Tolerances tolerances_;
  Masks masks_;
};

}  // namespace relayscope::compare
