// From a user's bytes to a model or tensors, whatever their format.
#pragma once

#include <optional>

#include "core/onnx/import.h"
#include "core/run/model.h"

namespace relayscope {

struct LoadOptions {
  /// Its `inputShapes` apply to Relay too.
  OnnxOptions onnx{};
  /// Which of the modules in a text.
  std::optional<size_t> module{};
};

Model loadModel(Bytes source, const LoadOptions& options = {});

/// From a tensor file or an ONNX model's initializers.
NamedTensors loadTensors(Bytes source);

}  // namespace relayscope
