// What a model keeps of the file that it was read from, so that its layers can be written again as they came.
#pragma once

#include <string>
#include <vector>

#include "core/ir/module.h"

namespace relayscope {

/// Only ONNX files are kept. It holds no parameter's value, so a slice does not keep the whole model's weights alive.
struct SourceFile {
  struct NamedValue {
    std::string name;
    Expr value;
    /// ONNX's element type, if Relay has none like it.
    int64_t foreignType;
  };

  /// The file without its weights. Each is an external tensor with no location, whose offset is its place in `weights`.
  std::string skeleton{};
  /// The parameter or constant that each became. Null for one that was not read.
  std::vector<Expr> weights{};
  /// The tensors of the main graph.
  std::vector<NamedValue> tensors;
  /// As it was imported.
  Module module;
};

}  // namespace relayscope
