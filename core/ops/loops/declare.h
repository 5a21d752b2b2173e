// Declaring a family of operators as a table, a row each.
#pragma once

#include <span>

#include "core/ir/operator.h"
#include "core/ops/traits.h"

namespace relayscope {

/// The fields of Operator that nearly all need.
struct Declaration {
  const char* name;
  OperandRoles operands;
  Traits traits;
  Fusion fusion;
  const char* attributes;
  Type (*type)(const Call&);
  Value (*kernel)(const Call&);
  Reads reads = Reads::Elements;
  Terms (*terms)(const Call&, size_t element) = nullptr;
};

void declare(Registry& registry, const Declaration& row);
void declare(Registry& registry, std::span<const Declaration> rows);

}  // namespace relayscope
