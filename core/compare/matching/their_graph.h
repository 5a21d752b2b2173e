// The other side as a graph of kernels, from a compiler's dump or from another program.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compare/matching/work.h"
#include "core/compare/pairing.h"

namespace relayscope::compare {

/// One result of one kernel. Each comes after those that it reads.
struct TheirNode {
  /// Without a tensor if that has been lost.
  Counterpart result{};
  /// Unknown for a tuple.
  Type type{};
  /// Empty unless it is from a dump.
  std::string name{};
  Work work{};
  bool isParameter = false;
  bool isOutput = false;
  std::vector<size_t> inputs{};
  /// Others that it may read, where a dump's names do not tell.
  std::vector<size_t> possibleInputs{};
  /// Our node, if a name settles it.
  NodeId node = kNoId;
  /// Our node with the same span, or of the layer with the same name.
  NodeId sameSpan = kNoId;
};

/// An entry of a debug executor's graph.
struct DumpNode {
  struct Output {
    std::string key;
    Type type;
    /// No tensor if it has been lost.
    Tensor tensor;
    /// Among the model's outputs, if it is one and the dump says which.
    std::optional<size_t> place{};
  };

  std::string name;
  /// Empty for an input or a constant.
  std::string function;
  std::vector<std::string> inputs;
  std::vector<Output> outputs;
  bool isOutput = false;
};

/// Pairs the parameters, and what `rename` names, on the way.
std::vector<TheirNode> graphOfDump(const Side& ours, const std::vector<DumpNode>& dump, const NameRules& rules,
                                   Pairing& pairing);

}  // namespace relayscope::compare
