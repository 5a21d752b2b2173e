// From a model to the file that is converted, and from a converted file to a model that runs.
#pragma once

#include "core/export/onnx/graph.h"
#include "core/model/model.h"

namespace relayscope::to_onnx {

/// As `fileOf`, with functions written out, and with the layers and types of the subgraphs too.
File fileToMix(const Model& model, int64_t leastOpset);

/// The model that loading the file would give. It shares the file's large weights.
Model modelOf(File file);

}  // namespace relayscope::to_onnx
