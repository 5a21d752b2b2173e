// How much memory tensors take, for whoever must notice that a program is running away with it.
#pragma once

#include <cstdint>

namespace relayscope {

/// In bytes, over all buffers.
struct BufferUsage {
  int64_t live = 0;
  /// Since the start, freed or not.
  int64_t allocated = 0;
};

BufferUsage bufferUsage();

}  // namespace relayscope
