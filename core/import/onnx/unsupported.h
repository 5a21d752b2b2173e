// What stands in the program for a node that cannot be converted.
#pragma once

#include "core/import/onnx/node.h"

namespace relayscope::onnx {

/// A call that shows the node's inputs and attributes, and cannot be run. `place` names the node in the report.
Term unsupportedCall(Builder& builder, const NodeProto& proto, const Terms& inputs, const BoundAttributes& attributes,
                     std::string_view place, const Refusal& refusal);

}  // namespace relayscope::onnx
