#include "core/compare/judging/signal.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/scan.h"
#include "core/compare/judging/words.h"

namespace relayscope::compare {
namespace {

/// The share of its signal that one layer's rounding may take, and the share at which a channel or an output is gone.
constexpr double kLost = 0.25;
constexpr double kRuined = 0.5;
/// An input that calibration has not seen may carry elements out of range, and cost this share. In a small tensor, a
/// stray or two cost more.
constexpr double kClipped = 0.05;
constexpr double kClippedStrays = 0.15;
constexpr size_t kStrays = 2;
/// For what a trial leaves out, such as a rounded bias.
constexpr double kSlack = 0.02;
/// A smaller probability is meant to vanish.
constexpr double kLikely = 0.1;
/// A trial gives one sample of the noise. Among many channels some are further from it than the whole is.
constexpr double kMargin = 2.5;
constexpr double kChannelMargin = 5;
constexpr size_t kMany = 16;

/// Pools a trial into the root mean square of the `count` before it.
void addTrial(ChannelErrors& pool, const ChannelErrors& trial, uint32_t count) {
  const auto add = [&](Energies& pooled, const Energies& energies) {
    // An error that is uniform within a level has a twelfth of the variance of a whole level.
    pooled.error =
        std::sqrt((pooled.error * pooled.error * count + energies.error * energies.error / 12) / (count + 1));
  };
  add(pool.whole, trial.whole);
  for (size_t i = 0; i < pool.channels.size(); ++i) add(pool.channels[i], trial.channels[i]);
}

}  // namespace

Signal::Signal(const Tensor& original, const Tensor& copy, Form form)
    : errors_(measureChannels(original, copy, form.axis, form.span)), form_(form), size_(original.size()) {
  if (form.parts != Parts::Probabilities && form.parts != Parts::Scores) return;
  forEachPair<double>(original, copy, [&](size_t, double exact, double rounded) {
    if (!(exact >= kLikely && exact <= 1)) return;
    ++likely_;
    likelyGone_ += std::abs(rounded - exact) > kRuined * exact ? 1 : 0;
  });
}

std::string Signal::findBeyond(const ChannelErrors& noise, double step, double clipped) const {
  const double signal = errors_.whole.signal;
  const double slack = (kSlack + kMargin * clipped) * signal;
  const double expected = std::max(noise.whole.error, step / std::sqrt(12));
  const auto explained = [&](double error, double of) {
    return error > 0 ? concat(", where quantisation explains about ", percent(error / of)) : "";
  };
  // Noise goes every way, so little of it adds up to a factor on the whole.
  const bool isScaled = size_ >= kMany && std::abs(errors_.alongSignal) > expected + slack;
  if (isScaled || errors_.whole.unclippedError > kMargin * expected + slack) {
    if (signal == 0) return concat("the error is ", brief(errors_.whole.error), " where there should be only zeros");
    return concat("the error is ", percent(errors_.whole.error / signal), " of the signal",
                  explained(expected, signal));
  }
  // All that was clipped may fall on one channel.
  const double channelSlack = slack + clipped * signal * std::sqrt(static_cast<double>(errors_.channels.size()));
  size_t count = 0;
  size_t worst = 0;
  double worstExcess = 1;
  for (size_t channel = 0; channel < errors_.channels.size(); ++channel) {
    const Energies& energies = errors_.channels[channel];
    const double allowed =
        kChannelMargin * std::max(noise.channels[channel].error, expected) + kSlack * energies.signal + channelSlack;
    if (energies.unclippedError <= allowed) continue;
    ++count;
    if (energies.unclippedError / allowed <= worstExcess) continue;
    worstExcess = energies.unclippedError / allowed;
    worst = channel;
  }
  if (count == 0) return "";
  return concat(count, " of ", errors_.channels.size(), " channels ", count == 1 ? "is" : "are",
                " off by more than quantisation explains, channel ", worst, " by ",
                brief(errors_.channels[worst].error), " in a signal of ", brief(errors_.channels[worst].signal));
}

std::string Signal::findUnexplained(double step, double clipped, const Trial& trial) const {
  ChannelErrors noise{.channels = std::vector<Energies>(errors_.channels.size())};
  std::string found = findBeyond(noise, step, clipped);
  // A small tensor says little of the noise in one trial.
  constexpr size_t kSmall = 64;
  const uint32_t trials = size_ < kSmall ? 8 : 3;
  for (uint32_t count = 0; count < trials && !found.empty(); ++count) {
    const std::optional<ChannelErrors> errors = trial(count);
    // Inside a loop nothing tells how much noise there should be.
    if (!errors) return "";
    addTrial(noise, *errors, count);
    found = findBeyond(noise, step, clipped);
  }
  return found;
}

std::string Signal::clipping() const {
  return concat(errors_.clipped, " of ", countOf(size_, "element"), errors_.clipped == 1 ? " is" : " are",
                " clipped to the range from ", brief(form_.span.least), " to ", brief(form_.span.greatest),
                ", though the values reach ", brief(errors_.furthest));
}

double Signal::clippedShare() const {
  const Energies& whole = errors_.whole;
  const double squares = whole.error * whole.error - whole.unclippedError * whole.unclippedError;
  return squares > 0 && whole.signal > 0 ? std::sqrt(squares) / whole.signal : 0;
}

std::string Signal::findLost() const {
  const bool exceedsRounding = clippedShare() * errors_.whole.signal > errors_.whole.unclippedError;
  const bool areStrays = errors_.clipped <= kStrays;
  if (clippedShare() > (areStrays ? kClippedStrays : kClipped) && exceedsRounding && !(areStrays && form_.outputsStand))
    return clipping();
  // Only a level of that size can do this to one layer's own result.
  if (2 * likelyGone_ > likely_ && form_.span.step > kLikely)
    return concat("rounding wipes out its probabilities, since one level of their scale is ", brief(form_.span.step));
  return findLoss(kLost);
}

std::string Signal::findRuined() const { return findLoss(form_.isQuantized ? kRuined : kLost); }

std::string Signal::findLoss(double limit) const {
  const Energies& whole = errors_.whole;
  if (form_.parts == Parts::Scores && likely_ == 0 && errors_.whole.error < kLikely) return "";
  const bool isLost = whole.signal > 0 && whole.error > limit * whole.signal;
  if (isLost && 2 * whole.unclippedError < whole.error) return clipping();
  if (size_ < kFewest) return "";
  if (isLost) return concat("rounding takes ", percent(whole.error / whole.signal), " of the signal");
  const auto isLive = [](const Energies& channel) { return channel.signal > 0; };
  const auto isGone = [&](const Energies& channel) {
    return isLive(channel) && channel.error > kRuined * channel.signal;
  };
  const auto gone = std::ranges::count_if(errors_.channels, isGone);
  if (form_.parts != Parts::Channels || gone == 0 || 2 * gone < std::ranges::count_if(errors_.channels, isLive))
    return "";
  return concat("rounding wipes out ", gone, " of ", errors_.channels.size(), " channels, which are too small for ",
                form_.isQuantized ? "a scale that they share with larger values" : "the dtype");
}

double Signal::loss() const {
  const auto lossOf = [](const Energies& part) {
    return part.signal > 0 ? std::min(part.error / part.signal, 1.0) : 0;
  };
  const auto count = static_cast<double>(errors_.channels.size());
  double losses = 0;
  double offsets = 0;
  for (const Energies& channel : errors_.channels) {
    losses += lossOf(channel) * lossOf(channel) / count;
    offsets += channel.mean * channel.mean / count;
  }
  // An offset uses up digits, and carries nothing.
  Energies whole = errors_.whole;
  if (size_ < kFewest * errors_.channels.size()) offsets = whole.mean * whole.mean;
  const double variance = whole.signal * whole.signal - offsets;
  if (size_ >= kFewest && variance > 1e-12 * offsets) whole.signal = std::sqrt(variance);
  return std::max(lossOf(whole), form_.parts == Parts::Channels ? std::sqrt(losses) : 0);
}

}  // namespace relayscope::compare
