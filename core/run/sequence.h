// Long ONNX sequences inside functions. A sequence is a tuple, which takes time in its length to copy, type or weigh.
// So the interpreter packs a long one into a tree whose versions share their nodes, and unpacks it for whoever needs a
// tuple.
#pragma once

#include <span>

#include "core/ir/node.h"
#include "core/ir/value.h"

namespace relayscope {

bool isPacked(const Value& value);
/// How many tensors a packed sequence has.
size_t packedLength(const Value& value);
/// The tree of a long tuple of tensors. Any other value stays as it is.
Value packed(Value value);
/// With every tree, in tuples too, a tuple again.
Value unpacked(const Value& value);

/// A call on a sequence, or a field, whose first operand is packed. No value if it is left to the plain kernel.
Value evaluatePacked(const ExprNode& node, std::span<const Value> operands);

}  // namespace relayscope
