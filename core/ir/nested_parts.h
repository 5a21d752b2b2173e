// The limit on a type or tuple as a whole.
#pragma once

#include "core/base/limits.h"

namespace relayscope::limits {

/// With the parts of its parts, so that a loop can give several sequences of kTypeParts tensors.
inline constexpr size_t kNestedParts = 8 * kTypeParts;

}  // namespace relayscope::limits
