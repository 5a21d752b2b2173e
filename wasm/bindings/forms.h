// Types and attributes in the forms that JavaScript writes and reads. wasm/api/ has checked them.
#pragma once

#include "core/ir/expr.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {

Type typeFromForm(const val& form);
val formOfType(const Type& type);

/// From `[name, value]` pairs.
Attributes attributesFromForm(const val& pairs);
/// As such pairs, with an operator's defaults filled in. Nothing is rounded: a wide integer is a bigint.
val formOfAttributes(const ExprNode& node);

val pairOf(const std::string& name, const val& value);

}  // namespace relayscope::bindings
