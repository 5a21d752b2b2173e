// A value as the list of its tensors, and back.
#pragma once

#include <vector>

#include "core/ir/value.h"

namespace relayscope {

/// The tensors in a value, in order, through tuples and data types.
std::vector<Tensor> flattenValue(const Value& value);

/// Values of these tensorial types, made of the tensors in order.
std::vector<Value> unflattenValues(const std::vector<Type>& types, const std::vector<Tensor>& tensors);

}  // namespace relayscope
