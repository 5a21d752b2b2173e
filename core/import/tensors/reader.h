// The readers of .npy files, and of .params, .safetensors and .npz files.
#pragma once

#include "core/import/reader.h"

namespace relayscope {

extern const Reader kNpyReader;
extern const Reader kNamedTensorsReader;

}  // namespace relayscope
