// ONNX in: a model becomes a Relay module whose nodes answer to their ONNX names.
#pragma once

#include <string>
#include <vector>

#include "core/import/onnx/read/outline.h"
#include "core/import/reader.h"

namespace relayscope {

struct OnnxOptions : LoadOptions {
  /// If the model's bytes are those of an outline.
  const Outline* outline = nullptr;
};

/// The locations of the external data files that the model names. One that leads out of its folder is an error.
std::vector<std::string> onnxExternalFiles(Bytes source);

struct ImportedOnnx {
  LoadedModule loaded;
  std::shared_ptr<const SourceFile> source;
};

ImportedOnnx importOnnx(Bytes source, const OnnxOptions& options);

NamedTensors readOnnxInitializers(Bytes source);

}  // namespace relayscope
