// What a comparison found, in the user's names.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/difference.h"
#include "core/compare/counterpart.h"

namespace relayscope::compare {

/// From the best to the worst.
enum class Verdict : uint8_t {
  Same,
  Rounding,
  /// Out of tolerance, but only by what it inherits.
  Inherited,
  /// It comes of random numbers, which no other implementation could repeat.
  Random,
  Differs,
  Shape,
  DType,
};

std::string_view toString(Verdict verdict);

struct Measures {
  /// In decibels.
  double signalToNoise() const { return -20 * std::log10(difference.distance); }
  double shareOutside() const {
    return static_cast<double>(difference.outside) / static_cast<double>(std::max<size_t>(difference.size, 1));
  }
  /// The count of elements that are unequal, but within the tolerance.
  size_t rounded() const { return difference.unequal - difference.outside; }

  Difference difference;
  Shape shape;
  bool inSteps;
  /// Whether rounding explains the error. Quantisation may do so for elements outside the tolerance, too.
  bool agrees;
};

struct Row {
  bool isOk() const { return verdict <= Verdict::Random; }

  NodeId node = kNoId;
  Verdict verdict = Verdict::Same;
  /// The rest is about the worst of the node's tensors. This is its path, such as ".0".
  std::string field{};
  Type type{};
  Counterpart counterpart{};
  std::string note{};
  bool inRealValues = false;
  std::optional<Measures> total{};
  /// With the covered nodes run on the other side's inputs.
  std::optional<Measures> own{};
  /// Why it is at fault, where the count of elements outside the tolerance does not tell.
  std::string reason{};
  /// As by Signal::loss(), for the own error of a format coarser than float32.
  double loss = 0;
  /// How much of its tolerance the own error uses, as far as that is known.
  double strain = 0;
  std::string kernel{};
  /// In order, ending with the node.
  std::vector<NodeId> covers{};
};

/// Keeps one row of each layer, in its place: the first that is not ok, or else the worst.
void keepOneRowPerLayer(const Side& side, std::vector<Row>& rows);

struct RowNames {
  std::string name;
  std::string op;
  std::string tensor;
  /// Ending with `name`.
  std::vector<std::string> covers;
};

RowNames namesOf(const Side& side, const Row& row);

/// How many could have a row.
struct Totals {
  size_t nodes = 0;
  /// Nothing unless rows are by layer.
  std::optional<size_t> layers{};
};

Totals totalsOf(const Side& side);

}  // namespace relayscope::compare
