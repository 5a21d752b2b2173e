// A model that is still the program that was imported, written with all that its file had.
#pragma once

#include <optional>

#include "core/export/onnx/graph.h"
#include "core/model/model.h"

namespace relayscope::to_onnx {

/// Nothing if a tensor inside a node has no value.
std::optional<File> wholeFile(const Model& model, const onnx::ModelProto& proto, File shell);

}  // namespace relayscope::to_onnx
