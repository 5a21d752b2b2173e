// Copies an ONNX file without its weights.
#pragma once

#include <unordered_map>

#include "core/base/buffer.h"
#include "core/model/source_file.h"

namespace relayscope::onnx {

/// What the tensors that were read became, by where their messages begin.
using ReadTensors = std::unordered_map<const char*, Expr>;

/// Sets the `skeleton` and `weights` of `source`.
void keepSkeleton(Bytes file, const ReadTensors& read, SourceFile& source);

}  // namespace relayscope::onnx
