// Calls of operators in TVM's Python, whose functions differ from the operators in names, order and defaults.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ir/expr.h"

namespace relayscope::source {

/// Nothing if TVM has no way to say it.
std::optional<std::string> spellPythonCall(const ExprNode& call, const std::vector<std::string>& operands);

/// A sentence or two on how TVM's Python differs for this operator, or nothing if it does not.
std::string describePythonDifferences(const Operator& op);

}  // namespace relayscope::source
