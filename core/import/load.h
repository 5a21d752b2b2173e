// From a user's bytes to a model or tensors, whatever their format.
#pragma once

#include <optional>

#include "core/import/onnx/import.h"
#include "core/model/model.h"

namespace relayscope {

struct LoadOptions {
  /// Its `inputShapes` apply to Relay too.
  OnnxOptions onnx{};
  /// Which of the modules in a text.
  std::optional<size_t> module{};
  /// The release of TVM that printed a text, such as "0.7", or "".
  std::string tvm{};
};

Model loadModel(Bytes source, const LoadOptions& options = {});

/// From a tensor file, an ONNX tensor or an ONNX model's initializers.
NamedTensors loadTensors(Bytes source, std::vector<std::string>* skipped = nullptr);

struct TensorFile {
  NamedTensors tensors{};
  /// The names of entries that hold no numbers.
  std::vector<std::string> skipped{};
  /// Whether the format holds just one tensor, whose name may be empty.
  bool isSingle = false;
};

/// The same, or a .npy file. Nothing if the content is of no known kind, as text and raw data are.
std::optional<TensorFile> loadAnyTensors(Bytes source);

}  // namespace relayscope
