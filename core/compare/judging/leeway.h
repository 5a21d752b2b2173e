// Whether another correct implementation could have made the error that a row has.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/compare/judging/comparator.h"
#include "core/compare/judging/probe.h"
#include "core/compare/report.h"

namespace relayscope::compare {

class Leeway {
 public:
  /// `start` is as for a probe.
  Leeway(const Stretches& stretches, const Comparator& comparator, std::function<Value(NodeId)> start = {})
      : stretches_(stretches), comparator_(comparator), start_(std::move(start)) {}

  Value probe(NodeId id, Disturbance disturbance) const;

  /// A tolerance that covers the error that was found, if other rounding in the row's stretch can make one so large.
  std::optional<Tolerance> toleranceFor(const Row& row, const Assessment& found) const;
  /// Whether the other side's numbers may be another draw of the row's layer.
  bool mayBeDrawn(const Row& row, const Assessment& found) const;
  /// Whether other rounding or other random numbers in the row's stretch can give it another shape than this.
  bool variesInShape(const Row& row, const Shape& shape) const;

 private:
  /// How far a trial lies from our side of what was found, in that tolerance.
  Excess spreadOf(const Row& row, const Assessment& found, uint32_t trial) const;

  const Stretches& stretches_;
  const Comparator& comparator_;
  std::function<Value(NodeId)> start_;
  mutable std::map<Disturbance, Probe> probes_;
};

}  // namespace relayscope::compare
