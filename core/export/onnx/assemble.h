// Puts a graph together from the layers that are unchanged and translations of all else that the outputs need.
#pragma once

#include "core/export/onnx/unchanged.h"

namespace relayscope::to_onnx {

/// Fills the file's main graph. `unchanged` is null for a model without a source file.
void assemble(const Model& model, const UnchangedLayers* unchanged, File& file);

}  // namespace relayscope::to_onnx
