// Small questions about one node, and the node for a value.
#pragma once

#include <string_view>
#include <vector>

#include "core/ir/expr.h"
#include "core/ir/value.h"

namespace relayscope {

/// A node's operands, then its patterns' variables.
std::vector<Expr> childrenOf(const ExprNode& node);

/// Whether it only names something: a variable, a global or a constructor.
bool isAtom(const ExprNode& node);

/// With its default. None if the operator has no such attribute.
const Attribute& attributeOf(const ExprNode& call, std::string_view name);

/// A constant, or a tuple of them.
Expr expressionOf(const Value& value);

}  // namespace relayscope
