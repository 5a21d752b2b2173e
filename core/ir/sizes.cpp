#include "core/ir/sizes.h"

#include <algorithm>

#include "core/base/limits.h"

namespace relayscope {

int64_t bytesOf(const Type& type) {
  if (type.isTensor()) {
    const int64_t count = std::clamp<int64_t>(elementCount(type.shape()), 0, limits::kTensorBytes);
    return count * static_cast<int64_t>(bytesPerElement(type.dtype()));
  }
  int64_t bytes = 0;
  for (const Type& field : type.parts()) bytes += bytesOf(field);
  return bytes;
}

}  // namespace relayscope
