// The axes of a tensor, parted into those that a reduction runs over and those that it keeps.
#pragma once

#include "core/backend/loops/define/definition.h"
#include "core/ops/loops/reduce.h"

namespace relayscope::loops {

struct Lanes {
  Lanes(const Definition& definition, const Shape& shape, AxisSet along, bool keepDims = false);

  /// Those of a whole tensor's indices that say which lane an element is in.
  Indices laneOf(const Indices& indices) const;
  double length() const { return static_cast<double>(elementCount(extentsOf(reduced))); }

  AxisSet along;
  Indices kept;
  Indices reduced;
  /// The tensor's indices, in terms of both.
  Indices element;
};

}  // namespace relayscope::loops
