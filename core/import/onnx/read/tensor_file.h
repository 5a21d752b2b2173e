// A TensorProto in a file of its own, as in the `input_0.pb` of ONNX's test data.
#pragma once

#include "core/base/tensor.h"
#include "core/import/onnx/read/proto.h"

namespace relayscope::onnx {

/// Whether the bytes begin as such a file does, whole or not.
bool beginsLikeTensor(Bytes file);

/// Its one tensor, whose name may be empty.
NamedTensors readTensorProtoFile(Bytes file);

}  // namespace relayscope::onnx
