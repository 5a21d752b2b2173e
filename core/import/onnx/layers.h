// An ONNX node as a layer.
#pragma once

#include <string_view>

#include "core/import/onnx/read/proto.h"
#include "core/ir/layer.h"

namespace relayscope::onnx {

/// `prefix` sets apart the names inside one call of a function.
LayerRecord layerOf(const NodeProto& node, std::string_view prefix = {});

}  // namespace relayscope::onnx
