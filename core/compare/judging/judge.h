// Gives each row its verdict, by the rules in docs/verdicts.md.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "core/compare/judging/coarse.h"
#include "core/compare/judging/comparator.h"
#include "core/compare/judging/leeway.h"
#include "core/compare/pairing.h"
#include "core/compare/report.h"

namespace relayscope::compare {

class Judge {
 public:
  /// For when all pairs are known. `theirs` is null unless the other side is a trace.
  Judge(const Side& ours, const Side* theirs, const Pairing& pairing, const Comparator& comparator, bool isolate);

  /// Completes a row that has its node, counterpart and covers, for that tensor of ours. Rows come in the order of
  /// evaluation, and `afterFault` tells whether one has been at fault.
  void judge(Row& row, const Tensor& ours, bool afterFault);

  /// For an output, once all rows are judged: a clause if errors that each passed for rounding have led to one that
  /// rounding cannot make.
  std::string findUnexplainedOutput(const Row& row) const;
  const CoarseFormats& coarse() const { return coarse_; }

 private:
  void decide(Row& row, const Tensor& ours, bool afterFault);
  bool drawsItself(const Row& row) const;
  /// Whether the layer draws the numbers that differ, or its very shape is a matter of chance.
  bool isByChance(const Row& row, const Assessment& own) const;
  bool needsOwnError(const Row& row, const Assessment& total) const;
  /// The node's value from the other side's inputs, or no tensor.
  Tensor ownResult(const Row& row, const Tensor& ours);

  /// Sets the row's `own`, `loss` and `reason`.
  void examine(Row& row, const Assessment& own, const Stretches* quantized);

  /// Gives its verdict to a row that is out of tolerance, though it is not at fault.
  void excuse(Row& row, const Assessment& total, const Assessment& own) const;

  const Side& side_;
  const Comparator& comparator_;
  bool isolate_;
  Stretches ours_;
  std::optional<Stretches> theirs_;
  CoarseFormats coarse_;
  Leeway leeway_;
  /// The same from the model's inputs on.
  Stretches whole_;
  Leeway wholeLeeway_;
  bool hasQuantizedRows_ = false;
  double mostStrain_ = 0;
  std::map<NodeId, std::function<Value()>> substitutes_;
  Recomputation recomputation_;
  /// The last node that was computed again, for its other tensors.
  std::pair<NodeId, Value> recomputed_{kNoId, {}};
};

}  // namespace relayscope::compare
