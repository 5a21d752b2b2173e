// One tensor as torch.save writes it: a zip archive of a pickle and a storage.
#pragma once

#include "core/base/tensor.h"

namespace relayscope {

/// The pickle is only scanned for the tensor's description. Nothing in it is run.
Tensor parseTorchTensor(Bytes archive);

}  // namespace relayscope
