// A large result that is an operand with a few elements added or replaced. It lets an analysis follow a loop without
// reading the whole tensor in each round.
#pragma once

#include <optional>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// Where the operand's elements are in the result.
struct EditPlacement {
  /// The index in the operand of the result's element, or nothing if that is new.
  std::optional<Shape> indexInBase(Shape index) const;

  Shape baseShape;
  /// They have moved this far along `axis`.
  size_t axis = 0;
  int64_t shift = 0;
  /// The blocks that were replaced, in ascending order, and the elements in each.
  std::vector<int64_t> blocks{};
  int64_t blockLength = 1;
};

struct Edit {
  Tensor base;
  std::vector<Tensor> removed;
  std::vector<Tensor> added;
  EditPlacement placement;
};

}  // namespace relayscope
