// The memory that values of a type take.
#pragma once

#include "core/ir/type.h"

namespace relayscope {

/// Of a tensor or tuple. What is `?` counts as nothing.
int64_t bytesOf(const Type& type);

}  // namespace relayscope
