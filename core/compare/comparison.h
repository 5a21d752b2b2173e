// Sets a trace against other tensors, a step at a time so that its caller can show progress or give up.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/matcher.h"

namespace relayscope::compare {

struct Settings {
  Tolerances tolerances{};
  NameRules names{};
  /// Whether each node is judged by its own error alone.
  bool isolate = false;
};

enum class Verdict : uint8_t {
  Same,
  Rounding,
  /// Out of tolerance, but only by what it inherits.
  Inherited,
  Differs,
  Shape,
  DType,
};

std::string_view toString(Verdict verdict);

struct Measures {
  Difference difference;
  bool inSteps;
};

struct Row {
  bool isOk() const { return verdict <= Verdict::Inherited; }

  NodeId node = kNoId;
  Verdict verdict = Verdict::Same;
  /// The rest is about the worst of the node's tensors, such as "%2.0".
  std::string tensor{};
  Type type{};
  Counterpart counterpart{};
  std::string note{};
  bool inRealValues = false;
  std::optional<Measures> total{};
  /// With the node run on the other side's inputs.
  std::optional<Measures> own{};
  std::string kernel{};
  /// In order, ending with the node.
  std::vector<NodeId> covers{};
};

class Comparison {
 public:
  Comparison(std::shared_ptr<Trace> ours, Settings settings);

  /// One of these gives the other side.
  void against(std::vector<Counterpart> tensors);
  void against(const std::vector<DumpNode>& dump);
  void against(std::shared_ptr<Trace> theirs);

  /// Takes a step, and tells whether that was the last. Fails if nothing can be paired.
  bool advance();
  /// Kernels to match, then nodes to compare.
  size_t stepsDone() const;
  size_t stepCount() const;
  /// The node that is next, or kNoId.
  NodeId currentNode() const;

  const Side& side() const { return ours_; }
  /// In the order of evaluation.
  const std::vector<Row>& rows() const { return rows_; }
  /// The inputs and weights that are not the same on both sides.
  const std::vector<Row>& differingParameters() const { return parameters_; }
  const std::vector<Unmatched>& unmatched() const { return pairing_.unmatched; }

 private:
  void beginRows();
  [[noreturn]] void refuseUnrelated() const;
  void findCovers(NodeId id, Pair& pair);
  Row compare(NodeId id, const Pair& pair);
  Row compareTensor(Row row, const Tensor& ours, size_t unchecked, std::optional<Value>& recomputed);

  Settings settings_;
  Side ours_;
  std::optional<Side> theirs_;
  Comparator comparator_;
  Recomputation recomputation_;
  Pairing pairing_;
  std::optional<Matcher> matcher_;
  /// The paired nodes, once they are all known.
  std::vector<NodeId> queue_;
  std::vector<bool> covered_;
  std::vector<Row> rows_;
  std::vector<Row> parameters_;
  bool foundFault_ = false;
};

}  // namespace relayscope::compare
