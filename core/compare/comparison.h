// Sets a trace against other tensors, a step at a time so that its caller can show progress or give up.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/compare/judging/judge.h"
#include "core/compare/judging/output_rows.h"
#include "core/compare/matching/matcher.h"
#include "core/compare/models/pair_outputs.h"
#include "core/compare/models/second_trace.h"
#include "core/compare/report.h"

namespace relayscope::compare {

struct Settings {
  Tolerances tolerances{};
  NameRules names{};
  /// Whether each row is judged by its own error alone.
  bool isolate = false;
  /// Whether each Relay node has a row, and not each layer.
  bool byNode = false;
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
  /// Of the tensor that is next, or empty.
  std::string currentName() const;

  const Side& side() const { return ours_; }
  const Pairing& pairing() const { return pairing_; }
  /// In the order of evaluation, once the last step is taken.
  const std::vector<Row>& rows() const { return rows_; }
  const OutputRows& outputs() const { return outputs_; }
  /// The inputs and weights that are not the same on both sides.
  const std::vector<Row>& differingParameters() const { return parameters_; }
  const std::vector<Unmatched>& unmatched() const { return pairing_.unmatched; }

 private:
  void leaveOutInnerNodes();
  bool isUndefined(NodeId id) const;
  void beginRows();
  [[noreturn]] void refuseUnrelated() const;
  void findCovers(NodeId id, Pair& pair);
  Row compare(NodeId id, const Pair& pair);
  void finish();

  Settings settings_;
  Side ours_;
  std::optional<Side> theirs_;
  Comparator comparator_;
  Pairing pairing_;
  std::optional<SecondTrace> second_;
  std::optional<Heads> heads_;
  std::optional<Matcher> matcher_;
  std::optional<Judge> judge_;
  OutputRows outputs_;
  /// The paired nodes, once they are all known.
  std::vector<NodeId> queue_;
  size_t compared_ = 0;
  std::vector<bool> covered_;
  /// The nodes of the kernels that end inside a layer, for which the next row answers.
  std::set<NodeId> carried_;
  std::vector<Row> rows_;
  std::vector<Row> parameters_;
  bool foundFault_ = false;
};

/// Our tensor, theirs and their difference, as a row compared them. If there is a trace of `theirs`, the counterpart's
/// key names a node of it.
Value comparedTensors(const std::shared_ptr<Trace>& ours, const std::string& node, const std::shared_ptr<Trace>& theirs,
                      Counterpart counterpart);

}  // namespace relayscope::compare
