// Moving elements without looking at them, which takes one loop a width rather than one a dtype.
#pragma once

#include "core/base/dtype.h"

namespace relayscope {

/// Calls `body(T{})` with the unsigned integer type that is as wide as `dtype`.
template <class Body>
void withSameWidth(DType dtype, Body&& body) {
  switch (bytesPerElement(dtype)) {
    case 1:
      return body(uint8_t{});
    case 2:
      return body(uint16_t{});
    case 4:
      return body(uint32_t{});
    default:
      return body(uint64_t{});
  }
}

}  // namespace relayscope
