// Which of ONNX's operators take float16 and bfloat16.
#pragma once

#include "core/export/onnx/graph.h"

namespace relayscope::to_onnx {

/// Whether onnxruntime's converter leaves the operator in float32 by default.
bool isBlockedByDefault(const Node& node);

/// Whether every float32 operand and result of the operator may have that dtype, but for statistics and the
/// settings of a Resize.
bool takesHalves(const Node& node, DType dtype, int64_t opset);

/// The mean and deviation that a normalisation gives are float32 whatever its data is.
bool isStatistic(const Node& node, size_t output);

/// The attribute that gives the dtype of the result, or null.
const char* dtypeAttributeOf(const Node& node);

}  // namespace relayscope::to_onnx
