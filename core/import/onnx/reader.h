// The readers of ONNX's models, and of its tensors in files of their own.
#pragma once

#include "core/import/reader.h"

namespace relayscope {

extern const Reader kOnnxReader;
extern const Reader kOnnxTensorReader;

}  // namespace relayscope
