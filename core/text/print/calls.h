// The parts of a printed call that are not expressions.
#pragma once

#include <string>
#include <vector>

#include "core/ir/expr.h"

namespace relayscope::text {

/// In quotes if it cannot be run and would otherwise be read as something else, or refused as a slip.
std::string spellOperator(const ExprNode& call);

/// The `key=value` items of a call or a function, without those that equal their default.
std::vector<std::string> spellAttributes(const ExprNode& node);

}  // namespace relayscope::text
