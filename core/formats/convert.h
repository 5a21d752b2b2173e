// Gives a user's tensor the dtype of the parameter that it is for.
#pragma once

#include "core/base/tensor.h"

namespace relayscope {

/// Floats are rounded. Fails if a finite element would become infinite, or if an integer dtype cannot hold one exactly.
Tensor convertTensor(const Tensor& tensor, DType dtype);

}  // namespace relayscope
