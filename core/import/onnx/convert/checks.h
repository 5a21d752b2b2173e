// Checks of a node's inputs, made at load if they can be and otherwise during the run.
#pragma once

#include "core/import/onnx/compose.h"

namespace relayscope::onnx {

/// `value`, which fails with `reason` unless the boolean `condition` holds throughout.
Term checked(Term value, Term condition, std::string_view reason);

/// As gather(), but a negative index is an error.
Term lookUp(Term data, Term indices, int64_t axis);

/// Fails if the shape of `term` is known to differ from `expected`. `role` names it in the error.
void expectShape(Term term, const Shape& expected, std::string_view role);

/// Fails if `term` is known not to broadcast to the shape of `target`.
void expectBroadcast(Term term, Term target, std::string_view role);

}  // namespace relayscope::onnx
