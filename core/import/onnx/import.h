// ONNX in: a model becomes a Relay module whose nodes answer to their ONNX names.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/import/onnx/read/outline.h"
#include "core/ir/module.h"

namespace relayscope {

/// Whether the bytes begin as an ONNX model does, whole or not.
bool looksLikeOnnx(Bytes source);

struct OnnxOptions {
  /// The external data files, by the locations that the model gives for them. Tensors in files that are not here stay
  /// unbound.
  std::map<std::string, RangedFile> externalData;
  /// If the model's bytes are those of an outline.
  const Outline* outline = nullptr;
  /// Symbolic dimensions to pin, by the input's name and by the dimension's.
  std::map<std::string, Shape> inputShapes;
  std::map<std::string, int64_t> namedExtents;
};

/// The locations of the external data files that the model names. One that leads out of its folder is an error.
std::vector<std::string> onnxExternalFiles(Bytes source);

LoadedModule importOnnx(Bytes source, const OnnxOptions& options);

NamedTensors readOnnxInitializers(Bytes source);

}  // namespace relayscope
