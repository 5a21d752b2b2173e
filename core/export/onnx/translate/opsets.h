// What ONNX's operators take, and how that differs between opsets. Rules draft each node in its latest form.
#pragma once

#include "core/export/onnx/translate/wire.h"

namespace relayscope::to_onnx {

/// Before it, an average that counts its padding also counts what its last window overhangs.
inline constexpr int64_t kFirstWithoutOverhang = 19;

/// The dtype in which an operator computes on `dtype`: the same if the standard and the common engines have it, and
/// otherwise a wider one.
DType workingDType(std::string_view op, DType dtype);

/// Whether the opset of the file that `x` is for has an operator or an attribute, for rules that can do without it.
bool isAvailable(Wire x, std::string_view name);

/// Gives a draft the form that it has in `opset`, or throws NeedsOpset.
void fitToOpset(Draft& draft, int64_t opset);

}  // namespace relayscope::to_onnx
