// Judges a tensor against a copy in a coarser format: whether the format explains the error, and whether it leaves the
// signal standing.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/analysis/channel_errors.h"

namespace relayscope::compare {

class Signal {
 public:
  /// What must stand beside the whole tensor.
  enum class Parts : uint8_t {
    None,
    Channels,
    /// The results of a softmax.
    Probabilities,
    /// Those of a sigmoid, which may all vanish.
    Scores,
  };

  struct Form {
    size_t axis = 0;
    Parts parts = Parts::None;
    Span span{};

    bool isQuantized = true;
    /// Whether the outputs are known to have come to no harm.
    bool outputsStand = false;
  };

  /// Fewer elements may all be near zero by chance, and then have no signal to keep.
  static constexpr size_t kFewest = 4;

  /// Both are in real values, row-major and of one shape.
  Signal(const Tensor& original, const Tensor& copy, Form form);

  /// The errors that result when each quantised integer moves by one level, in the given trial.
  using Trial = std::function<std::optional<ChannelErrors>(uint32_t)>;

  /// These give a clause that says what is wrong, or nothing. `step` is one level of the copy, if it is quantised,
  /// and `clipped` the share of its input's signal that was clipped.
  std::string findUnexplained(double step, double clipped, const Trial& trial) const;
  std::string findLost() const;
  /// For an output, whose error has added up over all the layers.
  std::string findRuined() const;

  /// The share of the signal that the error takes, from 0 to 1, where each channel counts alike.
  double loss() const;
  /// The share of the whole that clipping takes.
  double clippedShare() const;

 private:
  std::string findLoss(double limit) const;
  std::string clipping() const;
  std::string findBeyond(const ChannelErrors& noise, double step, double clipped) const;

  ChannelErrors errors_;
  Form form_;
  size_t size_;
  /// The probabilities that are large enough to be read, and those of them that are gone.
  size_t likely_ = 0;
  size_t likelyGone_ = 0;
};

}  // namespace relayscope::compare
