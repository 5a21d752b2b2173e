// NumPy's .npy: one array behind a header that is a Python dictionary.
#pragma once

#include <string>

#include "core/base/tensor.h"

namespace relayscope {

bool looksLikeNpy(Bytes file);
/// Whether its elements are strings, Python objects or dates, which people save beside their tensors.
bool holdsNoNumbers(Bytes file);
Tensor parseNpy(Bytes file);

/// All that comes before the elements.
std::string npyHeader(const Tensor& tensor);

}  // namespace relayscope
