// The order in which a graph's nodes are converted, and the bound on how many there are.
#pragma once

#include "core/import/onnx/read/proto.h"

namespace relayscope::onnx {

/// The file's order, but with each node after those whose results it or its subgraphs use. A cycle is an error.
std::vector<const NodeProto*> sortedNodes(const GraphProto& graph);

/// Fails if inlining the model's functions would not end, or would go beyond the limits.
void checkExpansion(const ModelProto& model);

}  // namespace relayscope::onnx
