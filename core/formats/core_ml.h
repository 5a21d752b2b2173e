// Recognises Core ML models, which begin just as ONNX's do.
#pragma once

#include "core/base/buffer.h"

namespace relayscope {

bool looksLikeCoreMl(Bytes file);

}  // namespace relayscope
