// What ONNX's operators take, and how that differs between opsets. Rules draft each node in its latest form.
#pragma once

#include "core/export/onnx/translate/wire.h"

namespace relayscope::to_onnx {

/// The dtype in which an operator computes on `dtype`: the same if the standard and the common engines have it, and
/// otherwise a wider one.
DType workingDType(std::string_view op, DType dtype);

/// Gives a draft the form that it has in `opset`, or throws NeedsOpset.
void fitToOpset(Draft& draft, int64_t opset);

}  // namespace relayscope::to_onnx
