// Declaring a family of operators as a table, a row each.
#pragma once

#include <span>

#include "core/ir/call.h"
#include "core/ops/traits.h"

namespace relayscope {

/// An Operator in a form that costs no code to list.
struct Declaration {
  std::string_view name;
  OperandRoles operands;
  DeclaredTraits traits;
  std::string_view attributes;
  Type (*type)(const Call&);
  Value (*kernel)(const Call&);
  Type (*operandType)(const Call&, size_t operand) = nullptr;
  Terms (*terms)(const Call&, size_t element) = nullptr;
};

void declare(Registry& registry, const Declaration& row);
void declare(Registry& registry, std::span<const Declaration> rows);

}  // namespace relayscope
