// The small steps from which converters are written. Each takes its plainest Relay form where shapes and values are
// known at load, and works with symbolic extents too.
#pragma once

#include <limits>

#include "core/import/onnx/term.h"

namespace relayscope::onnx {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// The end of a slice that runs to the end.
inline constexpr int64_t kToEnd = INT64_MAX;

// Arithmetic. A number takes the dtype of the other operand.

Term scalarLike(Term model, double value);
Term operator+(Term left, Term right);
Term operator-(Term left, Term right);
Term operator*(Term left, Term right);
Term operator/(Term left, Term right);
inline Term operator+(Term left, double right) { return left + scalarLike(left, right); }
inline Term operator-(Term left, double right) { return left - scalarLike(left, right); }
inline Term operator*(Term left, double right) { return left * scalarLike(left, right); }
inline Term operator/(Term left, double right) { return left / scalarLike(left, right); }
inline Term operator-(double left, Term right) { return scalarLike(right, left) - right; }
inline Term operator/(double left, Term right) { return scalarLike(right, left) / right; }

/// These do nothing for an omitted term or a factor of 1.
Term plusOptional(Term sum, Term addend);
Term scaled(Term term, double factor);

/// `op` is one of Relay's binary operators.
Term withNumber(std::string_view op, Term left, double right);
Term both(Term left, Term right);
Term where(Term condition, Term then, Term otherwise);
Term where(Term condition, Term then, double otherwise);

Term cast(Term term, DType dtype);
Term castLike(Term term, Term model);

// Shapes, as int64 tensors.

Term shapeOf(Term term);
/// A list of the extents in [first, last). Negative bounds count from the end.
Term extentsOf(Term term, int64_t first, int64_t last = kToEnd);
/// A scalar.
Term extentOf(Term term, int64_t axis);
/// Scalars and lists, end to end.
Term listOf(std::initializer_list<Term> parts);
/// 0, 1, ... `count` - 1.
Term countTo(Term count);
/// The same along `axis` of `term`, with the axes after it kept so that it broadcasts.
Term positionsAlong(Term term, int64_t axis);

// Rearranging.

/// With Relay's special values: 0 copies an extent, -1 infers one, -2 copies the rest, -3 merges two, -4 splits one.
Term reshape(Term term, const Ints& shape);
Term reshapeTo(Term term, Term shape);
/// A tensor of one element, with rank 0.
Term asScalar(Term term);
Term transpose(Term term, const Ints& order);
Term moveAxis(Term term, int64_t from, int64_t to);
Term unsqueeze(Term term, int64_t axis, int64_t count = 1);
Term squeeze(Term term, int64_t axis);
/// A list as a tensor that broadcasts along `axis` of one of `rank`. A scalar stays as it is.
Term alongAxis(Term list, int64_t axis, int64_t rank);
Term concatenate(const Terms& parts, int64_t axis);
Term stack(const Terms& parts, int64_t axis);
Term slice(Term term, int64_t axis, int64_t begin, int64_t end, int64_t step = 1);
Term slice(Term term, int64_t axis, Term begin, Term end);
/// The subtensor at one position, without that axis.
Term pick(Term term, int64_t axis, int64_t position);
/// ONNX's Gather: negative indices count from the end, and one out of range is an error.
Term gather(Term data, Term indices, int64_t axis);
/// Indices made fit for Relay's operators in that same way.
Term checkedIndices(Term indices, Term data, int64_t axis);
/// ONNX's Expand.
Term expand(Term term, Term shape);
/// Pads the end of an axis by a scalar `amount`.
Term padEnd(Term term, int64_t axis, Term amount, double value);

/// `op` is one of Relay's reductions.
Term reduce(std::string_view op, Term term, const Ints& axes, bool keepAxes);
/// `first`, `first` + 1, ... `last` - 1.
Ints axesFrom(int64_t first, int64_t last);

}  // namespace relayscope::onnx
