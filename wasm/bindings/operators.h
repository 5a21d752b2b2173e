// The words by which JavaScript knows an operator's traits. wasm/api/operators.ts has their types.
#pragma once

#include "core/ir/traits.h"

namespace relayscope::bindings {

std::string_view wordForFamily(Family value);
inline std::string_view wordForRole(OperandRole role) { return kOperandRoleNames[static_cast<size_t>(role)]; }

}  // namespace relayscope::bindings
