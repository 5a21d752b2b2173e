// Telling a misspelt operator from a real one that cannot be run here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/ir/operator.h"

namespace relayscope::text {

/// The registered operators that an unregistered name was evidently meant to be. None if TVM has that name.
std::vector<std::string> intendedOperators(std::string_view name);

/// Fails if there is none, and says which may have been meant.
const Operator& operatorNamed(const std::string& name);

}  // namespace relayscope::text
