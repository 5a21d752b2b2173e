// How much memory tensors take, for whoever must notice that a program is running away with it.
#pragma once

#include <cstdint>

namespace relayscope {

/// In bytes, over all buffers.
struct BufferUsage {
  int64_t live = 0;
};

BufferUsage bufferUsage();

class Tensor;

/// Whether no other view of the tensor's buffer is alive. Copies of one handle are one view.
bool isSoleView(const Tensor& tensor);

}  // namespace relayscope
