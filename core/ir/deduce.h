// Applying one operator: to types before a run, and to values in its plain kernel.
#pragma once

#include <span>

#include "core/ir/call.h"
#include "core/ir/expr.h"

namespace relayscope {

/// What is known of an expression before a run.
struct Deduction {
  static Deduction of(const Value& value) { return {value.type(), value}; }

  Type type{};
  /// For constants, and for small results of constants and shapes.
  Value value{};
};

/// The deduction about a Constant, Call, Tuple or Field, given those about its operands. The type is Unknown where
/// theirs leave it open, and for any other kind of node. Readers call this as they build, to learn ranks and dtypes.
Deduction deduce(const ExprNode& node, std::span<const Deduction> operands);

/// Runs the plain kernel on operands that its shape rule has passed with `result`, and checks what comes back.
Value runPlainKernel(const ExprNode& node, std::span<const Type> types, std::span<const Value> operands,
                     const Type& result);

/// The error, with the node's operator, name and place on it.
Error attributeTo(const ExprNode& node, const Error& error);

}  // namespace relayscope
