#include "core/run/edit.h"

#include <algorithm>

namespace relayscope {

std::optional<Shape> EditPlacement::indexInBase(Shape index) const {
  index[axis] -= shift;
  if (index[axis] < 0 || index[axis] >= baseShape[axis]) return std::nullopt;
  int64_t position = 0;
  for (size_t i = 0; i < index.size(); ++i) position = position * baseShape[i] + index[i];
  if (std::ranges::binary_search(blocks, position / blockLength)) return std::nullopt;
  return index;
}

}  // namespace relayscope
