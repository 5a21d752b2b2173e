// Generated values. They are part of what a shared seed reproduces, so what this file gives must never change.
#pragma once

#include <string_view>

#include "core/facts/roles.h"
#include "core/ir/value.h"

namespace relayscope {

/// `type` is static.
Value generateValue(uint64_t seed, std::string_view name, const Type& type, Role role);

}  // namespace relayscope
