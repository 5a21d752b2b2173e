// Judges the rows in which one side has a much coarser format than the other, as a quantised model has beside its
// source.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/compare/judging/comparator.h"
#include "core/compare/judging/signal.h"
#include "core/compare/judging/stretches.h"
#include "core/compare/pairing.h"
#include "core/compare/report.h"

namespace relayscope::compare {

class CoarseFormats {
 public:
  /// `theirs` is null unless the other side is a trace.
  CoarseFormats(const Stretches& ours, const Stretches* theirs, const Comparator& comparator)
      : ours_(ours), theirs_(theirs), side_(ours.side()), comparator_(comparator) {}

  /// Before any row. Dead channels and clipped strays are no fault if the outputs do not miss them.
  void checkOutputs(const Pairing& pairing);

  /// The side that alone quantises in the row's stretch, or null.
  const Stretches* quantizedSideOf(const Row& row) const;
  /// Sets the row's `loss`, and gives a clause that says what is wrong with its own error, or nothing.
  std::string examine(Row& row, const Alignment& own, const Stretches& quantized);
  /// As by Signal::loss(), where floats are narrower than float32.
  double narrowLoss(const Row& row, const Alignment& own) const;
  /// If a coarse format has cost an output its signal, a clause that says so.
  std::string findRuinedOutput(const Row& row) const;
  /// The same for any tensor of floats, given all its error.
  std::string findRuined(const Row& row, Assessment total) const;

 private:
  Signal signalOf(const Row& row, const Alignment& pair, bool isOursCoarse) const;
  std::optional<ChannelErrors> noiseOf(const Row& row, const Stretches& quantized, uint32_t trial) const;

  const Stretches& ours_;
  const Stretches* theirs_;
  const Side& side_;
  const Comparator& comparator_;
  /// What our integers clip of the other side's floats, which the next layer then lacks when it runs on those.
  std::map<NodeId, double> clippedShares_;
  bool outputsStand_ = false;
};

}  // namespace relayscope::compare
