// How the error between two tensors is spread over their channels.
#pragma once

#include <cstddef>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// Root mean squares, over the elements that are finite in both tensors.
struct Energies {
  double signal = 0;
  double error = 0;
  /// The error without that of the clipped elements.
  double unclippedError = 0;
};

struct ChannelErrors {
  Energies whole{};
  std::vector<Energies> channels{};
  /// The elements that are at the copy's least or greatest value, while the original's are well beyond it.
  size_t clipped = 0;
  double least = 0;
  double greatest = 0;
  /// The original's element that is furthest beyond.
  double furthest = 0;
};

/// For row-major tensors of one shape. Without such an axis, the tensor is one channel.
ChannelErrors measureChannels(const Tensor& original, const Tensor& copy, size_t axis);

}  // namespace relayscope
