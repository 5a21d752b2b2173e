// Gives each row its verdict, by the rules in docs/compare.md.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/comparator.h"
#include "core/compare/pairing.h"
#include "core/compare/probe.h"
#include "core/compare/report.h"
#include "core/compare/signal.h"

namespace relayscope::compare {

class Judge {
 public:
  /// For when all pairs are known. `theirs` is null unless the other side is a trace.
  Judge(const Side& ours, const Side* theirs, const Pairing& pairing, const Comparator& comparator, bool isolate);

  /// Completes a row that has its node, counterpart and covers, for that tensor of ours. Rows come in the order of
  /// evaluation, and `afterFault` tells whether one has been at fault.
  void judge(Row& row, const Tensor& ours, bool afterFault);

  /// If a coarse format has cost an output its signal, a clause that says so.
  std::string findLostOutput(const Row& row) const;

 private:
  /// The node's value from the other side's inputs, or no tensor.
  Tensor ownResult(const Row& row, const Tensor& ours);
  Value probed(NodeId id, Disturbance disturbance) const;
  /// The side that alone quantises in the row's stretch, or null.
  const Stretches* quantizedSideOf(const Row& row) const;
  bool drawsItself(const Row& row) const;

  /// These set the row's `own`, and `reason` if it has one.
  void examineQuantized(Row& row, const Assessment& own, const Stretches& quantized) const;
  void examineRounding(Row& row, const Assessment& own) const;

  std::optional<Tolerance> toleranceByProbe(const Row& row, const Assessment& own) const;
  Signal signalOf(const Row& row, const Alignment& pair, bool isOursCoarse) const;
  std::optional<ChannelErrors> quantizationNoise(const Row& row, const Stretches& quantized, uint32_t trial) const;

  const Side& side_;
  const Comparator& comparator_;
  bool isolate_;
  Stretches ours_;
  std::optional<Stretches> theirs_;
  std::map<NodeId, std::function<Value()>> substitutes_;
  Recomputation recomputation_;
  /// The last node that was computed again, for its other tensors.
  std::pair<NodeId, Value> recomputed_{kNoId, {}};
};

}  // namespace relayscope::compare
