// The limit on a type or tuple as a whole.
#pragma once

#include "core/base/limits.h"

namespace relayscope::limits {

/// With the parts of its parts. An ONNX sequence is a tuple, to which each round of a long loop may add.
inline constexpr size_t kNestedParts = 8 * kTypeParts;

}  // namespace relayscope::limits
