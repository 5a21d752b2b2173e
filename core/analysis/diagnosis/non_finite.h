// Where a run's NaNs and infinities come from. With `nodes`, the answers name Relay nodes and not layers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/diagnosis/causes.h"
#include "core/analysis/diagnosis/dependence.h"
#include "core/analysis/diagnosis/subjects.h"
#include "core/run/task.h"

namespace relayscope {

/// The first input or layer that holds one. A bound parameter counts from the first layer that takes on its values, so
/// one that is only a clamp's bound does not.
Task<std::optional<std::string>> firstNonFinite(const Trace& trace, bool nodes);

/// Where one element became a NaN or an infinity.
struct NonFiniteElement {
  struct Operand {
    /// Of what made the tensor, even if it came through a tuple or a function's parameter. Nothing for a literal.
    std::optional<std::string> name;
    std::vector<int64_t> index;
    double value;
    /// The layer that it is from, if a pass has left it without a name in the user's file.
    std::optional<std::string> layer{};

    bool operator==(const Operand&) const = default;
  };

  Subject subject{};
  /// Nothing for a value that was given.
  std::optional<std::string> op{};
  /// Which of its values, if it took several, and which tensor, if that is a tuple.
  std::optional<size_t> round{};
  std::optional<size_t> field{};
  /// Whether it is in a tensor that stays inside the layer. There is then no index.
  bool isInside = false;
  DType dtype{};
  std::vector<int64_t> index{};
  double value = 0;
  /// How many of that tensor's elements are NaN, if this one is, or else infinite; and how many it has.
  size_t count = 0;
  size_t size = 0;
  Cause cause{};
  std::vector<Operand> operands{};
  /// For a value that was given: the first layer to take it on.
  std::optional<std::string> user{};
};

/// Infinities that the outputs do not depend on.
struct HarmlessInfinity {
  /// Where they begin. For a literal, the first node to hold them.
  std::optional<std::string> name;
  std::string_view purpose;
  /// What turns them into finite values.
  std::optional<std::string> absorber;
};

/// Where a NaN or an infinity turned into finite numbers that the outputs depend on.
struct SwallowedValue {
  Subject subject;
  std::optional<size_t> round;
  /// Nothing if that happens inside the layer.
  std::optional<WrongElement> element;
  std::vector<DependentOutput> outputs;
};

struct NonFiniteReport {
  /// The origin of a NaN in the outputs; else of an infinity in them; else of the first that they depend on; else the
  /// first NaN; else the first infinity.
  NonFiniteElement element{};
  /// Where each infinity among its operands began.
  std::vector<NonFiniteElement> origins{};
  std::vector<HarmlessInfinity> harmless{};
  bool reachesOutput = false;
  std::optional<SwallowedValue> swallowed{};

  /// Whether the outputs are finite, and depend on no NaN or infinity.
  bool isBenign() const { return !reachesOutput && !swallowed; }
};

Task<std::optional<NonFiniteReport>> explainNonFinite(const Trace& trace, bool nodes);

}  // namespace relayscope
