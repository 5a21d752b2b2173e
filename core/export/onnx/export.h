// A model as an ONNX graph.
#pragma once

#include "core/export/onnx/graph.h"
#include "core/model/model.h"

namespace relayscope::to_onnx {

struct ExportOptions {
  /// A layer that would mean something else in this opset than in its file's is written anew.
  int64_t leastOpset = 0;
  /// Whether calls of the file's own functions are written out. They always are if the opset is raised.
  bool inlinesFunctions = false;
};

/// Layers that came from ONNX and are unchanged stay as they came, and all else is written with standard operators.
/// Bound parameters become initializers. The graph's inputs and outputs are the model's, in their order.
File fileOf(const Model& model, ExportOptions options = {});

}  // namespace relayscope::to_onnx
