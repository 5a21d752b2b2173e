// Which nodes still mean the same when their file's opset is raised.
#pragma once

#include "core/export/onnx/graph.h"

namespace relayscope::to_onnx {

/// It looks into the node's subgraphs too.
bool keepsMeaning(const Node& node, int64_t fromOpset, int64_t toOpset);

}  // namespace relayscope::to_onnx
