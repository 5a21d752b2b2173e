// How the error between two tensors is spread over their channels.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// The real values that a quantised tensor can hold, and the size of one level.
struct Span {
  double least = -std::numeric_limits<double>::infinity();
  double greatest = std::numeric_limits<double>::infinity();
  double step = 0;
};

/// Root mean squares, over the elements that are finite in both tensors.
struct Energies {
  double signal = 0;
  double error = 0;
  /// The error without that of the clipped elements.
  double unclippedError = 0;
  /// The plain mean of the original.
  double mean = 0;
};

struct ChannelErrors {
  Energies whole{};
  std::vector<Energies> channels{};
  /// The part of the whole's unclipped error that is a multiple of the original, with its sign.
  double alongSignal = 0;
  /// The elements that lie beyond the span in the original, and at its end in the copy.
  size_t clipped = 0;
  /// The original's element that is furthest beyond.
  double furthest = 0;
};

/// For row-major tensors of one shape. Without such an axis, the tensor is one channel.
ChannelErrors measureChannels(const Tensor& original, const Tensor& copy, size_t axis, Span span = {});

}  // namespace relayscope
