#include "core/analysis/channel_errors.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/scan.h"

namespace relayscope {
namespace {

void takeRoots(Energies& squares, size_t count) {
  const auto root = [&](double sum) { return std::sqrt(sum / static_cast<double>(count)); };
  squares = {root(squares.signal), root(squares.error), root(squares.unclippedError),
             squares.mean / static_cast<double>(count)};
}

}  // namespace

ChannelErrors measureChannels(const Tensor& original, const Tensor& copy, size_t axis, Span span) {
  if (original.size() == 0) return {};
  ChannelErrors result;
  const bool hasAxis = axis < original.rank();
  result.channels.resize(hasAxis ? static_cast<size_t>(original.shape()[axis]) : 1);
  const size_t run = hasAxis ? static_cast<size_t>(elementCount(original.shape(), axis + 1)) : original.size();

  double overshoot = 0;
  double products = 0;
  Energies* channel = result.channels.data();
  size_t left = run;
  forEachPair<double>(original, copy, [&](size_t, double exact, double rounded) {
    if (left-- == 0) {
      left = run - 1;
      channel = channel == &result.channels.back() ? result.channels.data() : channel + 1;
    }
    if (!std::isfinite(exact) || !std::isfinite(rounded)) return;
    const double error = std::abs(exact - rounded);
    channel->mean += exact;
    channel->signal += exact * exact;
    channel->error += error * error;
    const bool isAtEnd =
        exact < rounded ? rounded < span.least + span.step / 2 : rounded > span.greatest - span.step / 2;
    if (!isAtEnd || error <= span.step) {
      channel->unclippedError += error * error;
      products += exact * (rounded - exact);
      return;
    }
    ++result.clipped;
    if (error > overshoot) result.furthest = exact;
    overshoot = std::max(overshoot, error);
  });
  for (Energies& each : result.channels) {
    result.whole.mean += each.mean;
    result.whole.signal += each.signal;
    result.whole.error += each.error;
    result.whole.unclippedError += each.unclippedError;
    takeRoots(each, original.size() / result.channels.size());
  }
  takeRoots(result.whole, original.size());
  if (result.whole.signal > 0)
    result.alongSignal = products / static_cast<double>(original.size()) / result.whole.signal;
  return result;
}

}  // namespace relayscope
