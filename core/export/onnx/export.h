// A model as an ONNX graph.
#pragma once

#include "core/export/onnx/graph.h"
#include "core/model/model.h"

namespace relayscope::to_onnx {

/// Layers that came from ONNX and are unchanged stay as they came, and all else is written with standard operators.
/// Bound parameters become initializers. The graph's inputs and outputs are the model's, in their order.
File fileOf(const Model& model);

}  // namespace relayscope::to_onnx
