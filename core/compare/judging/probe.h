// Finds out what rounding can do to a node, by computing its stretch again with errors of that size put in.
#pragma once

#include <compare>
#include <deque>
#include <functional>
#include <random>

#include "core/compare/judging/stretches.h"

namespace relayscope::compare {

/// What is put in. The errors are the same each time that a trial is run.
struct Disturbance {
  enum class Kind : uint8_t {
    None,
    /// What another correct implementation might do: round each float result otherwise, and draw other random numbers.
    Implementation,
    /// Each quantised integer is read a level too high or too low.
    Levels,
  };

  Kind kind = Kind::None;
  /// The float dtype that the implementation computes in.
  DType format = DType::Float32;
  /// An odd trial has the opposite errors of the one before it, so that one of the two tips a value near a tie.
  uint32_t trial = 0;

  auto operator<=>(const Disturbance&) const = default;
};

class Probe {
 public:
  /// `start` gives the value of a shared node, or none if the side's own is to be read.
  Probe(const Stretches& stretches, Disturbance disturbance, std::function<Value(NodeId)> start = {});

  /// No value if it cannot be computed.
  Value evaluate(NodeId id);

 private:
  Value known(NodeId id);
  std::span<const NodeId> inputsOf(NodeId id) const;
  Value compute(NodeId id, std::span<const Value> inputs);
  Value run(NodeId id, std::span<const Value> inputs);
  Value call(NodeId id, std::vector<Value> operands);

  /// A node has the same errors whatever was computed before it.
  void seed(NodeId id);
  /// Between -1 and 1.
  double noise();
  /// Each element moves by a rounding error of its own size and `floor` together.
  Tensor jittered(const Tensor& tensor, double floor);
  /// One element in `spacing` moves by a level.
  Tensor shifted(const Tensor& tensor, uint32_t spacing);
  Tensor roundedOtherwise(NodeId id, const Tensor& result);

  const Stretches& stretches_;
  const Side& side_;
  Disturbance disturbance_;
  std::function<Value(NodeId)> start_;
  /// Knuth's, of which only the high bits are read. Weights have millions of elements, so it must be quick.
  std::linear_congruential_engine<uint64_t, 6364136223846793005U, 1442695040888963407U, 0> random_;
  /// The last few values with several users, so that rows along one stretch do not each go back to its start.
  std::deque<std::pair<NodeId, Value>> forks_;
};

}  // namespace relayscope::compare
